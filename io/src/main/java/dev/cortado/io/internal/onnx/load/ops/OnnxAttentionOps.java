package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static java.lang.Double.NEGATIVE_INFINITY;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Functional;
import java.util.List;

/** Attention, rotary positions, and the update of a key/value cache. */
final class OnnxAttentionOps extends OnnxFamily {
  /**
   * The attributes of Attention.
   *
   * @param scale NaN for the default
   * @param stage where the fourth output is taken, or -1 without one
   */
  private record Settings(
      int queryHeads,
      int keyHeads,
      boolean causal,
      double scale,
      double softcap,
      long stage,
      boolean wide) {}

  OnnxAttentionOps() {
    startFamily("Attention");
    String inputs = "query key value !mask? past_key? past_value?";
    addMulti("Attention", 23, inputs, 4, OnnxAttentionOps::attention);
    addMulti("Attention", 24, inputs + " lengths?", 4, OnnxAttentionOps::attention);
    add("RotaryEmbedding", 23, "x !cos !sin positions?", OnnxAttentionOps::rotary);
    add("TensorScatter", 24, "cache update starts?", OnnxAttentionOps::scatter);
  }

  private static MultiBody attention(OnnxAttributes a) {
    long stage = a.integer("qk_matmul_output_mode", 0);
    a.require(stage >= 0 && stage <= 3, "qk_matmul_output_mode", "0 to 3");
    DType precision = a.dtype("softmax_precision", FLOAT32);
    a.require(precision.isFloat(), "softmax_precision", "a float type");
    if (a.hasInput(4) != a.hasInput(5)) {
      throw new CortadoException("it has one of past_key and past_value; expected both or neither");
    }
    var settings =
        new Settings(
            a.size("q_num_heads", 0),
            a.size("kv_num_heads", 0),
            a.flag("is_causal", false),
            a.number("scale", Double.NaN),
            a.number("softcap", 0),
            a.hasOutput(3) ? stage : -1,
            precision == FLOAT64);
    a.require(settings.softcap >= 0, "softcap", "0 or more");
    return c -> attend(settings, c);
  }

  private static List<NDArray> attend(Settings s, NodeCall c) {
    NDArray query = byHead(c.input(0), s.queryHeads, "q_num_heads");
    NDArray keys = afterPast(c, 4, byHead(c.input(1), s.keyHeads, "kv_num_heads"));
    NDArray values = afterPast(c, 5, byHead(c.input(2), s.keyHeads, "kv_num_heads"));
    long past = c.has(4) ? c.input(4).size(2) : 0;
    double scale = Double.isNaN(s.scale) ? 1 / Math.sqrt((double) query.size(3)) : s.scale;
    NDArray mask = c.has(3) ? padded(c.input(3), keys.size(2)) : null;
    // One query against a padded cache is a decoding step, which follows all of its keys.
    boolean causal = s.causal && !(c.has(6) && query.size(2) == 1);
    NDArray y;
    NDArray scores = query;
    if (s.softcap == 0 && s.stage < 0 && !s.wide) {
      AttentionMask allowed = causal ? AttentionMask.causal(past) : AttentionMask.none();
      allowed = mask == null ? allowed : allowed.and(AttentionMask.of(mask));
      allowed = c.has(6) ? allowed.and(AttentionMask.of(withinLengths(c, keys))) : allowed;
      DType type = query.dtype();
      y =
          Attention.groupedScaledDotProduct(
              query, keys.to(type), values.to(type), allowed, 0, scale);
    } else {
      DType type = s.wide ? FLOAT64 : Types.computed(query.dtype());
      NDArray bias = NDArray.zeros(Shape.of(query.size(2), keys.size(2)), type, c.device());
      bias = causal ? NDArray.fullLike(bias, NEGATIVE_INFINITY).triu(past + 1) : bias;
      bias = mask == null ? bias : withMask(bias, mask);
      bias = c.has(6) ? withMask(bias, withinLengths(c, keys)) : bias;
      NDArray products = grouped(query.to(type).mul(scale), keys.to(type).transpose(2, 3));
      List<NDArray> stages = stages(products, bias.broadcastTo(products.shape()), s.softcap);
      y = grouped(stages.getLast().to(type), values.to(type)).to(query.dtype());
      scores = s.stage < 0 ? y : stages.get((int) s.stage).to(query.dtype());
    }
    return List.of(c.input(0).rank() == 3 ? y.transpose(1, 2).flatten(2) : y, keys, values, scores);
  }

  /** Returns the scores as they are, with the bias, capped, and as probabilities. */
  private static List<NDArray> stages(NDArray products, NDArray bias, double softcap) {
    NDArray biased = products.add(bias);
    NDArray capped = softcap == 0 ? biased : biased.div(softcap).tanh().mul(softcap);
    // Capping would bring masked keys back. Exporters also mask with a type's lowest number.
    NDArray masked = bias.le(softcap == 0 ? NEGATIVE_INFINITY : -DType.FLOAT16.maxValue());
    NDArray blind = masked.all(-1, true);
    NDArray scores = capped.maskedFill(masked, NEGATIVE_INFINITY).maskedFill(blind, 0);
    return List.of(products, biased, capped, Functional.softmax(scores, -1).maskedFill(blind, 0));
  }

