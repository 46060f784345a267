package dev.cortado.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.Quantization;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.vision.ImageClassifier;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the tiny models of the module models. The numbers are what the Python libraries give. */
class RunCommandTest {
  private static final Path MODELS = Path.of("../models/src/test/resources");
  private static final String CAT = "the cat sat.";

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(String model, String... args) {
    Stream<String> start = Stream.of("run", MODELS.resolve(model).toString());
    return Main.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(Stream.concat(start, Stream.of(args)).toArray(String[]::new));
  }

  private List<Config> lines() throws IOException {
    List<Config> lines = new ArrayList<>();
    for (String line : out.toString().lines().toList()) {
      lines.add(Config.of("output", JSON.std.mapFrom(line)));
    }
    return lines;
  }

  @ParameterizedTest
  @CsvSource({"old-layout, -0.1034795, -0.1123657", "plain, -0.6039536, -0.3044248"})
  void embedsEachInputInOrder(String model, double first, double second) throws IOException {
    assertThat(run("encoders/" + model, "--json", CAT, "")).isZero();
    assertThat(lines()).extracting(line -> line.string("input")).containsExactly(CAT, "");
    assertThat(lines().get(0).numbers("embedding")[0]).isCloseTo(first, within(1e-5));
    assertThat(lines().get(1).numbers("embedding")[0]).isCloseTo(second, within(1e-5));
  }

  @Test
  void takesAPromptByItsName() {
    assertThat(run("encoders/new-layout", "--prompt", "document", CAT)).isZero();
    assertThat(out.toString()).startsWith("[-0.0334").hasLineCount(1);
  }

  @Test
  void classifiesTheLinesOfAFileAsItWasSaved(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("in.txt"), "\uFEFF" + CAT + "\r\n\r\ndog\r\n\r\n");
    assertThat(run("encoders/bert", "--inputs", file.toString())).isZero();
    assertThat(out.toString().lines())
        .hasSize(3)
        .startsWith("bad\t0.4413\t" + CAT, "bad\t0.4455\t");
  }

  @Test
  void classifiesPairs() throws IOException {
    assertThat(run("encoders/bert", "--json", "--query", CAT, "a cat")).isZero();
    assertThat(lines().getFirst().string("label")).isEqualTo("bad");
    assertThat(lines().getFirst().number("score", 0)).isCloseTo(0.4423397, within(1e-5));
  }

  @Test
  void scoresPassages() throws IOException {
    assertThat(run("encoders/reranker", "--json", "--query", "the cat", CAT)).isZero();
    assertThat(lines().getFirst().number("score", 0)).isCloseTo(0.5467166, within(1e-5));
  }

  @Test
  void findsEntities() throws IOException {
    assertThat(run("encoders/bert-tokens", "--json", "the cat sat on a mat, x y.")).isZero();
    Config entity = lines().getFirst().objects("entities").getFirst();
    assertThat(entity.string("label")).isEqualTo("LOC");
    assertThat(entity.integer("end")).isEqualTo(26);
    assertThat(entity.number("score", 0)).isCloseTo(0.5067867, within(1e-5));
  }

  @Test
  void quantizesAfterLoading() throws IOException {
    TextGenerator generator = TextGenerator.load(ModelFiles.of(MODELS.resolve("decoders/llama")));
    String exact = generator.withMaxTokens(20).generate("a b").text();
    Quantization.int4().apply(generator.network());
    assertThat(run("decoders/llama", "--json", "--quantize", "int4", "--max-tokens", "20", "a b"))
        .isZero();
    assertThat(lines().getFirst().string("text"))
        .isEqualTo(generator.withMaxTokens(20).generate("a b").text())
        .isNotEqualTo(exact);
  }

  @Test
  void generatesGreedily() throws IOException {
    TextGenerator generator = TextGenerator.load(ModelFiles.of(MODELS.resolve("decoders/gpt2")));
    String text = generator.withMaxTokens(5).generate("a b").text();
    assertThat(run("decoders/gpt2", "--json", "--max-tokens", "5", "a b")).isZero();
    assertThat(lines().getFirst().string("text")).isEqualTo(text).isNotEmpty();
    out.getBuffer().setLength(0);
    assertThat(run("decoders/gpt2", "--max-tokens", "5", "a b")).isZero();
    assertThat(out.toString()).isEqualToNormalizingNewlines("a b" + text + "\n");
  }

  @Test
  void goesOnAfterAnImageThatCannotBeRead() throws IOException {
    Path image = MODELS.resolve("vision/files/gray.png");
    Prediction best =
        ImageClassifier.load(ModelFiles.of(MODELS.resolve("vision/vit"))).classify(image);
    assertThat(run("vision/vit", "--json", "absent.png", image.toString())).isOne();
    assertThat(err.toString()).contains("absent.png").hasLineCount(1);
    assertThat(lines().get(0).string("error")).contains("no such file");
    assertThat(lines().get(1).string("label")).isEqualTo(best.label());
  }

  @Test
  void anInputStaysTextOnOneLine() throws IOException {
    String input = "a\n\"b\"\u001b[2J\u2028\u009b\\";
    assertThat(run("encoders/bert", "--json", input)).isZero();
    assertThat(lines().getFirst().string("input")).isEqualTo(input);
    assertThat(run("encoders/bert", input)).isZero();
    assertThat(out.toString()).hasLineCount(2).doesNotContain("\u001b", "\u2028", "\u009b");
  }

  @Test
  void cutsALongTextOnlyWhenAsked() {
    String text = "cat ".repeat(100);
    assertThat(run("encoders/bert", CAT, text)).isOne();
    assertThat(err.toString()).contains("index 1", "pass --truncate").hasLineCount(1);
    assertThat(out.toString()).isEmpty();
    assertThat(run("encoders/bert", "--truncate", CAT, text)).isZero();
    assertThat(out.toString()).hasLineCount(2);
  }

  @Test
  void refusesAnotherHeadByName(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("config.json"), "{\"architectures\": [\"BertForQuestionAnswering\"]}");
    assertThat(run(folder.toString(), CAT)).isOne();
    assertThat(err.toString()).contains("BertForQuestionAnswering", "GPT-2").hasLineCount(1);
  }

  @ParameterizedTest
  @CsvSource({
    "encoders/bert, --json, 2, --inputs FILE",
    "encoders/bert, --temperature 1 a, 2, 'a text classifier, which takes no --temperature'",
    "encoders/reranker, a, 2, give --query",
    "encoders/absent, a, 1, absent",
    "encoders/bert, --dtype int32 a, 1, a float type",
    "encoders/bert, --quantize int3 a, 2, int8 or int4",
    "decoders/gpt2, --top-p 2 a, 1, withTopP"
  })
  void aMistakeGetsOneLine(String model, String args, int status, String cause) {
    assertThat(run(model, args.split(" ", -1))).isEqualTo(status);
    assertThat(err.toString()).startsWith("cortado: ").contains(cause).hasLineCount(1);
    assertThat(out.toString()).isEmpty();
  }
}
