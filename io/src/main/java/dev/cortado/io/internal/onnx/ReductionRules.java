package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import dev.cortado.internal.array.Axes;
import dev.cortado.internal.operators.ReductionOperators;
import dev.cortado.internal.operators.SortOperators;
import dev.cortado.internal.operators.StatisticOperators;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Reductions whose composites compute with sizes in Java. These compute with them in the model. */
final class ReductionRules {
  private ReductionRules() {}

  static void addTo(Rules rules) {
    rules.add(ReductionOperators.ARGMAX, s -> place(s, true));
    rules.add(ReductionOperators.ARGMIN, s -> place(s, false));
    rules.add(SortOperators.MEDIAN, ReductionRules::median);
    rules.add(StatisticOperators.VARIANCE, ReductionRules::variance);
  }

  private static Value place(Site<Axes> s, boolean isMax) {
    Nodes nodes = s.nodes();
    long[] axes = Reductions.listed(s.attributes(), s.shape(0));
    Value x = nodes.asNumber(s.input(0));
    if (axes.length == 1) {
      return Reductions.place(nodes, isMax, x, s.attributes().keep(), (int) axes[0]);
    }
    int last = s.shape(0).rank() - axes.length;
    return kept(s, Reductions.place(nodes, isMax, merged(s, x, axes), false, last), axes);
  }

  private static Value median(Site<Axes> s) {
    Nodes nodes = s.nodes();
    long[] axes = Reductions.listed(s.attributes(), s.shape(0));
    int last = s.shape(0).rank() - axes.length;
    Value rows = merged(s, nodes.asNumber(s.input(0)), axes);
    Value count = nodes.sizes(rows, last, last + 1);
    Value sorted =
        nodes.add(
            "GatherElements",
            Map.of("axis", last),
            rows,
            Reductions.order(nodes, rows, last, count, false));
    Value end = nodes.add("Sub", nodes.size(rows, last), nodes.whole(1));
    Value middle = nodes.take(sorted, last, nodes.add("Div", end, nodes.whole(2)));
    if (!rows.type().isFloat()) {
      return kept(s, middle, axes);
    }
    Value greatest = nodes.take(sorted, last, end);
    return kept(s, nodes.where(nodes.isNaN(greatest), greatest, middle), axes);
  }

  private static Value variance(Site<StatisticOperators.Spread> s) {
    Nodes nodes = s.nodes();
    long[] axes = Reductions.listed(s.attributes().axes(), s.shape(0));
    Value x = nodes.cast(s.input(0), DType.FLOAT64);
    Value count = nodes.cast(count(nodes, x, axes), DType.FLOAT64);
    Value gap =
        nodes.add("Sub", x, nodes.add("Div", nodes.reduce("ReduceSum", x, true, axes), count));
    Value squares =
        nodes.reduce("ReduceSum", nodes.add("Mul", gap, gap), s.attributes().axes().keep(), axes);
    Value freedom = nodes.add("Sub", count, nodes.real(DType.FLOAT64, s.attributes().correction()));
    return nodes.add("Div", squares, nodes.add("Relu", freedom));
  }

  /** Returns the 0-d product of the sizes of some axes. */
  private static Value count(Nodes nodes, Value x, long[] axes) {
    return Arrays.stream(axes)
        .mapToObj(axis -> nodes.size(x, (int) axis))
        .reduce((a, b) -> nodes.add("Mul", a, b))
        .orElseGet(() -> nodes.whole(1));
  }

  /** Moves some axes to the end, and makes them one. */
  private static Value merged(Site<Axes> s, Value x, long[] axes) {
    Nodes nodes = s.nodes();
    int rank = s.shape(0).rank();
    List<Integer> reduced = Arrays.stream(axes).mapToObj(axis -> (int) axis).toList();
    Value moved = nodes.transpose(x, ViewRules.endingIn(rank, reduced));
    Value length = nodes.unsqueeze(count(nodes, x, axes), 0);
    return nodes.reshape(
        moved, nodes.concat(List.of(nodes.sizes(moved, 0, rank - axes.length), length), 0));
  }

  private static Value kept(Site<Axes> s, Value result, long[] axes) {
    return s.attributes().keep() ? s.nodes().unsqueeze(result, axes) : result;
  }
}
