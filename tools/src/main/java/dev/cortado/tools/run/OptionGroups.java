package dev.cortado.tools.run;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Which options go together, so that none is ignored. */
final class OptionGroups {
  private static final List<String> DECODING =
      List.of(
          "--hotwords",
          "--hotword-boost",
          "--language-model",
          "--language-model-weight",
          "--word-bonus",
          "--word-list",
          "--beam",
          "--alternatives",
          "--greedy");

  private OptionGroups() {}

  static String[] decodingAnd(String... others) {
    return Stream.concat(DECODING.stream(), Stream.of(others)).toArray(String[]::new);
  }

  /** Returns what is wrong with the options that were given, for a number of inputs. */
  static Optional<String> conflict(ModelTask task, Set<String> given, int inputs) {
    boolean subtitles = given.contains("--srt") || given.contains("--vtt");
    boolean toFolder = given.contains("--output");
    if (task == ModelTask.ONNX) {
      return Optional.of("--output takes the outputs of one input, but there are " + inputs)
          .filter(_ -> toFolder && inputs > 1);
    } else if (given.containsAll(List.of("--srt", "--vtt"))) {
      return Optional.of("give --srt or --vtt, not both");
    } else if (toFolder && !subtitles) {
      return Optional.of("--output needs --srt or --vtt");
    } else if (subtitles && !toFolder && (inputs > 1 || given.contains("--json"))) {
      return Optional.of(
          "with --json or several inputs, subtitles need --output DIR, to get a file each");
    } else if (given.contains("--alternatives") && !given.contains("--json")) {
      return Optional.of("--alternatives needs --json");
    } else if (!given.contains("--align")) {
      return Optional.empty();
    } else if (inputs > 1) {
      return Optional.of("--align has the text of one input, but there are " + inputs);
    }
    return Stream.of(decodingAnd("--translate"))
        .filter(given::contains)
        .findFirst()
        .map(option -> "--align is given the text, so it takes no " + option);
  }
}
