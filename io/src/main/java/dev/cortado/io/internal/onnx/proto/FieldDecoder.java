package dev.cortado.io.internal.onnx.proto;

import dev.cortado.Shape;
import dev.cortado.io.internal.arrays.StoredArray;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Declaration;
import dev.cortado.io.internal.onnx.proto.OnnxFile.ValueType;
import dev.cortado.io.internal.onnx.proto.StoredTensor.Place;
import dev.cortado.io.internal.protobuf.ProtoReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Decodes the messages that hold no graph, and counts the heap that a model's messages take. */
final class FieldDecoder {
  /** Generous, since loading makes several more objects for each name and number. */
  private static final int ITEM_BYTES = 256;

  final List<StoredTensor> externalTensors = new ArrayList<>();

  private final ProtoReader in;
  private long heapBytes;

  FieldDecoder(ProtoReader in) {
    this.in = in;
  }

  /** Counts something that is kept, of the size of some names. */
  void count(long items) throws IOException {
    heapBytes += items * ITEM_BYTES;
    FileErrors.checkHeap("nodes and values", heapBytes >> 10);
  }

  String name() throws IOException {
    return counted(in.name());
  }

  String text() throws IOException {
    return counted(in.text());
  }

  String domain() throws IOException {
    String domain = name();
    return domain.equals("ai.onnx") ? "" : domain;
  }

  /** Appends the current field's integers, or for a width of 4 the bits of its floats. */
  void numbers(int width, LongStream.Builder all) throws IOException {
    in.enterNumbers(width);
    for (long i = 0; in.hasNumber(); i++) {
      count(i % 16 == 0 ? 1 : 0);
      all.add(in.number());
    }
  }

