package dev.cortado.io.internal.onnx.proto;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.internal.arrays.StoredArray;
import dev.cortado.io.internal.arrays.StoredArray.Layout;
import dev.cortado.io.internal.arrays.StoredArray.Values;
import dev.cortado.io.internal.arrays.StoredType;
import dev.cortado.io.internal.arrays.UnsupportedFormats;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.onnx.proto.StoredTensor.External;
import dev.cortado.io.internal.onnx.proto.StoredTensor.Fields;
import dev.cortado.io.internal.onnx.proto.StoredTensor.Raw;
import dev.cortado.io.internal.onnx.proto.StoredTensor.Sparse;
import dev.cortado.io.internal.protobuf.ProtoReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Streams the values of a model's tensors, however they are stored, through a small buffer. */
public final class TensorValues implements Closeable {
  /** Nothing in the file bounds the size of a sparse tensor once it is dense. */
  private static final long MAX_SPARSE_BYTES = 1L << 30;

  private final ByteSource source;
  private final ExternalFiles files;

  /** The indices of a sparse tensor may lie in another file than its values. */
  private final ExternalFiles indexFiles;

  private final Set<StoredTensor> sparse = Collections.newSetFromMap(new IdentityHashMap<>());
  private long sparseBytes;

  /** The path is null for a model from a stream or from bytes. */
  public TensorValues(ByteSource source, @Nullable Path path) {
    this.source = source;
    files = new ExternalFiles(path);
    indexFiles = new ExternalFiles(path);
  }

  /** Returns how a tensor's values are read, unless they cannot be. Small integers are widened. */
  public static Optional<StoredType> storedType(StoredTensor tensor) {
    String name = tensor.typeName().replaceFirst("int[24]$", "int8");
    return Arrays.stream(StoredType.values()).filter(type -> type.label().equals(name)).findFirst();
  }

  /** Returns a new array on the CPU, outside all scopes. */
  public NDArray read(StoredTensor tensor) throws IOException {
    StoredArray stored = open(tensor);
    return stored.read(Device.cpu(), stored.layout().type().readAs).leaveScopes();
  }

  /** Throws if {@link #read} would, and reads the values only if some could be invalid. */
  public void verify(StoredTensor tensor) throws IOException {
    StoredArray stored = open(tensor);
    if (tensor.place() instanceof Sparse || stored.layout().type() == StoredType.UINT64) {
      stored.verify();
    }
  }

  /** Checks that all of a tensor's values exist. They can be read until the next call. */
  public StoredArray open(StoredTensor tensor) throws IOException {
    return open(tensor, files);
  }

  /** Returns the length of an external tensor, which may be of a type that cannot be read. */
  long externalBytes(StoredTensor tensor) throws IOException {
    long given = ((External) tensor.place()).length();
    return given > 0 ? given : Math.ceilDiv(open(tensor).layout().bytes(), perByte(tensor));
  }

  void copyExternal(StoredTensor tensor, OutputStream out) throws IOException {
    external(tensor, (External) tensor.place(), externalBytes(tensor), files)
        .open()
        .transferTo(out);
  }

  /** Throws if writing a copy of the model, and any data file, would damage another model. */
  void checkReplaceable(List<StoredTensor> external, Path target, @Nullable Path data)
      throws IOException {
    files.checkReplaceable(
        external.stream().map(tensor -> ((External) tensor.place()).location()).distinct().toList(),
        target,
        data);
  }

  @Override
  public void close() throws IOException {
    try (indexFiles) {
      files.close();
    }
  }

  private StoredArray open(StoredTensor tensor, ExternalFiles from) throws IOException {
    StoredType type =
        storedType(tensor)
            .orElseThrow(() -> new IOException(tensor + " has the type " + tensor.typeName()));
    Layout layout = new Layout(type, tensor.shape());
    long count = tensor.shape().size();
    int perByte = perByte(tensor);
    long units = Math.ceilDiv(count, perByte);
    Values stored =
        switch (tensor.place()) {
          case Raw raw -> {
            requireCount(tensor, raw.length(), units * type.bytes, "bytes");
            yield () -> source.stream(raw.position(), raw.length());
          }
          case Fields fields -> fields(tensor, fields, type, units);
          case External external -> external(tensor, external, units * type.bytes, from);
          case Sparse parts -> sparse(tensor, parts, layout);
        };
    Values unpacked =
        () ->
            Elements.of(stored.open(), 1)
                .unpacked(Byte.SIZE / perByte, type == StoredType.INT8)
                .stream(count, 1);
    boolean packed = perByte > 1 && !(tensor.place() instanceof Sparse);
    return new StoredArray(tensor.name(), layout, packed ? unpacked : stored);
  }

