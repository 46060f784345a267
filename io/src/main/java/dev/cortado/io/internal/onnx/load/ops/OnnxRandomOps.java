package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.op.Operator;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Generator;
import dev.cortado.ops.internal.random.ChoiceOperators;
import dev.cortado.ops.internal.random.ChoiceOperators.Choice;
import dev.cortado.ops.internal.random.RandomOperators;
import dev.cortado.ops.internal.random.RandomOperators.Draw;
import dev.cortado.ops.internal.random.ThreadGenerator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Random arrays. A node with a seed has its own generator, and the others use the thread's. */
final class OnnxRandomOps extends OnnxFamily {
  OnnxRandomOps() {
    startFamily("Random numbers");
    for (boolean like : new boolean[] {false, true}) {
      String suffix = like ? "Like" : "";
      String inputs = like ? "input" : "";
      random(
          "RandomNormal" + suffix,
          1,
          inputs,
          a -> draw(a, like, RandomOperators.NORMAL, a.number("mean", 0), a.number("scale", 1)));
      random(
          "RandomUniform" + suffix,
          1,
          inputs,
          a -> draw(a, like, RandomOperators.UNIFORM, a.number("low", 0), a.number("high", 1)));
    }
    random("Bernoulli", 15, "input", OnnxRandomOps::bernoulli);
    random("Multinomial", 7, "input", OnnxRandomOps::multinomial);
  }

  /** Draws an array from a key. */
  private interface Sampling extends BiFunction<NodeCall, NDArray, NDArray> {}

  private void random(
      String name, int since, String inputs, Function<OnnxAttributes, Sampling> translator) {
    addRandom(
        name,
        since,
        inputs,
        1,
        a -> {
          Sampling sampling = translator.apply(a);
          Function<Device, NDArray> keys = keys(a);
          return c -> List.of(sampling.apply(c, keys.apply(c.device())));
        });
  }

  /** Returns the source of a node's random keys, which a compiled graph draws at each replay. */
  static Function<Device, NDArray> keys(OnnxAttributes a) {
    if (!a.has("seed")) {
      return ThreadGenerator::nextKey;
    }
    boolean whole = a.node().operator().equals("Dropout");
    Generator generator =
        Generator.of(whole ? a.integer("seed") : Double.doubleToLongBits(a.number("seed")));
    return device -> Factories.key(generator::nextLong, device);
  }

  private static Sampling draw(
      OnnxAttributes a, boolean like, Operator<Draw> sampler, double first, double second) {
    DType named = a.dtype("dtype", DType.FLOAT32);
    a.require(named.isFloat(), "dtype", "a float type");
    Function<NodeCall, DType> type = like ? OnnxCreationOps.typeOrInputs(a) : c -> c.type(named);
    Shape shape = like ? Shape.of() : Shape.of(a.get("shape", long[].class));
    return (c, key) ->
        sampler.apply(
            new Draw(like ? c.input(0).shape() : shape, type.apply(c), first, second), key);
  }

  private static Sampling bernoulli(OnnxAttributes a) {
    Function<NodeCall, DType> type = OnnxCreationOps.typeOrInputs(a);
    return (c, key) -> {
      NDArray probability = c.input(0).to(DType.FLOAT64);
      Draw unit = new Draw(probability.shape(), DType.FLOAT64, 0, 1);
      return RandomOperators.UNIFORM.apply(unit, key).lt(probability).to(type.apply(c));
    };
  }

  private static Sampling multinomial(OnnxAttributes a) {
    DType type = a.dtype("dtype", DType.INT32);
    a.require(type == DType.INT32 || type == DType.INT64, "dtype", "int32 or int64");
    Choice choice = new Choice(a.size("sample_size", 1), true, true);
    return (c, key) -> ChoiceOperators.CATEGORICAL.apply(choice, c.input(0), key).to(type);
  }
}
