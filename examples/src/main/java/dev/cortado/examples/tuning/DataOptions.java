package dev.cortado.examples.tuning;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.TableOptions;
import dev.cortado.io.Conll;
import dev.cortado.io.TaggedSentence;
import dev.cortado.io.Texts;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options for reading labeled text, from a table or from a CoNLL file. */
final class DataOptions extends TableOptions {
  private static final int SAMPLED_LINES = 5000;

  @Option(
      names = "--text-columns",
      paramLabel = "TEXT,LABEL",
      description = "The names of a table's columns of texts and of labels.")
  private @Nullable String textColumns;

  @Option(
      names = "--conll-columns",
      paramLabel = "WORD,LABEL",
      description = "The numbers of a CoNLL file's columns of words and of labels, from 1.")
  private @Nullable String conllColumns;

  /** Decides by the options, or else by the name, or else by the blank lines between sentences. */
  boolean isConll(Path file) {
    if (conllColumns != null && textColumns != null) {
      throw new CortadoException("--text-columns and --conll-columns cannot go together");
    }
    if (conllColumns != null || textColumns != null || specifiesHeader()) {
      return conllColumns != null;
    }
    String name = String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT);
    if (name.matches(".*\\.(csv|jsonl?|ndjson)")) {
      return false;
    }
    return name.matches(".*\\.(conllu?|iob2?|bio)") || hasSentences(Texts.read(file, charset()));
  }

  /** Unlike texts, words give nearly all lines the same number of fields. */
  private static boolean hasSentences(String text) {
    List<String> lines = text.strip().lines().limit(SAMPLED_LINES).map(String::strip).toList();
    Map<Integer, Long> widths =
        lines.stream()
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .collect(Collectors.groupingBy(l -> l.split("\\s+", -1).length, Collectors.counting()));
    long total = widths.values().stream().mapToLong(count -> count).sum();
    return lines.contains("") && widths.values().stream().anyMatch(count -> count > 0.8 * total);
  }

  List<TaggedSentence> readSentences(Path file) {
    if (conllColumns == null) {
      return Conll.read(file, charset());
    }
    if (!conllColumns.matches("[1-9]\\d{0,3},[1-9]\\d{0,3}")) {
      throw new CortadoException("--conll-columns takes two numbers from 1, such as 2,3");
    }
    String[] numbers = conllColumns.split(",", -1);
    return Conll.read(file, charset(), Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]));
  }

  List<LabeledText> readTexts(Path file, List<String> skipped) {
    List<String> names = textColumns == null ? null : List.of(textColumns.split(",", -1));
    if (names != null && (names.size() != 2 || names.get(0).equalsIgnoreCase(names.get(1)))) {
      throw new CortadoException("--text-columns takes two names, such as review,stars");
    }
    return LabeledText.read(file, reader(), names, skipped);
  }
}