  private static int perByte(StoredTensor tensor) {
    return tensor.typeName().endsWith("int4") ? 2 : tensor.typeName().endsWith("int2") ? 4 : 1;
  }

  private Values fields(StoredTensor tensor, Fields fields, StoredType type, long units)
      throws IOException {
    int field =
        switch (type) {
          case FLOAT32 -> OnnxSchema.TENSOR_FLOAT_DATA;
          case FLOAT64 -> OnnxSchema.TENSOR_DOUBLE_DATA;
          case INT64 -> OnnxSchema.TENSOR_INT64_DATA;
          case UINT32, UINT64 -> OnnxSchema.TENSOR_UINT64_DATA;
          default -> OnnxSchema.TENSOR_INT32_DATA;
        };
    int width = type == StoredType.FLOAT32 || type == StoredType.FLOAT64 ? type.bytes : 0;
    long found = 0;
    long plain = -1;
    for (ProtoReader in = reader(fields); in.next(field); ) {
      if (width > 0 && in.isDelimited()) {
        int length = in.skipBytes();
        requireCount(tensor, length, length - length % width, "bytes in a field");
        plain = length == units * width ? fields.position() + in.position() - length : -1;
        found += length / width;
      } else {
        for (in.enterNumbers(width); in.hasNumber(); found++) {
          in.number();
        }
      }
    }
    requireCount(tensor, found, units, "values");
    // Floats that are packed in one field, as they nearly always are, need no decoding.
    long start = plain;
    return start >= 0
        ? () -> source.stream(start, units * width)
        : () -> Elements.of(reader(fields), field, width).stream(units, type.bytes);
  }

  private ProtoReader reader(Fields fields) throws IOException {
    return new ProtoReader(
        source.stream(fields.position(), fields.length()), (int) fields.length());
  }

  private static Values external(
      StoredTensor tensor, External external, long bytes, ExternalFiles from) throws IOException {
    if (external.length() > 0) {
      requireCount(tensor, external.length(), bytes, "bytes");
    }
    try {
      ByteSource file = from.open(external.location());
      UnsupportedFormats.rejectPlaceholder(file);
      file.require(external.offset(), bytes, "the tensor");
      return () -> file.stream(external.offset(), bytes);
    } catch (IOException e) {
      throw ExternalFiles.failure(tensor, external.location(), e);
    }
  }

  private Values sparse(StoredTensor tensor, Sparse parts, Layout layout) throws IOException {
    sparseBytes += sparse.add(tensor) ? layout.bytes() : 0;
    FileErrors.checkLimit("the dense size of the sparse tensors", sparseBytes, MAX_SPARSE_BYTES);
    long count = parts.values().shape().size();
    long[] sizes =
        parts.indices().shape().rank() == 1
            ? new long[] {tensor.shape().size()}
            : tensor.shape().toArray();
    requireCount(tensor, parts.indices().shape().size(), count * sizes.length, "indices");
    StoredArray values = open(parts.values(), files);
    StoredArray indices = open(parts.indices(), indexFiles);
    if (indices.layout().type().readAs.isFloat()) {
      throw new IOException("it is damaged: the indices of " + tensor + " are not integers");
    }
    int width = layout.type().bytes;
    return () -> {
      Elements nonzero = Elements.of(values.values().open(), width);
      Elements index = Elements.of(indices.values().open(), indices.layout().type().bytes);
      return new Densifier(tensor, sizes, count, nonzero, index)
          .stream(tensor.shape().size(), width);
    };
  }

  private static void requireCount(StoredTensor tensor, long found, long expected, String unit)
      throws IOException {
    if (found != expected) {
      throw new IOException(
          "it is damaged: %s, of type %s and shape %s, has %d %s; expected %d"
              .formatted(tensor, tensor.typeName(), tensor.shape(), found, unit, expected));
    }
  }
}
