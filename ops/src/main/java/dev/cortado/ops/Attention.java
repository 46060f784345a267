package dev.cortado.ops;

import static dev.cortado.ops.internal.attention.AttentionArguments.broadcastQuery;
import static dev.cortado.ops.internal.attention.AttentionArguments.scoresOf;
import static dev.cortado.ops.internal.attention.AttentionOperator.ATTENTION;
import static dev.cortado.ops.internal.attention.AttentionOperator.PACKED;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.check.Errors;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.Operator;
import dev.cortado.ops.internal.attention.AttentionOperator.Settings;
import dev.cortado.ops.internal.random.DropoutOperators;
import dev.cortado.ops.internal.random.ThreadGenerator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Attention: {@code softmax(scale * query * transpose(key) + mask) * value}, in memory that is
 * linear in the lengths of the sequences.
 *
 * <p>The query is (..., L, E), the key (..., S, E), the value (..., S, V) and the result (..., L,
 * V). All have one float type, and their leading axes broadcast, together with the mask's. A query
 * that may attend to no key gives 0. Masked and dropped values affect no result or gradient, even
 * if NaN or infinite. Nor does a query whose output gradient is 0.
 */
public final class Attention {
  private Attention() {}

  /** Attends to all keys, with a scale of 1 / sqrt(E). */
  public static NDArray scaledDotProduct(NDArray query, NDArray key, NDArray value) {
    return scaledDotProduct(query, key, value, AttentionMask.none());
  }

  /** Attends to the keys that a mask allows, with a scale of 1 / sqrt(E). */
  public static NDArray scaledDotProduct(
      NDArray query, NDArray key, NDArray value, AttentionMask mask) {
    return scaledDotProduct(query, key, value, mask, 0);
  }

  /** Attends with dropout on the probabilities in training mode. */
  public static NDArray scaledDotProduct(
      NDArray query, NDArray key, NDArray value, AttentionMask mask, double dropout) {
    return attend(query, key, value, mask, dropout, null);
  }

  /** Attends with a given scale. */
  public static NDArray scaledDotProduct(
      NDArray query, NDArray key, NDArray value, AttentionMask mask, double dropout, double scale) {
    return attend(query, key, value, mask, dropout, scale);
  }

  /**
   * Attends with the query, key and value packed in one array (3, ..., L, E), usually a view of one
   * projection. Their gradients then need no concatenation.
   */
  public static NDArray packedScaledDotProduct(
      NDArray queryKeyValue, AttentionMask mask, double dropout) {
    Arguments.notNull(PACKED.name(), "queryKeyValue", queryKeyValue);
    Arguments.notNull(PACKED.name(), "mask", mask);
    Shape all = queryKeyValue.shape();
    Shape key = Shapes.part(all, Math.min(1, all.rank()), all.rank());
    return attend(PACKED, List.of(queryKeyValue), key, mask, dropout, null);
  }

  /**
   * Grouped-query attention (Ainslie et al., 2023). The query is (N, heads, L, E), and the key and
   * the value are (N, groups, S, ...), where the groups divide the heads. Each run of heads /
   * groups query heads shares one key/value head, which is not copied. The mask applies to scores
   * (N, heads, L, S), and the scale is 1 / sqrt(E).
   */
  public static NDArray groupedScaledDotProduct(
      NDArray query, NDArray key, NDArray value, AttentionMask mask, double dropout) {
    return attendInGroups(query, key, value, mask, dropout, null);
  }

  /** Grouped-query attention with a given scale. */
  public static NDArray groupedScaledDotProduct(
      NDArray query, NDArray key, NDArray value, AttentionMask mask, double dropout, double scale) {
    return attendInGroups(query, key, value, mask, dropout, scale);
  }

  static NDArray attendInGroups(
      NDArray query,
      NDArray key,
      NDArray value,
      AttentionMask mask,
      double dropout,
      @Nullable Double scale) {
    String name = ATTENTION.name();
    checkNotNull(query, key, value, mask);
    if (Stream.of(query, key, value).anyMatch(array -> array.rank() != 4)
        || key.size(1) != value.size(1)
        || key.size(1) == 0
        || query.size(1) % key.size(1) != 0) {
      throw new CortadoException(
          "%s: got a query of shape %s, a key of shape %s and a value of shape %s; expected (N, heads, L, E), (N, groups, S, E) and (N, groups, S, V), with groups that divide the heads"
              .formatted(name, query.shape(), key.shape(), value.shape()));
    }
    long groups = key.size(1);
    if (groups == query.size(1)) {
      return attend(query, key, value, mask, dropout, scale);
    }
    return Scopes.keeping(
        () -> {
          Shape scores = Shapes.withSize(query.shape(), -1, key.size(2));
          var split =
              new AttentionMask(Errors.naming(name, () -> mask.parts.grouped(scores, groups)));
          NDArray queries = query.unflatten(1, groups, query.size(1) / groups);
          return attend(queries, key.unsqueeze(2), value.unsqueeze(2), split, dropout, scale)
              .flatten(1, 2);
        });
  }

  private static void checkNotNull(NDArray query, NDArray key, NDArray value, AttentionMask mask) {
    Arguments.notNull(ATTENTION.name(), "query", query);
    Arguments.notNull(ATTENTION.name(), "key", key);
    Arguments.notNull(ATTENTION.name(), "value", value);
    Arguments.notNull(ATTENTION.name(), "mask", mask);
  }

  private static NDArray attend(
      NDArray query,
      NDArray key,
      NDArray value,
      AttentionMask mask,
      double dropout,
      @Nullable Double scale) {
    checkNotNull(query, key, value, mask);
    return attend(ATTENTION, List.of(query, key, value), key.shape(), mask, dropout, scale);
  }

  private static NDArray attend(
      Operator<Settings> operator,
      List<NDArray> arrays,
      Shape key,
      AttentionMask mask,
      double dropout,
      @Nullable Double scale) {
    String name = operator.name();
    DropoutOperators.checkRate(name, dropout);
    double rate = dropout > 0 && ThreadState.current().isTraining() ? dropout : 0;
    Device device = arrays.getFirst().device();
    return Scopes.keeping(
        () -> {
          List<NDArray> inputs = new ArrayList<>(arrays);
          Optional<NDArray> array =
              Errors.naming(name, () -> mask.parts.toArray(key, () -> scoresOf(arrays), device));
          if (array.isPresent()) {
            inputs.set(0, Errors.naming(name, () -> broadcastQuery(arrays, array.get())));
            inputs.add(array.get());
          }
          Optional<NDArray> offset =
              Errors.naming(name, () -> mask.parts.offset(() -> scoresOf(arrays), device));
          offset.ifPresent(inputs::add);
          boolean causal = mask.parts.causal() || offset.isPresent();
          if (rate > 0) {
            inputs.add(ThreadGenerator.nextKey(device));
          }
          return operator.apply(
              new Settings(array.isPresent(), causal, offset.isPresent(), rate, scale),
              inputs.toArray(new NDArray[0]));
        });
  }
}
