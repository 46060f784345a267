package dev.cortado.io.internal.onnx.proto;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.io.internal.file.FileErrors;
import java.util.Optional;

/**
 * A tensor in an ONNX file, whose values {@link TensorValues} reads.
 *
 * @param type the code of the elements' type
 * @param position where its message starts in the file
 */
public record StoredTensor(String name, long type, Shape shape, Place place, long position) {
  /** Where the values are. */
  public sealed interface Place {}

  /** Little-endian bytes in the model's file. */
  public record Raw(long position, long length) implements Place {}

  /** Fields of repeated numbers, anywhere in the tensor's message. */
  public record Fields(long position, long length) implements Place {}

  /** Little-endian bytes in another file. The length is -1 if it is not given. */
  public record External(String location, long offset, long length) implements Place {}

  /** The values that are not 0, and their indices. */
  public record Sparse(StoredTensor values, StoredTensor indices) implements Place {}

  /** Returns the type, unless Cortado lacks it. */
  public Optional<DType> dtype() {
    return OnnxSchema.dtype(type);
  }

  public String typeName() {
    return OnnxSchema.typeName(type);
  }

  /** Names the tensor for an error message. */
  @Override
  public String toString() {
    return name.isEmpty() ? "a tensor" : "the tensor " + FileErrors.quote(name);
  }
}
