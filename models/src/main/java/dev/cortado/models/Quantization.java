package dev.cortado.models;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.quantization.Candidates;
import dev.cortado.models.internal.quantization.Swap;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.MultiHeadAttention;
import dev.cortado.nn.Parameter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Stores the weights of a model's {@link Linear}, {@link Embedding} and {@link MultiHeadAttention}
 * layers, and those of an ONNX model's products and look-ups, in 8 or 4 bits. It needs no sample
 * data, and activations keep their float type.
 *
 * {@snippet :
 * Quantization.int8().apply(generator.network());
 * generator.save(Path.of("gpt2-int8"));
 * }
 *
 * <p>Gradients pass through a quantized weight, so {@link Lora} trains on top of it, but it cannot
 * itself be trained. The settings are immutable. Applying them, loading and dequantizing change the
 * model, so no other thread may be running it; if they fail, it stays as it was.
 */
public final class Quantization {
  private static final String OWNER = "Quantization";

  private final int bits;
  private final int groupSize;
  private final List<String> included;
  private final List<String> excluded;

  private Quantization(int bits, int groupSize, List<String> included, List<String> excluded) {
    this.bits = bits;
    this.groupSize = groupSize;
    this.included = included;
    this.excluded = excluded;
  }

  /** Returns the settings for 8 bits, which hardly change a model's results. */
  public static Quantization int8() {
    return new Quantization(8, CodeLayout.RUN, List.of(), List.of());
  }

  /** Returns the settings for 4 bits, which cost a small model noticeable accuracy. */
  public static Quantization int4() {
    return new Quantization(4, CodeLayout.RUN, List.of(), List.of());
  }

  /**
   * Returns settings in which this many neighbors in a row share a scale and an offset. It is a
   * power of two from 64, the default and the most accurate.
   */
  public Quantization withGroupSize(int size) {
    boolean valid = size >= CodeLayout.RUN && Integer.bitCount(size) == 1;
    Arguments.require(valid, OWNER, "the group size", size, "a power of two from 64");
    return new Quantization(bits, size, included, excluded);
  }

  /**
   * Returns settings that leave these layers or weights as they are, with all that is in them or
   * tied to them. A name is one or more whole parts of a dotted name, such as "attn.c_proj".
   */
  public Quantization excluding(String... names) {
    return new Quantization(bits, groupSize, included, joined(excluded, names));
  }

  /**
   * Returns settings that quantize the matrices in these layers, or of these names, too. A layer of
   * your own may give such a weight to {@code Functional.linear} and {@code Functional.embedding}.
   */
  public Quantization including(String... names) {
    return new Quantization(bits, groupSize, joined(included, names), excluded);
  }

  private static List<String> joined(List<String> known, String[] names) {
    return Stream.concat(known.stream(), Stream.of(Arguments.noNulls(OWNER, "names", names)))
        .toList();
  }

  /**
   * Quantizes a model, such as a task's {@code network()}, in place, frees the floats, and returns
   * the names of the weights. Unless they are included by name, it leaves LoRA's adapters and
   * heads, a task's new head, and weights with fewer than 16 rows or columns.
   *
   * @throws CortadoException if there is nothing to quantize, a name selects nothing, or a weight
   *     is not finite
   */
  public List<String> apply(Layer model) {
    Map<String, Parameter> weights =
        Candidates.of(Arguments.notNull(OWNER, "model", model), included, excluded);
    Swap.quantizing(OWNER, weights, bits, groupSize).commit();
    return List.copyOf(weights.keySet());
  }

  /**
   * Loads a model's whole state from a weight file or a checkpoint, with each weight quantized as
   * it is there. A task needs no such call: its {@code load} reads a quantized folder.
   */
  public static void load(Layer model, Path file) {
    Arguments.notNull(OWNER + ".load", "model", model);
    try (Weights stored = Weights.open(Arguments.notNull(OWNER + ".load", "file", file))) {
      Swap.toMatch(OWNER + ".load", model, stored).commitIf(() -> stored.load(model));
    }
  }

  /**
   * Turns a model's quantized weights into the floats that they stand for, so that they can be
   * trained or take an adapter. What rounding lost stays lost.
   */
  public static void dequantize(Layer model) {
    Arguments.notNull(OWNER + ".dequantize", "model", model);
    Swap.dequantizing(OWNER + ".dequantize", model).commit();
  }
}
