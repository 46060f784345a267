package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.io.DataFolder;
import dev.cortado.io.Messages;
import dev.cortado.io.Texts;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A speech corpus in CMU Sphinx's layout, such as AN4. Each line of {@code etc/NAME_train.fileids}
 * names a recording under {@code wav/}, and the same line of {@code etc/NAME_train.transcription}
 * reads {@code WORDS (id)}. The test set is listed likewise. A recording's folder is its speaker.
 */
final class SphinxCorpus {
  private static final String TRAINING_LIST = "_train.fileids";
  private static final Pattern TRANSCRIPTION = Pattern.compile("(.*)\\(([^()]+)\\)");
  // Sentence markers, silences, noises and pronunciation variant numbers.
  private static final Pattern MARKUP =
      Pattern.compile("(?i)</?s>|<sil>|\\+\\+\\S+\\+\\+|(?<=\\S)\\(\\d+\\)");

  private record Line(int number, String text) {}

  private SphinxCorpus() {}

  /** Returns whether the folder has this layout. */
  static boolean isIn(Path folder) {
    return !names(folder).isEmpty();
  }

  /** Lists the corpus's predefined training and test sets. */
  static Corpus list(Path folder, Charset charset) {
    List<String> names = names(folder);
    if (names.size() != 1) {
      throw new CortadoException(
          "%s must hold one NAME%s, but has the names %s"
              .formatted(folder.resolve("etc"), TRAINING_LIST, names));
    }
    List<Sample> training = readSubset(folder, names.getFirst() + "_train", charset);
    List<Sample> test = readSubset(folder, names.getFirst() + "_test", charset);
    Set<Object> seen = new HashSet<>();
    training.forEach(sample -> seen.add(sample.identity()));
    for (Sample sample : test) {
      if (seen.contains(sample.identity())) {
        throw new CortadoException(sample.name() + " is listed for both training and testing");
      }
    }
    List<String> leftOut = new ArrayList<>();
    if (Files.isDirectory(folder.resolve("wav"))) {
      List<Path> listed =
          Stream.concat(training.stream(), test.stream()).flatMap(s -> s.file().stream()).toList();
      String reason = "is in neither the training nor the test list";
      leftOut.addAll(DataFolder.list(folder.resolve("wav")).unused(listed, _ -> reason));
    }
    return Corpus.of(training, List.of(), test, leftOut);
  }

  private static List<String> names(Path folder) {
    Path etc = folder.resolve("etc");
    List<String> names = new ArrayList<>();
    if (Files.isDirectory(etc)) {
      try (DirectoryStream<Path> lists = Files.newDirectoryStream(etc, "[!.]*" + TRAINING_LIST)) {
        lists.forEach(
            list -> names.add(etc.relativize(list).toString().replace(TRAINING_LIST, "")));
      } catch (IOException e) {
        throw Messages.cannot("read", etc, e);
      }
    }
    return names;
  }

  private static List<Sample> readSubset(Path folder, String name, Charset charset) {
    Path idFile = folder.resolve("etc", name + ".fileids");
    Path textFile = folder.resolve("etc", name + ".transcription");
    List<Line> ids = nonBlankLines(idFile, charset);
    List<Line> texts = nonBlankLines(textFile, charset);
    if (ids.isEmpty()) {
      throw new CortadoException(idFile + " lists no recording");
    }
    if (ids.size() != texts.size()) {
      throw new CortadoException(
          "%s has %s lines but %s has %s; they must match line by line"
              .formatted(idFile, ids.size(), textFile, texts.size()));
    }
    List<Sample> entries = new ArrayList<>();
    for (int i = 0; i < ids.size(); i++) {
      String id = ids.get(i).text.replace('\\', '/');
      try {
        Path recording = recording(folder.resolve("wav"), id);
        String speaker = id.substring(0, Math.max(0, id.lastIndexOf('/')));
        entries.add(Sample.of(recording, words(textFile, texts.get(i), id)).withSpeaker(speaker));
      } catch (InvalidPathException e) {
        throw new CortadoException(
            "%s, line %s: %s".formatted(idFile, ids.get(i).number, e.getMessage()), e);
      }
    }
    return entries;
  }

  /** The lists give no extension. A file that is missing is reported when it is read. */
  private static Path recording(Path folder, String id) {
    return Corpus.AUDIO.stream()
        .map(extension -> folder.resolve(id + "." + extension))
        .filter(Files::exists)
        .findFirst()
        .orElse(folder.resolve(id + ".wav"));
  }

  private static String words(Path file, Line line, String id) {
    String expected = Texts.normalize(id);
    Matcher parts = TRANSCRIPTION.matcher(Texts.normalize(line.text));
    if (!parts.matches() || !("/" + expected).endsWith("/" + parts.group(2).strip())) {
      throw new CortadoException(
          "%s, line %s: expected \"WORDS (%s)\" but found \"%s\""
              .formatted(
                  file, line.number, expected.substring(expected.lastIndexOf('/') + 1), line.text));
    }
    return Texts.normalize(MARKUP.matcher(parts.group(1)).replaceAll(" "));
  }

  private static List<Line> nonBlankLines(Path file, Charset charset) {
    List<String> lines = Texts.read(file, charset).lines().toList();
    return IntStream.range(0, lines.size())
        .mapToObj(i -> new Line(i + 1, lines.get(i).strip()))
        .filter(line -> !Texts.normalize(line.text).isEmpty())
        .toList();
  }
}
