package dev.cortado.io.internal.onnx.proto;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.internal.file.ArrayChunks;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.onnx.proto.StoredTensor.External;
import dev.cortado.io.internal.protobuf.ProtoMessage;
import dev.cortado.io.internal.protobuf.ProtoMessage.Content;
import dev.cortado.io.internal.protobuf.ProtoReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Copies a model with new values for some tensors, and every other field as it is. All external
 * data moves to one file beside the copy, so that the copy does not depend on the original.
 */
public final class ModelRewriter {
  /** Runtimes can map external data into memory if it starts on a page. */
  private static final int ALIGNMENT = 4096;

  private final ByteSource source;
  private final OnnxFile file;
  private final TensorValues values;
  private final Path target;
  private final String dataName;

  /** The positions of the messages that change: those of the next two maps. */
  private final NavigableSet<Long> changes = new TreeSet<>();

  private final Map<Long, ProtoMessage> tensors = new HashMap<>();
  private final Map<Long, List<String>> nodeInputs = new HashMap<>();

  /** The positions of the nodes and sparse tensors that become initializers. */
  private final Set<Long> promoted = new HashSet<>();

  private final List<ProtoMessage> added = new ArrayList<>();
  private final List<Content> data = new ArrayList<>();
  private long dataBytes;

  public ModelRewriter(ByteSource source, OnnxFile file, TensorValues values, Path target) {
    this.source = source;
    this.file = file;
    this.values = values;
    this.target = target;
    dataName = target.getFileName() + ".data";
  }

  /** The array has the tensor's shape, and is converted to its type, which Cortado must have. */
  public void replace(StoredTensor tensor, NDArray array) {
    changes.add(tensor.position());
    tensors.put(tensor.position(), encode(tensor.name(), tensor, array));
    if (tensor.place() instanceof StoredTensor.Sparse) {
      promoted.add(tensor.position());
    }
  }

  /** Replaces a node of one output with an initializer, which is stored as another is. */
  public void replace(OnnxFile.Node node, StoredTensor like, NDArray array) {
    changes.add(node.position());
    tensors.put(node.position(), encode(node.outputs().getFirst(), like, array));
    promoted.add(node.position());
  }

  /** Adds a tensor to the main graph, which is stored as another is. Some node must read it. */
  public void addInitializer(String name, StoredTensor like, NDArray array) {
    added.add(encode(name, like, array));
  }

  /** Adds a tensor to the main graph with the values that another has in the original. */
  public void addCopy(String name, StoredTensor tensor) throws IOException {
    Content content = out -> values.open(tensor).values().open().transferTo(out);
    added.add(encode(name, tensor, values.open(tensor).layout().bytes(), content));
  }

  public void setInput(OnnxFile.Node node, int index, String value) {
    changes.add(node.position());
    nodeInputs
        .computeIfAbsent(node.position(), _ -> new ArrayList<>(node.inputs()))
        .set(index, value);
  }

  public void write() throws IOException {
    for (StoredTensor tensor : file.externalTensors()) {
      if (changes.add(tensor.position())) {
        long bytes = values.externalBytes(tensor);
        Content content = out -> values.copyExternal(tensor, out);
        tensors.put(tensor.position(), encode(tensor.name(), tensor, bytes, content));
      }
    }
    ProtoMessage model = copy(0, source.size());
    if (model.size() >= Integer.MAX_VALUE) {
      throw new IOException("it would have 2 GiB or more; start from a model with external data");
    }
    Path dataFile = target.resolveSibling(dataName);
    values.checkReplaceable(file.externalTensors(), target, data.isEmpty() ? null : dataFile);
    // The data is written while the model's file is still temporary, so that both change last.
    AtomicFile.write(
        target,
        out -> {
          model.writeTo(out);
          out.flush();
          if (!data.isEmpty()) {
            AtomicFile.write(dataFile, this::writeData);
          }
        });
  }

  private void writeData(OutputStream out) throws IOException {
    for (Content content : data) {
      content.writeTo(out);
    }
  }

  private ProtoMessage encode(String name, StoredTensor like, NDArray array) {
    DType type = like.dtype().orElseThrow();
    Content content =
        out -> {
          try (var _ = Scope.open()) {
            ArrayChunks.write(array.detach().to(type), out);
          }
        };
    return encode(name, like, array.size() * type.bytes(), content);
  }

  private ProtoMessage encode(String name, StoredTensor like, long bytes, Content content) {
    ProtoMessage message = new ProtoMessage();
    Arrays.stream(like.shape().toArray()).forEach(n -> message.int64(OnnxSchema.TENSOR_DIMS, n));
    message.int64(OnnxSchema.TENSOR_DATA_TYPE, like.type()).string(OnnxSchema.TENSOR_NAME, name);
    if (!(like.place() instanceof External)) {
      return message.bytes(OnnxSchema.TENSOR_RAW_DATA, bytes, content);
    }
    int padding = bytes < ALIGNMENT ? 0 : Math.floorMod(-dataBytes, ALIGNMENT);
    data.add(out -> out.write(new byte[padding]));
    data.add(content);
    addEntry(message, "location", dataName);
    addEntry(message, "offset", dataBytes + padding);
    addEntry(message, "length", bytes);
    dataBytes += padding + bytes;
    return message.int64(OnnxSchema.TENSOR_DATA_LOCATION, 1);
  }

  /** Copies a message, and descends into those of its fields that hold a change. */
  private ProtoMessage copy(long start, long length) throws IOException {
    ProtoMessage message = new ProtoMessage();
    List<String> inputs = nodeInputs.getOrDefault(start, List.of());
    inputs.forEach(input -> message.string(OnnxSchema.NODE_INPUT, input));
    ProtoReader in = new ProtoReader(source.stream(start, length), (int) length);
    long copied = start;
    for (long field = start; in.next(); field = start + in.position()) {
      if (!in.isDelimited()) {
        in.skip();
        continue;
      }
      int bytes = in.skipBytes();
      long end = start + in.position();
      boolean changed = !changes.subSet(end - bytes, end).isEmpty();
      if (changed || (!inputs.isEmpty() && in.field() == OnnxSchema.NODE_INPUT)) {
        addRange(message, copied, field);
        copied = end;
      }
      ProtoMessage tensor = tensors.get(end - bytes);
      if (changed && tensor != null) {
        boolean other = promoted.contains(end - bytes);
        message.message(other ? OnnxSchema.GRAPH_INITIALIZER : in.field(), tensor);
      } else if (changed) {
        ProtoMessage inner = copy(end - bytes, bytes);
        if (start == 0 && in.field() == OnnxSchema.MODEL_GRAPH) {
          added.forEach(initializer -> inner.message(OnnxSchema.GRAPH_INITIALIZER, initializer));
        }
        message.message(in.field(), inner);
      }
    }
    addRange(message, copied, start + length);
    return message;
  }

  private void addRange(ProtoMessage message, long from, long to) {
    message.encoded(to - from, out -> source.stream(from, to - from).transferTo(out));
  }

  private static void addEntry(ProtoMessage tensor, String key, Object value) {
    ProtoMessage entry = new ProtoMessage().string(OnnxSchema.ENTRY_KEY, key);
    tensor.message(
        OnnxSchema.TENSOR_EXTERNAL_DATA, entry.string(OnnxSchema.ENTRY_VALUE, value.toString()));
  }
}
