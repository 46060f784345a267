package dev.cortado.models.recognition;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.io.Texts;
import dev.cortado.models.internal.config.Config;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** KenLM's scores come from write_decoding.py. */
class NgramModelTest {
  private static final Path FOLDER = Path.of("src/test/resources/decoding");
  private static final String SMALL =
      """
      \\data\\
      ngram 1=4
      ngram 2=2

      \\1-grams:
      -99\t<s>\t-0.5
      -1\t</s>
      -0.5\tcafé\t-0.25
      -2\t<unk>

      \\2-grams:
      -0.125\tcafé </s>
      -0.25\t<s> café

      \\end\\
      """;

  @TempDir Path folder;

  @Test
  void scoresAsKenLmDoes() {
    for (String name : List.of("pruned", "unknown")) {
      assertScores(NgramModel.read(FOLDER.resolve(name + ".arpa")), name);
    }
  }

  @Test
  void estimatesModifiedKneserNeyAndWritesItExactly() {
    List<String> corpus = Texts.read(FOLDER.resolve("corpus.txt")).lines().toList();
    for (int order : new int[] {2, 3, 5}) {
      NgramModel model = NgramModel.estimate(corpus, order);
      assertScores(model, "order" + order);
      Path file = folder.resolve(order == 3 ? "model.arpa.gz" : "model.arpa");
      model.write(file);
      assertThat(NgramModel.read(file).perplexity(corpus)).isEqualTo(model.perplexity(corpus));
    }
  }

  private static void assertScores(NgramModel model, String name) {
    Config expected = Config.read(FOLDER.resolve("kenlm.json")).object(name);
    assertThat(expected.keys()).hasSizeGreaterThan(30);
    for (String sentence : expected.keys()) {
      assertThat(model.score(sentence))
          .as(name + ": " + sentence)
          .isCloseTo(expected.number(sentence, 0), within(1e-4));
    }
  }

  @Test
  void probabilitiesSumToOneEvenWhereDiscountsCannotBeEstimated() {
    for (String text : List.of("a", "a b\na b\na b\na b\na b", "a <unk> b\nb b b b a\n\nc")) {
      for (int order = 1; order <= 6; order++) {
        NgramModel model = NgramModel.estimate(List.of(text), order);
        for (String history : List.of("<s>", "<s> a", "b b b", "x", "a <unk>")) {
          double[] probabilities =
              Stream.concat(model.words().stream(), Stream.of("</s>", "<unk>"))
                  .mapToDouble(word -> Math.pow(10, model.score(List.of(history.split(" ")), word)))
                  .toArray();
          assertThat(Arrays.stream(probabilities).sum()).isCloseTo(1, within(1e-5));
          assertThat(Arrays.stream(probabilities).min().orElseThrow()).isGreaterThan(1e-6);
        }
      }
    }
  }

  @Test
  void ignoresMarkersAndBlankLinesAndSplitsChineseIntoCharacters() {
    NgramModel plain = NgramModel.estimate(List.of("a b", "b 你 好"), 3);
    NgramModel marked = NgramModel.estimate(List.of("\uFEFF<s> a  b </s>\r", "", "b你好"), 3);
    assertThat(marked.score("<s> a 你好 </s>")).isEqualTo(plain.score("a 你 好"));
    assertThat(NgramModel.estimateFromWords(List.of(List.of("你好")), 2).words()).containsOnly("你好");
    assertThatThrownBy(() -> NgramModel.estimate(List.of(" "), 3))
        .hasMessageContaining("without words");
  }

  @Test
  void followsTheDefinitionWhenContextsAreMissing() throws IOException {
    Random random = new Random(1);
    List<String> words = List.of("<s>", "</s>", "<unk>", "a", "b");
    Map<List<String>, double[]> entries = new LinkedHashMap<>();
    StringBuilder header = new StringBuilder("\\data\\\n");
    StringBuilder body = new StringBuilder();
    for (int order = 1; order <= 4; order++) {
      int count = order == 1 ? words.size() : 5 * order * order - 10;
      header.append("ngram " + order + "=" + count + "\n");
      body.append("\\" + order + "-grams:\n");
      for (int added = 0; added < count; ) {
        List<String> gram = random.ints(order, 0, 5).mapToObj(words::get).toList();
        double[] numbers = {-3 * random.nextDouble(), order == 4 ? 0 : random.nextDouble() - 0.8};
        if (entries.putIfAbsent(gram, numbers) == null) {
          body.append(numbers[0] + " " + String.join(" ", gram) + " " + numbers[1] + "\n");
          added++;
        }
      }
    }
    NgramModel read = read((header.toString() + body + "\\end\\").getBytes(UTF_8));
    read.write(folder.resolve("again.arpa"));
    for (NgramModel model : List.of(read, NgramModel.read(folder.resolve("again.arpa")))) {
      for (int i = 0; i < 1000; i++) {
        List<String> gram = random.ints(4, 0, 5).mapToObj(words::get).toList();
        assertThat(model.score(gram.subList(0, 3), gram.getLast()))
            .isCloseTo(backOff(entries, gram), within(1e-5));
      }
    }
  }

