package dev.cortado.spark;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.ir.Types;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.ops.Generator;
import dev.cortado.ops.internal.random.ThreadGenerator;
import dev.cortado.spark.Parcel.Part;
import java.util.LinkedHashMap;
import java.util.Map;

/** What training and prediction both do with the user's model. */
final class Models {
  private Models() {}

  /** Builds a model as after {@code Rng.seed(seed)}, and leaves the thread's generator alone. */
  static <M extends Layer> M build(ModelFactory<M> factory, long seed) {
    return ThreadGenerator.with(
        Generator.of(seed), () -> Failures.call("the model factory", factory::build));
  }

  /** Returns the parameters and buffers, each once. */
  static Map<String, Parameter> parts(Layer model) {
    Map<String, Parameter> parts = new LinkedHashMap<>(model.parameters());
    parts.putAll(model.buffers());
    return parts;
  }

  /** Returns the parameters that are not frozen. */
  static Map<String, Parameter> trainable(Layer model) {
    Map<String, Parameter> parameters = new LinkedHashMap<>(model.parameters());
    parameters.values().removeIf(Parameter::isFrozen);
    return parameters;
  }

  /** Packs the parameters with a packer, and the buffers as they are. */
  static void pack(Layer model, Packer packer, Parcel parcel) {
    model.parameters().forEach((name, p) -> parcel.put(Part.MODEL, name, packer.pack(p.data())));
    model.buffers().forEach((name, b) -> parcel.put(Part.MODEL, name, PackedArray.of(b.data())));
  }

  /** Refuses on the driver a type that {@code Autocast} would refuse on the executors. */
  static DType requireAutocastType(String owner, DType dtype) {
    Arguments.notNull(owner, "dtype", dtype);
    boolean known = dtype.isFloat() && !dtype.equals(DType.FLOAT64);
    Arguments.require(known, owner, "autocast", dtype, "float16, bfloat16, or float32 for none");
    return dtype;
  }

  /** Returns a float array in the type that it is summed in. */
  static NDArray widened(NDArray array) {
    return array.to(Types.computed(array.dtype()));
  }
}
