package dev.cortado.graph.internal.plan;

import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a kernel goes through the rows of a batch, if it makes each row of its outputs from the same
 * row of some inputs.
 *
 * @param reads those inputs
 * @param writes those outputs
 * @param skipping the kernel in a form that can skip rows, or null if it has none
 */
record RowStep(List<View> reads, List<View> writes, @Nullable Kernel skipping) {
  /** Returns null for any other kernel. */
  static @Nullable RowStep of(Kernel kernel, RowLayout layout) {
    return switch (kernel) {
      case Kernel.Map map -> {
        View rows = layout.rowsOf(map.outputs().getFirst());
        yield rows == null ? null : aligned(map, rows, layout, byRows(map, layout));
      }
      case Kernel.Reduce reduce -> {
        View rows = layout.rowsOf(reduce.output().broadcastTo(reduce.shape()));
        yield rows == null ? null : aligned(reduce, rows, layout, null);
      }
      case Kernel.Matmul matmul when multipliesRows(matmul, layout) ->
          new RowStep(List.of(matmul.a()), matmul.outputs(), matmul);
      case Kernel.MatmulMap both
          when multipliesRows(both.matmul(), layout)
              && both.outputs().stream().allMatch(layout::hasRowsFirst) -> {
        List<View> reads = new ArrayList<>(List.of(both.matmul().a()));
        both.map().inputs().stream().filter(layout::hasRowsFirst).forEach(reads::add);
        yield new RowStep(reads, both.outputs(), both);
      }
      case NormKernel.Forward forward when normalizesRows(forward.norm(), layout) ->
          new RowStep(List.of(forward.norm().x()), List.of(forward.output()), forward);
      case NormKernel.Backward backward when normalizesRows(backward.norm(), layout) ->
          new RowStep(
              List.of(backward.norm().x(), backward.outputGradient()),
              List.of(backward.inputGradient()),
              backward);
      case AttentionKernel attention -> of(attention, layout);
      default -> null;
    };
  }

  private static @Nullable RowStep aligned(
      Kernel kernel, View rows, RowLayout layout, @Nullable Kernel skipping) {
    if (RowLayout.distinct(rows) != layout.count()
        || !kernel.outputs().stream().allMatch(view -> layout.isAligned(view, rows))) {
      return null;
    }
    List<View> reads = kernel.inputs().stream().filter(in -> layout.isAligned(in, rows)).toList();
    return new RowStep(reads, kernel.outputs(), skipping);
  }

  private static Kernel.@Nullable Map byRows(Kernel.Map map, RowLayout layout) {
    View output = map.outputs().getFirst();
    Reindexing reindexing = new Reindexing(output, layout.matrixOf(output));
    return output.coversStorage() && (!map.program().usesPosition() || reindexing.keepsPositions())
        ? reindexing.overRows(map)
        : null;
  }

  private static boolean multipliesRows(Kernel.Matmul matmul, RowLayout layout) {
    return matmul.output().shape().rank() == 2
        && layout.hasRowsFirst(matmul.a())
        && layout.hasRowsFirst(matmul.output());
  }

  private static boolean normalizesRows(NormKernel.Norm norm, RowLayout layout) {
    return norm.normalizesRows() && layout.hasRowsFirst(norm.x());
  }

  /** Only self-attention skips: its keys end where its queries do. */
  private static @Nullable RowStep of(AttentionKernel kernel, RowLayout layout) {
    AttentionKernel.Problem problem = kernel.problem();
    View rows = layout.rowsOf(problem.output());
    if (rows == null || RowLayout.distinct(rows) != layout.count()) {
      return null;
    }
    List<View> reads = new ArrayList<>(List.of(problem.query()));
    List<View> writes = List.of(problem.output());
    if (kernel instanceof AttentionKernel.Backward backward) {
      reads.addAll(List.of(problem.output(), backward.outputGradient()));
      writes = backward.outputs();
    }
    boolean self = sameRows(List.of(problem.key(), problem.value()), rows, layout);
    return sameRows(reads, rows, layout) && sameRows(writes, rows, layout)
        ? new RowStep(reads, writes, self ? kernel : null)
        : null;
  }

  /** Compares all axes but the last, which must stay within a row. */
  static boolean sameRows(List<View> views, View rows, RowLayout layout) {
    ViewKey expected = ViewKey.of(RowLayout.collapsed(rows, rows));
    return rows.strides()[rows.shape().rank() - 1] == 0
        && views.stream()
            .map(layout::rowsOf)
            .allMatch(
                own -> own != null && ViewKey.of(RowLayout.collapsed(own, own)).equals(expected));
  }
}
