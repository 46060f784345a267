package dev.cortado.io.internal.table;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.nn.metrics.EntityF1;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits a CoNLL file into sentences. The lines that cannot be comments decide the layout, and the
 * layout then decides which of the lines that start with # are words.
 */
public final class ConllDecoder {
  /** The columns of the word and of the label, counted from 0. */
  public record Columns(int word, int label) {}

  private record Line(int number, String text) {
    boolean mayBeComment() {
      return text.stripLeading().startsWith("#");
    }
  }

  private static final Pattern BLANK = Pattern.compile("\\p{IsWhite_Space}*");
  private static final Pattern DOCUMENT =
      Pattern.compile("\\s*(-DOCSTART-(\\s|$)|#(begin|end) doc)");
  private static final Pattern METADATA = Pattern.compile("\\s*# +\\S+ += ");
  private static final Pattern HEADER =
      Pattern.compile("(?i)\\s*(word|token|text|form)s?\\s.*\\b(ner|(ner_)?(label|tag)s?)\\s*");
  private static final Pattern QUOTED = Pattern.compile("^\"(.*)\"$");
  private static final Pattern NO_WORD_NUMBER = Pattern.compile("\\d+[-.]\\d+");
  private static final int CONLL_U_WIDTH = 10;
  private static final Columns CONLL_U = new Columns(1, 3);

  private final List<List<Line>> blocks;
  private final List<Line> certain;
  private final boolean byTabs;
  private final boolean quoted;
  private final int width;

  private ConllDecoder(String text) throws IOException {
    blocks = blocks(text);
    List<Line> all = blocks.stream().flatMap(List::stream).toList();
    certain = all.stream().filter(line -> !line.mayBeComment()).toList();
    if (certain.isEmpty()) {
      throw new IOException("it has no words; expected a word and its label on each line");
    }
    // Spaces count as separators too, unless words with spaces make the columns uneven.
    byTabs =
        certain.stream().map(line -> split(line, false).size()).distinct().count() > 1
            && 2 * certain.stream().filter(line -> line.text.strip().contains("\t")).count()
                > certain.size();
    quoted = certain.stream().allMatch(line -> QUOTED.matcher(line.text.strip()).matches());
    width =
        certain.stream()
            .collect(
                Collectors.groupingBy(
                    line -> split(line, byTabs).size(), TreeMap::new, Collectors.counting()))
            .descendingMap()
            .entrySet()
            .stream()
            .max(Map.Entry.comparingByValue())
            .orElseThrow()
            .getKey();
    if (width < 2) {
      throw new IOException(
          "its lines have one column; expected a word and its label, with a tab or space between");
    }
  }

  /** Returns the sentences, each made from its words and its labels. */
  public static <S> List<S> decode(
      String text, @Nullable Columns given, BiFunction<List<String>, List<String>, S> sentence)
      throws IOException {
    return new ConllDecoder(text).sentences(given, sentence);
  }

  private <S> List<S> sentences(
      @Nullable Columns given, BiFunction<List<String>, List<String>, S> sentence)
      throws IOException {
    for (Line line : certain) {
      checkWidth(line);
    }
    boolean numbered = isNumbered();
    Columns columns = given == null ? chooseColumns(numbered) : given;
    int needed = Math.max(columns.word, columns.label) + 1;
    if (needed > width) {
      throw new IOException("it has " + width + " columns, and so no column " + needed);
    }
    Set<String> known = knownLabels(columns.label);
    List<S> sentences = new ArrayList<>();
    for (List<Line> block : blocks) {
      List<String> words = new ArrayList<>();
      List<String> labels = new ArrayList<>();
      for (Line line : block) {
        List<String> cells = cells(line);
        boolean skipped =
            numbered
                ? line.mayBeComment() || isNoWord(cells)
                : line.mayBeComment() && isComment(line, words.isEmpty(), columns.label, known);
        if (!skipped) {
          checkWidth(line);
          words.add(cells.get(columns.word));
          labels.add(cells.get(columns.label));
        }
      }
      if (!words.isEmpty()) {
        sentences.add(sentence.apply(words, labels));
      }
    }
    return List.copyOf(sentences);
  }

