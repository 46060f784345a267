package dev.cortado.ops.internal.attention;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.ops.internal.attention.AttentionOperator.Settings;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Validated arguments of attention.
 *
 * @param leading the broadcast batch axes
 */
public record AttentionArguments(
    NDArray query,
    NDArray key,
    NDArray value,
    @Nullable NDArray mask,
    boolean causal,
    @Nullable NDArray offset,
    double scale,
    @Nullable AttentionDropout dropout,
    Shape leading) {
  /** The query, the key and the value. */
  static final int PARTS = 3;

  static AttentionArguments of(Settings settings, boolean packed, NDArray[] given) {
    NDArray[] in = packed ? unpack(given) : given;
    int afterMask = PARTS + (settings.masked() ? 1 : 0);
    int wanted = afterMask + (settings.shifted() ? 1 : 0) + (settings.dropout() > 0 ? 1 : 0);
    if (in.length != wanted) {
      throw new CortadoException("got " + in.length + " arrays; expected " + wanted);
    }
    OperatorChecks.isFloat("the query", in[0]);
    OperatorChecks.sameType("the query", in[0], "the key", in[1]);
    OperatorChecks.sameType("the query", in[0], "the value", in[2]);
    Shape leading = leading(in[0], in[1], in[2]);
    NDArray mask = settings.masked() ? in[PARTS] : null;
    NDArray offset = settings.shifted() ? in[afterMask] : null;
    if (offset != null) {
      OperatorChecks.isIndex("the offset", offset);
      OperatorChecks.hasShape("the offset", offset, Shape.of(), "one number");
      offset = offset.to(DType.INT64);
    }
    double scale = scale(settings.scale(), in[0]);
    AttentionDropout dropout =
        settings.dropout() > 0 ? new AttentionDropout(settings.dropout(), in[wanted - 1]) : null;
    var args =
        new AttentionArguments(
            in[0], in[1], in[2], mask, settings.causal(), offset, scale, dropout, leading);
    args.checkMask();
    return args;
  }

  /** Accepts a query, a key and a value, or the three packed. */
  public static Shape scoresOf(List<NDArray> given) {
    NDArray[] arrays = given.toArray(new NDArray[0]);
    if (arrays.length == 1) {
      checkPacked(arrays[0]);
      Shape part = Shapes.part(arrays[0].shape(), 1, arrays[0].rank());
      return Shapes.withSize(part, -1, part.size(-2));
    }
    Shape leading = leading(arrays[0], arrays[1], arrays[2]);
    return Shape.of(
        Shapes.splice(
            leading.toArray(), leading.rank(), 0, arrays[0].size(-2), arrays[1].size(-2)));
  }

  /** Broadcasts the query, or the packed input, to the mask's batch axes. */
  public static NDArray broadcastQuery(List<NDArray> given, NDArray mask) {
    NDArray first = given.getFirst();
    Shape scores = scoresOf(given);
    Shape masked = MaskArrays.broadcast(mask, scores);
    if (masked.equals(scores)) {
      return first;
    }
    Shape query = Shapes.withSize(masked, -1, first.size(-1));
    if (given.size() == PARTS) {
      return first.broadcastTo(query);
    }
    while (first.rank() <= query.rank()) {
      first = first.unsqueeze(1);
    }
    return first.broadcastTo(Shape.of(Shapes.splice(query.toArray(), 0, 0, PARTS)));
  }

  private static void checkPacked(NDArray packed) {
    if (packed.rank() < 3 || packed.size(0) != PARTS) {
      throw new CortadoException(
          "the shape of the packed input is " + packed.shape() + "; expected (3, ..., L, E)");
    }
  }

  private static NDArray[] unpack(NDArray[] in) {
    checkPacked(in[0]);
    return Stream.concat(in[0].unbind(0).stream(), Stream.of(in).skip(1)).toArray(NDArray[]::new);
  }

  private static Shape leading(NDArray query, NDArray key, NDArray value) {
    String message =
        "got a query of shape %s, a key of shape %s and a value of shape %s; expected (..., L, E),"
            + " (..., S, E) and (..., S, V), with leading axes that broadcast";
    if (Math.min(query.rank(), Math.min(key.rank(), value.rank())) < 2
        || query.size(-1) != key.size(-1)
        || key.size(-2) != value.size(-2)) {
      throw new CortadoException(message.formatted(query.shape(), key.shape(), value.shape()));
    }
    try {
      return Shapes.broadcast(Shapes.broadcast(leading(query), leading(key)), leading(value));
    } catch (CortadoException e) {
      throw new CortadoException(message.formatted(query.shape(), key.shape(), value.shape()), e);
    }
  }

  private static Shape leading(NDArray array) {
    return Shapes.part(array.shape(), 0, array.rank() - 2);
  }

  private static double scale(@Nullable Double given, NDArray query) {
    if (given == null) {
      return 1 / Math.sqrt((double) Math.max(1, query.size(-1)));
    }
    if (!Double.isFinite(given)) {
      throw new CortadoException("the scale is " + given + "; expected a finite number");
    }
    return given;
  }

  private void checkMask() {
    if (mask == null) {
      return;
    }
    if (mask.dtype() != DType.BOOL && Types.computed(mask.dtype()) != computed()) {
      throw new CortadoException(
          "the mask is %s; expected bool, or %s like the query"
              .formatted(mask.dtype(), query.dtype()));
    }
    if (!Shapes.broadcastsTo(mask.shape(), scores())) {
      throw MaskArrays.mismatch(mask, scores());
    }
  }

  DType computed() {
    return Types.computed(query.dtype());
  }

  Shape scores() {
    return matrices(query.size(-2), key.size(-2));
  }

  Shape output() {
    return matrices(query.size(-2), value.size(-1));
  }

  Shape matrices(long rows, long columns) {
    return Shape.of(Shapes.splice(leading.toArray(), leading.rank(), 0, rows, columns));
  }
}
