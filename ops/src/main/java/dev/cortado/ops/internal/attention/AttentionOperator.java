package dev.cortado.ops.internal.attention;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.op.Call;
import dev.cortado.internal.op.Gradient;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Precision;
import dev.cortado.internal.op.Samples;
import dev.cortado.internal.op.Saved;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Scaled dot-product attention, computed by {@link AttentionKernel}. */
public final class AttentionOperator {
  /**
   * The attributes. The value input is followed by a mask if masked, by the causal mask's offset (a
   * 0-d int64) if shifted, and by a random key if dropout is above 0.
   *
   * @param scale null for one over the square root of the keys' size
   */
  public record Settings(
      boolean masked, boolean causal, boolean shifted, double dropout, @Nullable Double scale) {
    public Settings(boolean masked, boolean causal, double dropout, @Nullable Double scale) {
      this(masked, causal, false, dropout, scale);
    }
  }

  private static final Settings PLAIN = new Settings(false, false, 0, null);
  private static final Settings MASKED = new Settings(true, false, 0, null);
  private static final Settings CAUSAL = new Settings(false, true, 0, null);

  public static final Operator<Settings> ATTENTION =
      declare("attention", false)
          .signature("query, key, value, maskOffsetAndRandomKey... -> y, _statistics")
          .summary(
              "`Attention.scaledDotProduct(query, key, value, mask)`: scaled dot-product attention")
          .samples(AttentionOperator::addSamples)
          .largeSamples(
              s -> s.add(PLAIN, same(s, 8, 4, 128, 64)).add(CAUSAL, same(s, 1, 4, 1024, 64)))
          .build();

  /** Packs the three inputs into one, so that their gradients need no concatenation. */
  public static final Operator<Settings> PACKED =
      declare("packed_attention", true)
          .signature("queryKeyValue, maskOffsetAndRandomKey... -> y, _statistics")
          .summary(
              "`Attention.packedScaledDotProduct(queryKeyValue, mask, dropout)`: attention on the"
                  + " three parts of one array")
          .samples(
              s ->
                  s.add(CAUSAL, s.normal(5, 3, 2, 4).permute(1, 2, 0, 3))
                      .add(MASKED, s.normal(3, 4, 2), s.normal(4))
                      .add(PLAIN, s.normal(3, 0, 2)))
          .largeSamples(s -> s.add(PLAIN, s.normal(8, 128, 3, 4, 64).permute(2, 0, 3, 1, 4)))
          .build();

  private AttentionOperator() {}

  private static Operator.Builder<Settings> declare(String name, boolean packed) {
    return Operator.<Settings>named(name)
        .precision(Precision.HALF)
        .kernel(AttentionKernel.class)
        .forwardAll((settings, in) -> forward(settings, packed, in))
        .jointGradient(call -> gradient(call, packed))
        .composite(
            (settings, in) -> AttentionComposite.run(AttentionArguments.of(settings, packed, in)));
  }

  private static NDArray[] forward(Settings settings, boolean packed, NDArray[] in) {
    try (Scope scope = Scope.open()) {
      NDArray[] outputs =
          new AttentionKernelCall(AttentionArguments.of(settings, packed, in)).forward();
      return new NDArray[] {scope.keep(outputs[0]), scope.keep(outputs[1])};
    }
  }

  private static Gradient.Backward gradient(Call<Settings> call, boolean packed) {
    List<Saved> inputs = IntStream.range(0, call.inputCount()).mapToObj(call::saveInput).toList();
    Saved output = call.saveOutput(0);
    Saved statistics = call.saveOutput(1);
    int maskIndex = packed ? 1 : AttentionArguments.PARTS;
    boolean ofMask = call.attributes().masked && call.needs(maskIndex);
    return incoming -> {
      NDArray[] in = inputs.stream().map(Saved::get).toArray(NDArray[]::new);
      AttentionArguments valid = AttentionArguments.of(call.attributes(), packed, in);
      AttentionKernelCall kernel = new AttentionKernelCall(valid);
      List<NDArray> parts =
          Arrays.stream(in, 0, maskIndex)
              .map(input -> kernel.allocateGradient(input, packed))
              .toList();
      NDArray mask =
          ofMask ? NDArray.zeros(valid.scores(), valid.computed(), in[0].device()) : null;
      kernel.backward(
          output.get(),
          statistics.get(),
          Objects.requireNonNull(incoming[0]),
          packed ? parts.getFirst().unbind(0) : parts,
          mask);
      List<@Nullable NDArray> results = new ArrayList<>(parts);
      results.add(mask);
      return Arrays.<@Nullable NDArray>copyOf(results.toArray(new NDArray[0]), in.length);
    };
  }

  private static void addSamples(Samples<Settings> s) {
    s.add(PLAIN, s.normal(2, 5, 3), s.normal(2, 7, 3), s.normal(2, 7, 19))
        .add(CAUSAL, same(s, 19, 4))
        .add(
            MASKED, s.normal(2, 2, 5, 3), s.normal(2, 1, 2, 3), s.normal(2, 4), s.bools(2, 1, 5, 2))
        .add(
            new Settings(true, true, 0.25, 0.5),
            s.normal(2, 4, 3),
            s.normal(2, 6, 3),
            s.normal(2, 6, 2),
            s.normal(4, 6),
            s.indices(Long.MAX_VALUE))
        .add(
            new Settings(false, true, true, 0, null),
            s.normal(2, 3, 4),
            s.normal(2, 7, 4),
            s.normal(2, 7, 2),
            s.indices(5))
        .add(PLAIN, s.normal(2, 3), s.normal(0, 3), s.normal(0, 2))
        .add(CAUSAL, same(s, 0, 2, 3));
  }

  private static NDArray[] same(Samples<Settings> samples, long... sizes) {
    return new NDArray[] {samples.normal(sizes), samples.normal(sizes), samples.normal(sizes)};
  }
}
