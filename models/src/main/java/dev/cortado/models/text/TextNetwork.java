package dev.cortado.models.text;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.internal.encoders.Encoder;
import dev.cortado.models.internal.encoders.PackedTokens;
import dev.cortado.nn.Layer;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The network of a text task, as a layer to train. Its parameters have the names of the model's
 * weight file, and are shared with the task.
 *
 * <table>
 *   <caption>The result for N texts of L tokens</caption>
 *   <tr><th>Task<th>Result
 *   <tr><td>{@link Embedder}<td>Vectors (N, dimension)
 *   <tr><td>{@link TextClassifier}<td>Logits (N, labels)
 *   <tr><td>{@link Reranker}<td>Logits (N, 1)
 *   <tr><td>{@link TokenClassifier}<td>Logits (N, L, labels)
 *   <tr><td>{@link TextGenerator}<td>Logits (N, L, vocabulary)
 * </table>
 */
public final class TextNetwork extends Layer {
  /** The computation, on arrays that have been checked and moved. The mask is bool. */
  interface Forward {
    NDArray apply(
        NDArray ids, NDArray mask, @Nullable NDArray typeIds, @Nullable PackedTokens packed);
  }

  private static final String FORWARD = "TextNetwork.forward";

  private final Forward forward;
  private final Supplier<Device> device;
  private final int maxLength;

  /** Registers the parts themselves and not their parent, so that their names get no prefix. */
  TextNetwork(Map<String, Layer> parts, Encoder encoder, Forward forward) {
    this(parts, encoder::device, encoder.maxLength(), forward);
  }

  TextNetwork(Map<String, Layer> parts, Supplier<Device> device, int maxLength, Forward forward) {
    parts.forEach(this::child);
    this.forward = forward;
    this.device = device;
    this.maxLength = maxLength;
  }

  /**
   * Runs the network on texts whose tokens all have type 0. Inputs are moved to its device.
   *
   * @param ids int32 or int64, of shape (N, L)
   * @param mask of shape (N, L) and any type: 0 or false for padding
   */
  public NDArray forward(NDArray ids, NDArray mask) {
    return run(ids, mask, null, null);
  }

  /**
   * Runs the network on pairs of texts.
   *
   * @param typeIds of shape (N, L): to which text of its pair each token belongs. Models that do
   *     not tell the two apart this way ignore it.
   */
  public NDArray forward(NDArray ids, NDArray mask, NDArray typeIds) {
    return run(ids, mask, Arguments.notNull(FORWARD, "typeIds", typeIds), null);
  }

  NDArray run(NDArray ids, NDArray mask, @Nullable NDArray typeIds, @Nullable PackedTokens packed) {
    Shape shape = Arguments.notNull(FORWARD, "ids", ids).shape();
    boolean valid = shape.rank() == 2 && shape.size(1) > 0;
    Arguments.require(valid, FORWARD, "the shape of ids", shape, "(N, L), with L at least 1");
    requireShape("mask", Arguments.notNull(FORWARD, "mask", mask), shape);
    if (typeIds != null) {
      requireShape("typeIds", typeIds, shape);
    }
    if (shape.size(1) > maxLength) {
      throw new CortadoException(
          "%s: the texts have %s tokens, and the model takes at most %s; encode them with Tokenizer.withTruncation(%s)"
              .formatted(FORWARD, shape.size(1), maxLength, maxLength));
    }
    try (Scope scope = Scope.open()) {
      Device target = device();
      return scope.keep(
          forward.apply(ids.to(target), mask.to(target).to(DType.BOOL), typeIds, packed));
    }
  }

  private static void requireShape(String name, NDArray array, Shape shape) {
    if (!array.shape().equals(shape)) {
      throw Arguments.invalid(
          FORWARD, "the shape of " + name, array.shape(), "that of ids, " + shape);
    }
  }

  Device device() {
    return device.get();
  }

  int maxLength() {
    return maxLength;
  }
}