  private static double backOff(Map<List<String>, double[]> entries, List<String> gram) {
    double[] own = entries.get(gram);
    double[] context = entries.getOrDefault(gram.subList(0, gram.size() - 1), new double[2]);
    return own != null ? own[0] : context[1] + backOff(entries, gram.subList(1, gram.size()));
  }

  @Test
  void readsTheFileAsToolsAndEditorsSaveIt() throws IOException {
    List<byte[]> files = new ArrayList<>(List.of(SMALL.getBytes(UTF_16), gzip(SMALL)));
    Stream.of(
            "\uFEFF" + SMALL.replace("\n", " \r\n") + "\r\n\u001A",
            SMALL.replace('\n', '\r').strip(),
            "Made by a tool\n" + SMALL.replace("\t", "  ").replace("=", " =  "),
            SMALL.replace("-0.25", "-2.5e-01").replace("-99", "-Inf").replace("-1\t", "-1.\t"),
            SMALL.replace("s>", "S>").replace("<unk>", "<UNK>"),
            SMALL.replace("2=2", "2=2\nngram 3=0").replace("\\end", "\\3-grams:\n\\end"))
        .forEach(text -> files.add(text.getBytes(UTF_8)));
    for (byte[] bytes : files) {
      assertThat(read(bytes).score("café tea café")).isEqualTo(-0.25 - 2.25 - 0.5 - 0.125);
    }
  }

  @Test
  void namesTheLineOfAnError() {
    assertRefused(SMALL.replace("-0.125", "-0,125"), "line 12: the log-probability is '-0,125'");
    assertRefused(SMALL.replace("-0.125", "NaN"), "line 12: the log-probability is 'NaN'");
    assertRefused(SMALL.replace("-0.125", "0.125"), "line 12: the log-probability is 0.125");
    assertRefused(SMALL.replace("<s> café", "<s> tea"), "line 13: the word 'tea' is not among");
    assertRefused(
        SMALL.replace("\n-0.25\t<s> café", "\n\n-1 café </s>"),
        "line 14: it repeats the n-gram of line 12");
    assertRefused(SMALL.replace("2=2", "2=1"), "line 13: there are more 2-grams");
    assertRefused(SMALL.replace("2=2", "2=1999999999"), "line 15: the 2-grams end after 2 of");
    assertRefused(SMALL.replace("\\end\\", ""), "line 15: expected \\end\\, but the file ends");
    assertRefused(SMALL.replace("</s>", "x"), "line 11: the 1-grams end without </s>");
    assertRefused(SMALL + SMALL, "line 16: expected nothing after");
    assertRefused("just some text", "not an ARPA model");
    assertRefused(
        "mmap lm http://kheafield.com/code format version 5\n\0", "KenLM's binary format");
    assertThatThrownBy(() -> read(SMALL.getBytes(ISO_8859_1)))
        .hasMessageContaining("line 8: it is not valid UTF-8");
  }

  private void assertRefused(String text, String message) {
    assertThatThrownBy(() -> read(text.getBytes(UTF_8)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("model.arpa", message);
  }

  @Test
  void aDamagedFileIsRefusedInOneLineOrStillScores() throws IOException {
    String text = Texts.read(FOLDER.resolve("pruned.arpa"));
    byte[][] originals = {SMALL.getBytes(UTF_8), text.getBytes(UTF_8), gzip(text)};
    double intact = read(originals[1]).score("w1 w2");
    Random random = new Random(2);
    int refused = 0;
    int mutations = Integer.getInteger("cortado.mutations", 300);
    for (int i = 0; i < mutations; i++) {
      byte[] bytes = originals[i % 3].clone();
      int place = random.nextInt(bytes.length);
      switch (random.nextInt(4)) {
        case 0 -> bytes = Arrays.copyOf(bytes, place);
        case 1 -> bytes[place] = (byte) random.nextInt();
        case 2 -> bytes[place] = (byte) "\n\t \\-.9e=".charAt(random.nextInt(9));
        default -> System.arraycopy(bytes, 0, bytes, place, Math.min(20, bytes.length - place));
      }
      try {
        double score = read(bytes).score("w1 w2");
        assertThat(score).isEqualTo(i % 3 == 2 ? intact : score).isNotNaN();
      } catch (CortadoException e) {
        assertThat(e.getMessage()).hasLineCount(1).containsPattern("line \\d+|is empty");
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(mutations / 2);
  }

  private NgramModel read(byte[] bytes) throws IOException {
    return NgramModel.read(Files.write(folder.resolve("model.arpa"), bytes));
  }

  private static byte[] gzip(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }
}
