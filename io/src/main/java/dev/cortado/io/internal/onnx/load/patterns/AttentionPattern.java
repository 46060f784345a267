package dev.cortado.io.internal.onnx.load.patterns;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.ir.Types;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code softmax(query * keys + masks) * value}, with scales on the query, the keys or their
 * product. The keys stay as the file transposes them, since transposing them back is a view.
 */
final class AttentionPattern {
  private enum Kind {
    TIMES,
    OVER,
    PLUS,
    /** The scores where a mask is true, and a fill elsewhere. */
    KEEP,
    HIDE
  }

  /** One thing that is done to the scores. */
  private record Change(Kind kind, ValueRef operand, double fill) {
    boolean isScale() {
      return kind == Kind.TIMES || kind == Kind.OVER;
    }
  }

  private static final int MAX_CHANGES = 4;

  /** Adding a float32 score to this, or to less, changes nothing. */
  private static final double ABSORBING = -1e30;

  private AttentionPattern() {}

  static @Nullable Match match(GraphIndex g, ValueRef root) {
    if (!g.is(root, "MatMul")) {
      return null;
    }
    List<DType> casts = new ArrayList<>();
    ValueRef weights = g.beforeCast(g.beforeCast(g.input(root, 0), casts), casts);
    boolean guarded = isNanGuard(g, weights);
    ValueRef softmax = guarded ? g.input(weights, 2) : weights;
    if (!g.is(softmax, "Softmax")) {
      return null;
    }
    long axis = g.attribute(softmax, "axis", g.node(softmax).version() < 13 ? 1 : -1);
    List<Change> changes = new ArrayList<>();
    ValueRef product = product(g, g.beforeCast(g.input(softmax, 0), casts), true, changes);
    if (product == null) {
      return null;
    }
    List<ValueRef> operands = new ArrayList<>();
    for (ValueRef side : g.inputs(g.node(product))) {
      operands.add(g.readers(side.node()) == 1 ? unscaled(g, side, changes) : side);
    }
    operands.add(g.input(root, 1));
    changes.forEach(change -> operands.add(change.operand));
    List<Change> masks = changes.stream().filter(change -> !change.isScale()).toList();
    boolean shared = !guarded && masks.size() == 1 && masks.getFirst().kind == Kind.PLUS;
    if (shared) {
      // A model's layers have one mask, which this marks once for all of them.
      operands.add(
          g.derive("marked mask", masks.getFirst().operand, AttentionPattern::withNanRows));
    }
    return new Match(
        "attention", operands, new Layer(axis, guarded, shared, changes, casts)::apply);
  }

  /** PyTorch zeroes the weights of a query that may attend to nothing, as the kernel does. */
  private static boolean isNanGuard(GraphIndex g, ValueRef value) {
    return g.is(value, "Where")
        && g.is(g.input(value, 0), "IsNaN")
        && g.input(g.input(value, 0), 0).equals(g.input(value, 2))
        && g.number(g.input(value, 1)) == 0;
  }

  /** Follows scores back to their product, through masks and then scales, which it lists. */
  private static @Nullable ValueRef product(
      GraphIndex g, ValueRef scores, boolean masks, List<Change> changes) {
    if (g.is(scores, "MatMul")) {
      return scores;
    } else if (changes.size() == MAX_CHANGES) {
      return null;
    }
    ValueRef unscaled = unscaled(g, scores, changes);
    if (!unscaled.equals(scores)) {
      return product(g, unscaled, false, changes);
    }
    int known = changes.size();
    for (int side = 0; masks && side < 2; side++) {
      ValueRef before;
      if (g.is(scores, "Add")) {
        changes.add(new Change(Kind.PLUS, g.input(scores, 1 - side), 0));
        before = g.input(scores, side);
      } else if (g.is(scores, "Where") && g.number(g.input(scores, 2 - side)) <= ABSORBING) {
        double fill = g.number(g.input(scores, 2 - side));
        before = g.input(scores, 1 + side);
        ValueRef condition = unexpanded(g, g.input(scores, 0), before);
        changes.add(new Change(side == 0 ? Kind.KEEP : Kind.HIDE, condition, fill));
      } else {
        continue;
      }
      ValueRef product = product(g, before, true, changes);
      if (product != null) {
        return product;
      }
      changes.subList(known, changes.size()).clear();
    }
    return null;
  }

  /** Returns a condition as it was before any expansion to the shape of the scores. */
  private static ValueRef unexpanded(GraphIndex g, ValueRef condition, ValueRef scores) {
    ValueRef source = g.beforeCast(condition, new ArrayList<>());
    boolean expanded =
        g.is(source, "Expand")
            && g.is(g.input(source, 1), "Shape")
            && g.attribute(g.input(source, 1), "start", 0) == 0
            && g.attribute(g.input(source, 1), "end", Long.MAX_VALUE) == Long.MAX_VALUE
            && g.input(g.input(source, 1), 0).equals(scores);
    return expanded ? g.input(source, 0) : condition;
  }

