package dev.cortado.tools.run;

import dev.cortado.models.text.TextGenerator;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a language model. One that is not given leaves the model's own setting. */
final class GenerationOptions {
  @Option(names = "--max-tokens", paramLabel = "N", description = "The most tokens to generate.")
  private @Nullable Integer maxTokens;

  @Option(
      names = "--temperature",
      paramLabel = "T",
      description = "Sample at this temperature. Generation is greedy by default.")
  private @Nullable Double temperature;

  @Option(names = "--top-k", paramLabel = "K", description = "Sample among the K likeliest tokens.")
  private @Nullable Integer topK;

  @Option(
      names = "--top-p",
      paramLabel = "P",
      description = "Sample among the likeliest tokens whose probabilities add up to P.")
  private @Nullable Double topP;

  @Option(names = "--seed", paramLabel = "N", description = "Make sampling repeatable.")
  private @Nullable Long seed;

  @Option(
      names = "--stop",
      paramLabel = "TEXT",
      description = "End a completion before this text. May be repeated.")
  private List<String> stops = new ArrayList<>();

  TextGenerator applyTo(TextGenerator generator) {
    TextGenerator g = generator;
    g = maxTokens == null ? g : g.withMaxTokens(maxTokens);
    g = temperature == null ? g : g.withTemperature(temperature);
    g = topK == null ? g : g.withTopK(topK);
    g = topP == null ? g : g.withTopP(topP);
    g = seed == null ? g : g.withSeed(seed);
    return stops.isEmpty() ? g : g.withStop(stops.toArray(String[]::new));
  }
}