  /** Multiplies (N, heads, L, K) by (N, groups, K, M), where each run of heads shares a group. */
  private static NDArray grouped(NDArray left, NDArray right) {
    return left.unflatten(1, right.size(1), -1).matmul(right.unsqueeze(2)).flatten(1, 2);
  }

  private static NDArray withMask(NDArray bias, NDArray mask) {
    return mask.dtype() == DType.BOOL
        ? NDArray.where(mask, bias, NDArray.fullLike(bias, NEGATIVE_INFINITY))
        : bias.add(mask.to(bias.dtype()));
  }

  /** Keys beyond the end of a mask are hidden, unless it broadcasts along them. */
  private static NDArray padded(NDArray given, long keys) {
    NDArray mask = given.dtype().isInteger() ? given.to(FLOAT32) : given;
    if (mask.rank() == 0 || mask.size(-1) == 1 || mask.size(-1) >= keys) {
      return mask;
    }
    Padding padding = Padding.of(-1, 0, keys - mask.size(-1));
    return mask.pad(mask.dtype().isFloat() ? padding.constant(NEGATIVE_INFINITY) : padding);
  }

  private static NDArray withinLengths(NodeCall c, NDArray keys) {
    return NDArray.arange(keys.size(2))
        .to(c.device())
        .lt(c.input(6).reshape(keys.size(0), 1, 1, 1));
  }

  private static NDArray afterPast(NodeCall c, int index, NDArray x) {
    return c.has(index) ? NDArray.concat(List.of(c.input(index), x), 2) : x;
  }

  /** Returns (N, heads, L, E), given that or (N, L, heads * E). */
  private static NDArray byHead(NDArray x, int heads, String attribute) {
    if (x.rank() == 4 && (heads == 0 || heads == x.size(1))) {
      return x;
    } else if (x.rank() != 3 || heads == 0 || x.size(2) % heads != 0) {
      throw new CortadoException(
          "an input has the shape %s, and '%s' is %s; expected (N, heads, L, E), or (N, L, heads * E) with that attribute"
              .formatted(x.shape(), attribute, heads == 0 ? "absent" : heads));
    }
    return x.unflatten(2, heads, x.size(2) / heads).transpose(1, 2);
  }

  private static Body rotary(OnnxAttributes a) {
    boolean interleaved = a.flag("interleaved", false);
    long heads = a.integer("num_heads", 0);
    a.require(heads >= 0 && heads <= Integer.MAX_VALUE, "num_heads", "0 or more");
    long given = a.integer("rotary_embedding_dim", 0);
    a.require(given >= 0 && given % 2 == 0, "rotary_embedding_dim", "an even number, 0 or more");
    return c -> {
      NDArray x = byHead(c.input(0), c.input(0).rank() == 4 ? 0 : (int) heads, "num_heads");
      long size = given == 0 ? x.size(3) : given;
      NDArray cos = table(c, 1, size / 2);
      NDArray sin = table(c, 2, size / 2);
      int axis = interleaved ? -1 : -2;
      NDArray front = x.slice(3, 0, size).to(cos.dtype());
      List<NDArray> pair =
          (interleaved ? front.unflatten(3, size / 2, 2) : front.unflatten(3, 2, size / 2))
              .unbind(axis);
      NDArray real = pair.get(0).mul(cos).sub(pair.get(1).mul(sin));
      NDArray imaginary = pair.get(0).mul(sin).add(pair.get(1).mul(cos));
      NDArray y = NDArray.stack(List.of(real, imaginary), axis).flatten(3).to(x.dtype());
      y = size < x.size(3) ? NDArray.concat(List.of(y, x.slice(3, size, x.size(3))), 3) : y;
      return c.input(0).rank() == 3 ? y.transpose(1, 2).flatten(2) : y;
    };
  }

  /** Returns the cosines or sines (N, 1, L, pairs). */
  private static NDArray table(NodeCall c, int index, long pairs) {
    NDArray table = c.has(3) ? c.input(index).take(0, c.input(3)) : c.input(index);
    if (table.rank() != 3 || table.size(2) != pairs) {
      throw new CortadoException(
          "input %d has the shape %s; expected (positions, %d) with position_ids (N, L), or else (N, L, %d)"
              .formatted(index, c.input(index).shape(), pairs, pairs));
    }
    return table.unsqueeze(1).to(Types.computed(c.input(0).dtype()));
  }

  private static Body scatter(OnnxAttributes a) {
    int given = a.axis("axis", -2);
    boolean circular = a.choice("mode", "linear", "circular").equals("circular");
    return c -> {
      NDArray cache = c.input(0);
      int axis = Shapes.axis(given, cache.shape());
      if (axis == 0) {
        throw new CortadoException("'axis' is the batch's; expected a later one");
      }
      long length = c.input(1).size(axis);
      NDArray update =
          NodeCall.requireShape(1, c.input(1), Shapes.withSize(cache.shape(), axis, length));
      NDArray places =
          NDArray.arange(length).to(c.device()).reshape(Shapes.line(cache.shape(), axis, length));
      if (c.has(2)) {
        OperatorChecks.everywhere(
            c.input(2).ge(0), "a write index is negative; expected 0 or more");
        places = places.add(c.input(2).reshape(Shapes.line(cache.shape(), 0, cache.size(0))));
      }
      places = circular ? places.remainder(cache.size(axis)) : places;
      return cache.scatter(axis, places.broadcastTo(update.shape()), update.to(cache.dtype()));
    };
  }
}
