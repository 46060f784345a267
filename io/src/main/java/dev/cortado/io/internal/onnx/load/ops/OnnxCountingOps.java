package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.NodeCall;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Operators that count equal values, which they look up on the host. */
final class OnnxCountingOps extends OnnxFamily {
  OnnxCountingOps() {
    startFamily("Counting");
    addMulti("Unique", 11, "X", 4, OnnxCountingOps::unique);
    add("TfIdfVectorizer", 9, "#X", a -> new NGrams(a)::count);
  }

  private static MultiBody unique(OnnxAttributes a) {
    boolean flat = !a.has("axis");
    int axis = a.axis("axis", 0);
    boolean sorted = a.flag("sorted", true);
    return c -> {
      NDArray x = flat ? c.input(0).reshape(c.input(0).size()) : c.input(0);
      long[] keys = orderedKeys(c.read(x.detach().moveAxis(axis, 0)));
      long[] inverse = new long[Math.toIntExact(x.size(axis))];
      int width = keys.length / Math.max(1, inverse.length);
      Map<long[], List<Integer>> places = new TreeMap<>(Arrays::compare);
      for (int i = 0; i < inverse.length; i++) {
        long[] key = Arrays.copyOfRange(keys, i * width, (i + 1) * width);
        places.computeIfAbsent(key, _ -> new ArrayList<>()).add(i);
      }
      List<List<Integer>> groups = new ArrayList<>(places.values());
      if (!sorted) {
        groups.sort(Comparator.comparing(List::getFirst));
      }
      for (int group = 0; group < groups.size(); group++) {
        for (int place : groups.get(group)) {
          inverse[place] = group;
        }
      }
      NDArray first =
          NDArray.of(groups.stream().mapToLong(List::getFirst).toArray()).to(c.device());
      NDArray counts = NDArray.of(groups.stream().mapToLong(List::size).toArray());
      return List.of(
          x.take(axis, first), first, NDArray.of(inverse).to(c.device()), counts.to(c.device()));
    };
  }

  /** Returns integers that compare as the values do, with one zero, and NaN last. */
  private static long[] orderedKeys(HostValue x) {
    return x.dtype().isFloat()
        ? Arrays.stream(x.doubles())
            .mapToLong(value -> Double.doubleToLongBits(value + 0.0))
            .map(bits -> bits < 0 ? bits ^ Long.MAX_VALUE : bits)
            .toArray()
        : x.longs();
  }

  /** The vocabulary of a TfIdfVectorizer. */
  private static final class NGrams {
    private final TreeMap<long[], Integer> columns = new TreeMap<>(Arrays::compare);
    private final Set<Integer> lengths = new TreeSet<>();

    /** By output column, as ONNX Runtime reads them and so as converters write them. */
    private final double[] weights;

    private final String mode;
    private final long mostSkipped;
    private final long width;

    NGrams(OnnxAttributes a) {
      mode = a.requiredChoice("mode", "TF", "IDF", "TFIDF");
      mostSkipped = a.integer("max_skip_count");
      a.require(mostSkipped >= 0, "max_skip_count", "0 or more");
      int shortest = a.size("min_gram_length");
      int longest = a.size("max_gram_length");
      long[] pool = a.integers("pool_int64s");
      long[] starts = a.sizes("ngram_counts", 0);
      long[] indexes = a.sizes("ngram_indexes", 0);
      width = Arrays.stream(indexes).max().orElse(-1) + 1;
      weights = a.numbers("weights");
      a.require(weights.length == 0 || weights.length >= width, "weights", "one for each column");
      int gram = 0;
      for (int n = 1; n <= starts.length; n++) {
        long end = n < starts.length ? starts[n] : pool.length;
        // The pool of a vectorizer of strings is empty, and its attribute is reported as unread.
        for (long at = starts[n - 1]; at < end && pool.length > 0; at += n, gram++) {
          boolean fits = at + n <= Math.min(end, pool.length) && gram < indexes.length;
          a.require(fits, "ngram_counts", "the starts of whole n-grams, each with an index");
          if (shortest <= n && n <= longest) {
            lengths.add(n);
            columns.put(Arrays.copyOfRange(pool, (int) at, (int) at + n), (int) indexes[gram]);
          }
        }
      }
    }

    NDArray count(NodeCall c) {
      Shape shape = c.shape(0);
      NDArray y = NDArray.zeros(Shapes.withSize(shape, -1, width), DType.FLOAT32);
      long[] tokens = c.longs(0);
      int length = (int) shape.size(-1);
      Map<Long, Double> found = new TreeMap<>();
      for (int at = 0; at < tokens.length; at++) {
        int first = at;
        for (int n : lengths) {
          long room = n == 1 ? 1 : (length - 1 - at % length) / (n - 1);
          for (int step = 1; step <= room && step - 1 <= mostSkipped; step++) {
            int stride = step;
            Integer column =
                columns.get(
                    IntStream.range(0, n).mapToLong(i -> tokens[first + i * stride]).toArray());
            if (column != null) {
              double weight = mode.equals("TF") || weights.length == 0 ? 1 : weights[column];
              found.merge(
                  at / length * width + column,
                  weight,
                  mode.equals("IDF") ? (old, _) -> old : Double::sum);
            }
          }
        }
      }
      NDArray places = NDArray.of(found.keySet().stream().mapToLong(place -> place).toArray());
      NDArray values = NDArray.of(found.values().stream().mapToDouble(value -> value).toArray());
      return y.reshape(y.size())
          .indexAdd(0, places, values.to(DType.FLOAT32))
          .reshape(y.shape())
          .to(c.type(DType.FLOAT32))
          .to(c.device());
    }
  }
}
