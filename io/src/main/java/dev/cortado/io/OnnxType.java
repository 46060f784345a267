package dev.cortado.io;

import dev.cortado.DType;
import dev.cortado.io.internal.onnx.proto.OnnxFile.ValueType;
import dev.cortado.io.internal.onnx.proto.OnnxSchema;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What an ONNX file declares of an input or an output. A file may leave any part undeclared. */
public final class OnnxType {
  private final ValueType type;
  private final List<Object> sizes;

  OnnxType(ValueType type) {
    this.type = type;
    sizes = Objects.requireNonNullElse(type.sizes(), List.of());
  }

  /** Returns the type of the elements. */
  public Optional<DType> dtype() {
    return OnnxSchema.dtype(type.element());
  }

  /** Returns whether the rank is declared. If not, the sizes and the axis names are empty. */
  public boolean hasShape() {
    return type.sizes() != null;
  }

  /** Returns the size of each axis, with -1 for a dynamic one. */
  public long[] sizes() {
    return sizes.stream().mapToLong(size -> size instanceof Long fixed ? fixed : -1).toArray();
  }

  /** Returns the name of each axis, such as "batch", with "" for one that has none. */
  public List<String> axisNames() {
    return sizes.stream()
        .map(size -> size instanceof String name && !name.equals("?") ? name : "")
        .toList();
  }

  /** Returns whether the value is a list of arrays, which {@link OnnxModel#run} takes or gives. */
  public boolean isSequence() {
    return type.isSequence();
  }

  /** Returns whether the value may be {@code Optional.empty()}, as an input is if left out. */
  public boolean isOptional() {
    return type.isOptional();
  }

  /** Returns a description such as "int64 (batch, 128)". */
  @Override
  public String toString() {
    return type.toString();
  }
}