  void entry(Map<String, String> entries) throws IOException {
    String key = "";
    String value = "";
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.ENTRY_KEY -> key = name();
        case OnnxSchema.ENTRY_VALUE -> value = text();
        default -> in.skip();
      }
    }
    entries.put(key, value);
  }

  /** Returns the value of an entry if it has a given key. The others may be long stack traces. */
  String entry(String wanted, String fallback) throws IOException {
    String key = "";
    String value = fallback;
    for (in.enter(); in.next(); ) {
      if (in.field() == OnnxSchema.ENTRY_KEY) {
        key = in.text();
      } else if (in.field() == OnnxSchema.ENTRY_VALUE && key.equals(wanted)) {
        value = text();
      } else {
        in.skip();
      }
    }
    return value;
  }

  /** Adds any note of a {@code ValueInfoProto} on what its value was computed from. */
  void foldedFrom(Map<String, String> metadata) throws IOException {
    String name = "";
    String sources = "";
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.VALUE_NAME -> name = in.name();
        case OnnxSchema.VALUE_METADATA -> sources = entry(OnnxFile.FOLDED_FROM, sources);
        default -> in.skip();
      }
    }
    if (!sources.isEmpty()) {
      metadata.put(OnnxFile.FOLDED_FROM + counted(name), sources);
    }
  }

  void opset(Map<String, Long> opsets) throws IOException {
    String domain = "";
    long version = 0;
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.OPSET_DOMAIN -> domain = domain();
        case OnnxSchema.OPSET_VERSION -> version = in.int64();
        default -> in.skip();
      }
    }
    // The specification binds each node to the highest version of its domain.
    opsets.merge(domain, version, Math::max);
  }

  StoredTensor tensor() throws IOException {
    count(4);
    String name = "";
    long type = 0;
    boolean external = false;
    LongStream.Builder sizes = LongStream.builder();
    Map<String, String> entries = new HashMap<>();
    in.enter();
    long start = in.position();
    Place place = new StoredTensor.Fields(start, in.end() - start);
    while (in.next()) {
      switch (in.field()) {
        case OnnxSchema.TENSOR_NAME -> name = name();
        case OnnxSchema.TENSOR_DATA_TYPE -> type = in.int64();
        case OnnxSchema.TENSOR_DIMS -> numbers(0, sizes);
        case OnnxSchema.TENSOR_EXTERNAL_DATA -> entry(entries);
        case OnnxSchema.TENSOR_DATA_LOCATION -> external = in.int64() != 0;
        case OnnxSchema.TENSOR_RAW_DATA -> {
          int length = in.skipBytes();
          place = length == 0 ? place : new StoredTensor.Raw(in.position() - length, length);
        }
        case OnnxSchema.TENSOR_SEGMENT ->
            throw new IOException("it has a tensor in segments; expected whole tensors");
        default -> in.skip();
      }
    }
    if (external) {
      place =
          new StoredTensor.External(
              entries.getOrDefault("location", ""),
              byteCount(entries, "offset", 0),
              byteCount(entries, "length", -1));
    }
    StoredTensor tensor = new StoredTensor(name, type, shape(sizes), place, start);
    if (external) {
      externalTensors.add(tensor);
    }
    return tensor;
  }

  StoredTensor sparseTensor() throws IOException {
    StoredTensor values = null;
    StoredTensor indices = null;
    LongStream.Builder sizes = LongStream.builder();
    in.enter();
    long start = in.position();
    while (in.next()) {
      switch (in.field()) {
        case OnnxSchema.SPARSE_VALUES -> values = tensor();
        case OnnxSchema.SPARSE_INDICES -> indices = tensor();
        case OnnxSchema.SPARSE_DIMS -> numbers(0, sizes);
        default -> in.skip();
      }
    }
    if (values == null || indices == null) {
      throw new IOException("it is damaged: a sparse tensor lacks its values or its indices");
    }
    Place place = new StoredTensor.Sparse(values, indices);
    return new StoredTensor(values.name(), values.type(), shape(sizes), place, start);
  }

  Declaration declaration() throws IOException {
    count(4);
    String name = "";
    ValueType type = ValueType.UNKNOWN;
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.VALUE_NAME -> name = name();
        case OnnxSchema.VALUE_TYPE -> type = type(List.of());
        default -> in.skip();
      }
    }
    return new Declaration(name, type);
  }

  /** Decodes a type that lies in some containers. */
  ValueType type(List<String> containers) throws IOException {
    FileErrors.checkLimit("the nesting of a type", containers.size(), OnnxFile.MAX_NESTING);
    ValueType type = new ValueType(containers, 0, null);
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.TYPE_TENSOR -> type = tensorType(containers);
        case OnnxSchema.TYPE_SEQUENCE -> type = contained(containers, "sequence", 1);
        case OnnxSchema.TYPE_OPTIONAL -> type = contained(containers, "optional", 1);
        case OnnxSchema.TYPE_MAP -> type = contained(containers, "map", 2);
        case OnnxSchema.TYPE_SPARSE_TENSOR -> {
          type = tensorType(List.of("sparse tensor"));
        }
        case OnnxSchema.TYPE_OPAQUE -> {
          in.skip();
          type = new ValueType(List.of("opaque"), 0, null);
        }
        default -> in.skip();
      }
    }
    return type;
  }

  private ValueType contained(List<String> outer, String container, int field) throws IOException {
    List<String> containers = new ArrayList<>(outer);
    containers.add(container);
    ValueType type = new ValueType(containers, 0, null);
    for (in.enter(); in.next(field); ) {
      type = type(containers);
    }
    return type;
  }

  private ValueType tensorType(List<String> containers) throws IOException {
    long element = 0;
    List<Object> sizes = null;
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.TYPE_ELEM_TYPE -> element = in.int64();
        case OnnxSchema.TYPE_SHAPE -> {
          sizes = new ArrayList<>();
          for (in.enter(); in.next(OnnxSchema.SHAPE_DIM); ) {
            sizes.add(size());
            StoredArray.checkRank("a declared shape", sizes.size());
          }
        }
        default -> in.skip();
      }
    }
    return new ValueType(containers, element, sizes);
  }

  private Object size() throws IOException {
    count(1);
    Object size = "";
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.DIM_VALUE -> size = in.int64();
        case OnnxSchema.DIM_PARAM -> size = name();
        default -> in.skip();
      }
    }
    // Some exporters write -1 for a dynamic axis.
    return size.equals("") || (size instanceof Long fixed && fixed < 0) ? "?" : size;
  }

  private String counted(String text) throws IOException {
    count(1 + 4L * text.length() / ITEM_BYTES);
    return text;
  }

  private static Shape shape(LongStream.Builder builder) throws IOException {
    long[] sizes = builder.build().toArray();
    StoredArray.checkRank("a tensor", sizes.length);
    return Shape.of(sizes);
  }

  private static long byteCount(Map<String, String> entries, String key, long fallback)
      throws IOException {
    String text = entries.get(key);
    if (text != null && !text.matches("[0-9]{1,18}")) {
      throw new IOException(
          "the %s of external data is %s; expected a number of bytes"
              .formatted(key, FileErrors.quote(text)));
    }
    return text == null ? fallback : Long.parseLong(text);
  }
}
