package dev.cortado.io.internal.pickle;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.pickle.Pickled.Dict;
import dev.cortado.io.internal.pickle.Pickled.Sequence;
import dev.cortado.io.internal.pickle.Pickled.Tensor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Names the tensors in nested containers by their keys and positions, joined with dots. */
public final class TensorNames {
  private static final int MAX_DEPTH = 64;
  private static final int MAX_NAME_LENGTH = 1000;

  /** Allows containers to be shared, but not a tree that doubles at each level. */
  private static final int VISITS_PER_BYTE = 8;

  private final Map<String, Tensor> tensors = new LinkedHashMap<>();
  private final List<Object> path = new ArrayList<>();
  private long visitsLeft;

  private TensorNames(long visits) {
    visitsLeft = visits;
  }

  /** Returns the tensors in the value of a pickle of this many bytes, in order. */
  public static Map<String, Tensor> of(Object root, long bytes) throws IOException {
    TensorNames names = new TensorNames(VISITS_PER_BYTE * bytes);
    names.visit(root);
    return names.tensors;
  }

  /** Returns the outermost dict's numbers and strings as text, such as a checkpoint's epoch. */
  public static Map<String, String> metadata(Object root) {
    Map<String, String> metadata = new LinkedHashMap<>();
    if (root instanceof Dict dict) {
      for (int i = 0; i < dict.keys.size(); i++) {
        Object value = dict.values.get(i);
        if (dict.keys.get(i) instanceof String key && isPlain(value)) {
          metadata.put(key, value.toString());
        }
      }
    }
    return metadata;
  }

  private void visit(Object value) throws IOException {
    if (--visitsLeft < 0) {
      throw new IOException(
          "its pickle repeats shared containers far more often than a model does");
    }
    switch (value) {
      case Tensor tensor -> add(tensor);
      case Dict dict -> {
        for (int i = 0; i < dict.keys.size(); i++) {
          descend(dict.keys.get(i), dict.values.get(i));
        }
      }
      case Sequence sequence -> {
        for (int i = 0; i < sequence.items.size(); i++) {
          descend(i, sequence.items.get(i));
        }
      }
      case Pickled.Storage _ ->
          throw new IOException("it holds a bare storage; in Python, save a tensor in its place");
      default -> {}
    }
  }

  private void descend(Object key, Object value) throws IOException {
    path.add(key);
    FileErrors.checkLimit("the depth of its containers", path.size(), MAX_DEPTH);
    visit(value);
    path.removeLast();
  }

  private void add(Tensor tensor) throws IOException {
    StringJoiner name = new StringJoiner(".");
    for (Object key : path) {
      if (!isPlain(key)) {
        throw new IOException("a tensor is under a key that is neither a string nor a number");
      }
      name.add(key.toString());
      FileErrors.checkLimit("the length of a tensor's name", name.length(), MAX_NAME_LENGTH);
    }
    // A tensor on its own, or in a bare list, is named as in the other formats.
    String text =
        path.isEmpty() ? "arr_0" : (path.getFirst() instanceof Integer ? "arr_" : "") + name;
    if (tensors.put(text, tensor) != null) {
      throw new IOException("two arrays are named " + FileErrors.quote(text));
    }
    FileErrors.checkHeap("arrays", tensors.size());
  }

  private static boolean isPlain(Object value) {
    return value instanceof String || value instanceof Number || value instanceof Boolean;
  }
}
