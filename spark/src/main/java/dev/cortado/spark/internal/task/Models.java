package dev.cortado.spark.internal.task;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.ir.Types;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.ops.Generator;
import dev.cortado.ops.internal.random.ThreadGenerator;
import dev.cortado.spark.internal.transfer.ArrayBundle;
import dev.cortado.spark.internal.transfer.ArrayBundle.Part;
import dev.cortado.spark.internal.transfer.ArrayPacker;
import dev.cortado.spark.internal.transfer.PackedArray;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.api.java.function.Function0;

/** Helpers on the user's model, for both training and prediction. */
public final class Models {
  private Models() {}

  /** Builds a model as if after {@code Rng.seed(seed)}, and restores the thread's generator. */
  public static <M extends Layer> M build(Function0<M> factory, long seed) {
    return ThreadGenerator.with(
        Generator.of(seed), () -> Failures.call("the model factory", factory::call));
  }

  public static Map<String, Parameter> parts(Layer model) {
    Map<String, Parameter> parts = new LinkedHashMap<>(model.parameters());
    parts.putAll(model.buffers());
    return parts;
  }

  public static Map<String, Parameter> trainable(Layer model) {
    Map<String, Parameter> parameters = new LinkedHashMap<>(model.parameters());
    parameters.values().removeIf(Parameter::isFrozen);
    return parameters;
  }

  /** Packs the parameters with the given packer, and the buffers at full precision. */
  public static void pack(Layer model, ArrayPacker packer, ArrayBundle bundle) {
    Map<String, Parameter> floats = new LinkedHashMap<>(model.parameters());
    floats.values().removeIf(Parameter::isQuantized);
    floats.forEach((name, p) -> bundle.put(Part.MODEL, name, packer.pack(p.data())));
    model.buffers().forEach((name, b) -> bundle.put(Part.MODEL, name, PackedArray.of(b.data())));
  }

  /** Rejects on the driver a type that {@code Autocast} would reject on the executors. */
  public static DType requireAutocastType(String owner, DType dtype) {
    Arguments.notNull(owner, "dtype", dtype);
    boolean known = dtype.isFloat() && !dtype.equals(DType.FLOAT64);
    Arguments.require(known, owner, "autocast", dtype, "float16, bfloat16, or float32 for none");
    return dtype;
  }

  /** Casts float16 and bfloat16 to float32, for accumulation. */
  public static NDArray widened(NDArray array) {
    return array.to(Types.computed(array.dtype()));
  }
}