  /** Returns what a scale is applied to, after listing the scale, or any other value itself. */
  private static ValueRef unscaled(GraphIndex g, ValueRef value, List<Change> changes) {
    if (g.is(value, "Div") && mayBeScale(g, g.input(value, 1))) {
      changes.add(new Change(Kind.OVER, g.input(value, 1), 0));
      return g.input(value, 0);
    }
    for (List<ValueRef> pair : g.orders(value, "Mul")) {
      if (mayBeScale(g, pair.get(1))) {
        changes.add(new Change(Kind.TIMES, pair.get(1), 0));
        return pair.get(0);
      }
    }
    return value;
  }

  private static boolean mayBeScale(GraphIndex g, ValueRef value) {
    HostValue constant = g.constant(value);
    return constant == null ? g.isFromSizes(value) : constant.shape().size() == 1;
  }

  /** A row of -infinity makes NaN in a softmax, where the kernel would give zeros. */
  private static NDArray withNanRows(NDArray mask) {
    if (!mask.dtype().isFloat() || mask.size() == 0) {
      return mask;
    }
    return mask.add((mask.rank() == 0 ? mask.detach() : mask.detach().max(-1, true)).mul(0));
  }

  /** The operands are the query, the keys, the value, those of the changes, and any shared mask. */
  private record Layer(
      long axis, boolean guarded, boolean shared, List<Change> changes, List<DType> casts) {
    private static final int PARTS = 3;

    @Nullable NDArray apply(NodeCall c) {
      NDArray query = c.input(0);
      NDArray keys = c.input(1);
      NDArray value = c.input(2);
      int rank = query.rank();
      boolean fits =
          rank >= 2
              && keys.rank() == rank
              && value.rank() == rank
              && (axis == -1 || axis == rank - 1)
              && query.size() > 0
              && keys.size() > 0
              && query.size(-1) == keys.size(-2)
              && keys.size(-1) == value.size(-2)
              && QuantizedWeight.of(keys) == null
              && QuantizedWeight.of(value) == null
              && Match.haveOneFloatType(query, keys, value)
              && Match.areNoOps(casts, query, c);
      if (!fits) {
        return null;
      }
      double scale = 1;
      NDArray mask = null;
      for (int i = changes.size() - 1; i >= 0; i--) {
        Change change = changes.get(i);
        Shape shape = c.shape(PARTS + i);
        if (shape.rank() > rank) {
          return null;
        } else if (change.isScale()) {
          double number =
              c.isOnHost(PARTS + i) && shape.size() == 1 ? c.number(PARTS + i) : Double.NaN;
          scale *= change.kind == Kind.TIMES ? number : 1 / number;
        } else if (!fits(shape, -1, keys) || !fits(shape, -2, query) || !isLikeAdding(change)) {
          return null;
        } else {
          mask = masked(mask, change, c.input(PARTS + i), query);
        }
      }
      if (!(scale > Float.MIN_NORMAL && scale < Float.MAX_VALUE)) {
        return null;
      }
      if (mask != null && !guarded) {
        mask = shared ? c.input(PARTS + changes.size()) : withNanRows(mask);
      }
      AttentionMask allowed = mask == null ? AttentionMask.none() : AttentionMask.of(mask);
      return Attention.scaledDotProduct(query, keys.transpose(-1, -2), value, allowed, 0, scale);
    }

    /** In a row of nothing but finite fills, adding them would pass gradients to the scores. */
    private static boolean isLikeAdding(Change change) {
      return change.kind == Kind.PLUS || Double.isInfinite(change.fill) || !Autograd.isRecording();
    }

    private static boolean fits(Shape mask, int axis, NDArray array) {
      return mask.rank() < -axis || mask.size(axis) == 1 || mask.size(axis) == array.size(axis);
    }

    private static NDArray masked(
        @Nullable NDArray mask, Change change, NDArray operand, NDArray query) {
      if (change.kind == Kind.PLUS) {
        return mask == null ? operand : mask.add(operand);
      }
      DType type = Types.computed(query.dtype());
      NDArray fill = NDArray.full(Shape.of(), change.fill, type, query.device());
      NDArray kept = mask == null ? NDArray.zerosLike(fill) : mask.to(type);
      return change.kind == Kind.KEEP
          ? NDArray.where(operand.to(DType.BOOL), kept, fill)
          : NDArray.where(operand.to(DType.BOOL), fill, kept);
    }
  }
}
