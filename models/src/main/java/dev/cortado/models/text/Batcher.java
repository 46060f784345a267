package dev.cortado.models.text;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.models.internal.encoders.PackedTokens;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Runs a network in prediction mode on any number of inputs, in batches of similar length. */
final class Batcher {
  /** The tokens of one input. The type ids are null if they are all 0. */
  static final class Input {
    final int[] ids;
    final int @Nullable [] typeIds;

    Input(int[] ids, int @Nullable [] typeIds) {
      this.ids = ids;
      this.typeIds = typeIds;
    }
  }

  // Tokens in a batch, padding included. Larger batches are no faster, and take more memory.
  private static final int CPU_TOKENS = 1024;
  private static final int GPU_TOKENS = 16_384;

  // The most padding in a batch. On the CPU, only attention works on it.
  private static final int CPU_PADDING = 256;
  private static final int GPU_PADDING = 1024;

  /** Inputs beyond this many tokens are encoded a second time instead of kept. */
  private static final int KEPT_TOKENS = 1 << 20;

  private Batcher() {}

  /**
   * Gives {@code results} the network's values for each index, in no particular order. All inputs
   * are encoded first, so that a bad one is refused before any long computation.
   */
  static void run(
      TextNetwork network, int count, IntFunction<Input> encode, ObjIntConsumer<float[]> results) {
    @Nullable Input[] kept = new Input[count];
    long[] order = new long[count];
    long tokens = 0;
    for (int index = 0; index < count; index++) {
      Input input = encode.apply(index);
      tokens += input.ids.length;
      kept[index] = tokens <= KEPT_TOKENS ? input : null;
      order[index] = (long) -Math.max(1, input.ids.length) << 32 | index;
    }
    // The longest come first, so that later batches fit the memory blocks of earlier ones.
    Arrays.sort(order);
    boolean onCpu = network.device().equals(Device.cpu());
    for (int start = 0, end; start < count; start = end) {
      end = endOfBatch(order, start, onCpu);
      Input[] batch = new Input[end - start];
      for (int row = 0; row < batch.length; row++) {
        int index = (int) order[start + row];
        Input input = kept[index];
        batch[row] = input == null ? encode.apply(index) : input;
      }
      float[] values = forward(network, batch, length(order[start]));
      int size = values.length / batch.length;
      for (int row = 0; row < batch.length; row++) {
        float[] result = Arrays.copyOfRange(values, row * size, (row + 1) * size);
        results.accept(result, (int) order[start + row]);
      }
    }
  }

  private static int length(long entry) {
    return (int) -(entry >> 32);
  }

  /** A batch ends when it is full, or when its padding would cost more than another batch. */
  private static int endOfBatch(long[] order, int start, boolean onCpu) {
    int budget = onCpu ? CPU_TOKENS : GPU_TOKENS;
    int longest = length(order[start]);
    int end = start + 1;
    for (int padding = 0; end < order.length && (end - start + 1L) * longest <= budget; end++) {
      padding += longest - length(order[end]);
      if (padding > (onCpu ? CPU_PADDING : GPU_PADDING)) {
        break;
      }
    }
    return end;
  }

  /** Always pads on the right, where it cannot shift a token's position. */
  private static float[] forward(TextNetwork network, Input[] batch, int length) {
    int[] ids = new int[batch.length * length];
    int[] typeIds = new int[ids.length];
    boolean[] mask = new boolean[ids.length];
    boolean typed = false;
    for (int row = 0; row < batch.length; row++) {
      Input input = batch[row];
      System.arraycopy(input.ids, 0, ids, row * length, input.ids.length);
      Arrays.fill(mask, row * length, row * length + input.ids.length, true);
      if (input.typeIds != null) {
        System.arraycopy(input.typeIds, 0, typeIds, row * length, input.ids.length);
        typed = true;
      }
    }
    try (var _ = Scope.open();
        var _ = Autograd.pause();
        var _ = Autograd.training(false)) {
      NDArray output =
          network.run(
              NDArray.of(ids, batch.length, length),
              NDArray.of(mask, batch.length, length),
              typed ? NDArray.of(typeIds, batch.length, length) : null,
              network.device().equals(Device.cpu()) ? PackedTokens.of(mask, length) : null);
      return requireFinite(output.to(DType.FLOAT32).toFloatArray());
    }
  }

  private static float[] requireFinite(float[] values) {
    for (float value : values) {
      if (!Float.isFinite(value)) {
        throw new CortadoException(
            "the model gave %s: it overflows in this type, so load it as float32, or its weights are damaged or its training diverged"
                .formatted(value));
      }
    }
    return values;
  }
}