  /** The runs of lines between blank lines and the marks of documents. */
  private static List<List<Line>> blocks(String text) {
    List<List<Line>> blocks = new ArrayList<>(List.of(new ArrayList<>()));
    int number = 0;
    boolean first = true;
    for (String line : (Iterable<String>) text.lines()::iterator) {
      number++;
      if (BLANK.matcher(line).matches() || DOCUMENT.matcher(line).lookingAt()) {
        blocks.add(new ArrayList<>());
      } else {
        if (!(first && HEADER.matcher(line).matches())) {
          blocks.getLast().add(new Line(number, line));
        }
        first = false;
      }
    }
    return blocks;
  }

  private static List<String> split(Line line, boolean byTabs) {
    List<String> cells = new ArrayList<>();
    var parts = new StringTokenizer(line.text, byTabs ? "\t" : " \t");
    while (parts.hasMoreTokens()) {
      String cell = parts.nextToken().trim();
      if (!cell.isEmpty()) {
        cells.add(cell);
      }
    }
    return cells;
  }

  private List<String> cells(Line line) {
    List<String> cells = split(line, byTabs);
    int tab = line.text.indexOf('\t');
    // Some tokenizers emit white space as a word.
    if (byTabs && cells.size() == width - 1 && tab >= 0 && line.text.substring(0, tab).isBlank()) {
      cells.addFirst("");
    }
    if (quoted) {
      cells.replaceAll(cell -> QUOTED.matcher(cell).replaceFirst("$1").replace("\"\"", "\""));
    }
    return cells;
  }

  private void checkWidth(Line line) throws IOException {
    int size = cells(line).size();
    if (size != width) {
      throw new IOException(
          "line %d, %s, has %d %s where the others have %d"
              .formatted(
                  line.number,
                  FileErrors.quote(line.text.replace('\t', ' ')),
                  size,
                  size == 1 ? "column" : "columns",
                  width));
    }
  }

  private static boolean isNoWord(List<String> cells) {
    return NO_WORD_NUMBER.matcher(cells.getFirst()).matches();
  }

  private boolean isNumbered() {
    return width > 2
        && certain.stream()
            .map(this::cells)
            .allMatch(cells -> isNoWord(cells) || cells.getFirst().matches("\\d+"));
  }

  private Columns chooseColumns(boolean numbered) throws IOException {
    int word = numbered ? 1 : 0;
    List<Integer> tagged =
        IntStream.range(word + 1, width).filter(this::holdsEntityTags).boxed().toList();
    if (tagged.isEmpty() && holdsEntityTags(0)) {
      throw new AmbiguityException(
          "its first column holds entity tags, not words", TextSetting.CONLL_COLUMNS);
    }
    if (!numbered || width == 3 || tagged.size() == 1) {
      return new Columns(word, tagged.isEmpty() ? width - 1 : tagged.getLast());
    }
    if (tagged.isEmpty() && width == CONLL_U_WIDTH) {
      return CONLL_U;
    }
    throw new AmbiguityException(
        "its words are in column 2, and several of its " + width + " columns may be the labels",
        TextSetting.CONLL_COLUMNS);
  }

  /** A few mistyped tags must not make another column the label. */
  private boolean holdsEntityTags(int column) {
    Predicate<Line> tagged = line -> EntityF1.isTag(cells(line).get(column));
    return 2 * certain.stream().filter(tagged).count() > certain.size();
  }

  /** The labels of the lines that are surely words, which those after a first word are. */
  private Set<String> knownLabels(int column) {
    Set<String> labels = new HashSet<>();
    for (List<Line> block : blocks) {
      block.stream()
          .dropWhile(Line::mayBeComment)
          .map(this::cells)
          .filter(cells -> cells.size() == width)
          .forEach(cells -> labels.add(cells.get(column)));
    }
    return labels;
  }

  private boolean isComment(Line line, boolean beforeWords, int column, Set<String> known) {
    List<String> cells = cells(line);
    boolean spaced = line.text.stripLeading().startsWith("# ");
    if (METADATA.matcher(line.text).lookingAt()) {
      return true;
    }
    if (cells.size() != width) {
      // Within a sentence this is more likely a word that has lost its label, which is an error.
      return beforeWords;
    }
    String label = cells.get(column);
    return beforeWords && spaced && !known.contains(label) && !EntityF1.isTag(label);
  }
}
