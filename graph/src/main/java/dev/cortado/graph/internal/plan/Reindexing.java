package dev.cortado.graph.internal.plan;

import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates views from one loop nest to another, where the first iterates over a whole buffer and
 * the second reads it through any slice, permutation, reshape or broadcast.
 *
 * @param whole the first nest's view of the buffer, which visits each element once
 * @param part the second nest's view of it
 */
record Reindexing(View whole, View part) {
  /** Merged axes of the first nest, with their strides in the buffer and in a view. */
  private record Axis(long size, long inBuffer, long inView) {}

  /** Translates a view of the first nest, or returns null if strides cannot express the result. */
  @Nullable View translate(View view) {
    return translate(view, view.broadcastTo(whole.shape()).strides());
  }

  /** Translates a map to a second nest of rows and columns, or returns null if rows have gaps. */
  Kernel.@Nullable Map overRows(Kernel.Map map) {
    List<View> translated = new ArrayList<>();
    for (View operand : Stream.concat(map.inputs().stream(), map.outputs().stream()).toList()) {
      View view = translate(operand);
      if (view == null || view.strides()[1] > 1) {
        return null;
      }
      translated.add(view);
    }
    int inputs = map.inputs().size();
    return new Kernel.Map(
        map.program(),
        translated.subList(0, inputs),
        translated.subList(inputs, translated.size()));
  }

  /** Returns whether each element has the same row-major position in both nests. */
  boolean keepsPositions() {
    View positions = translate(whole, View.rowMajorStrides(whole.shape()));
    return positions != null && positions.offset() == whole.offset() && positions.isContiguous();
  }

  private @Nullable View translate(View view, long[] viewStrides) {
    long[] partStrides = part.strides();
    long[] strides = new long[partStrides.length];
    long offset = 0;
    for (Axis axis : axes(viewStrides)) {
      long first = part.offset() / axis.inBuffer % axis.size;
      long last = first;
      offset += first * axis.inView;
      for (int i = 0; i < strides.length; i++) {
        long step = partStrides[i] / axis.inBuffer % axis.size;
        last += (part.shape().size(i) - 1) * step;
        strides[i] += part.shape().size(i) == 1 ? 0 : step * axis.inView;
      }
      if (last >= axis.size) {
        // The index would carry into the next axis, which no stride can express.
        return null;
      }
    }
    return view.restride(part.shape(), strides, offset);
  }

  /** Returns the first nest's axes from the innermost in memory, merged where the view allows. */
  private List<Axis> axes(long[] viewStrides) {
    long[] strides = whole.strides();
    List<Axis> merged = new ArrayList<>();
    List<Axis> sorted =
        IntStream.range(0, strides.length)
            .mapToObj(i -> new Axis(whole.shape().size(i), strides[i], viewStrides[i]))
            .filter(axis -> axis.size > 1)
            .sorted(Comparator.comparingLong(Axis::inBuffer))
            .toList();
    for (Axis axis : sorted) {
      if (!merged.isEmpty() && axis.inView == merged.getLast().size * merged.getLast().inView) {
        Axis inner = merged.removeLast();
        merged.add(new Axis(inner.size * axis.size, inner.inBuffer, inner.inView));
      } else {
        merged.add(axis);
      }
    }
    return merged;
  }
}
