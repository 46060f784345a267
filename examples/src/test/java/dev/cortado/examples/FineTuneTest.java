package dev.cortado.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.models.Lora;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TokenClassifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FineTuneTest {
  private static final Path BASE = Path.of("../models/src/test/resources/encoders/bert");

  @TempDir Path folder;

  private Object[] command(String file, String text, Object... more) throws IOException {
    Path data = Files.writeString(folder.resolve(file), text);
    return Stream.concat(Stream.of("fine-tune", "--model", BASE, "--data", data), Stream.of(more))
        .toArray();
  }

  private Outcome run(String file, String text, Object... more) throws IOException {
    return Outcome.of(
        Stream.concat(Stream.of(command(file, text, more)), Stream.of("--out", folder)).toArray());
  }

  @Test
  void itLearnsATableAndSaysWhatItLeftOut() throws IOException {
    String table =
        "Text\tLabel\n"
            + "the cat\t1\na dog sat\t2.0\n".repeat(20)
            + "x\t\n"
            + "cat ".repeat(30)
            + "\t1\n";
    run("data.txt", table).assertRefused("over 24 tokens", "row 42 of data.txt", "--truncate");

    Outcome outcome =
        run(
            "data.txt",
            table,
            "--truncate",
            "--learning-rate",
            0.02,
            "--batch-size",
            4,
            "--epochs",
            6);

    assertThat(outcome.figure("accuracy")).isEqualTo(100);
    assertThat(String.join("\n", outcome.stderr()))
        .contains("the ends of the texts", "row 41 of data.txt has no label");
    TextClassifier saved = TextClassifier.load(ModelFiles.of(folder.resolve("model")));
    assertThat(saved.classify("a dog sat").label()).isEqualTo("2");
  }

  @Test
  void loraResumesBitForBitUnderAmpAndSavesItsAdapter() throws IOException {
    Path validation = Files.writeString(folder.resolve("dev.txt"), "cat B-PET\nx B-NEW\n");
    String sentences = "the O\ncat B-PET\n\ndogs B-PET\nsat O\n\n".repeat(4);
    Object[] command =
        command("train.txt", sentences, "--validation", validation, "--lora", "--amp", "float16");

    ResumeTest.assertResumes(folder, command);

    assertThat(folder.resolve("report.html")).content().contains("B-NEW, which is only in");
    TokenClassifier merged = TokenClassifier.load(ModelFiles.of(folder.resolve("model")));
    TokenClassifier adapted = TokenClassifier.withNewHead(ModelFiles.of(BASE), merged.labels());
    Lora.load(adapted.network(), ModelFiles.of(folder.resolve("adapter"))).merge();
    List<String> words = List.of("the", "cat");
    assertThat(adapted.tag(words)).isEqualTo(merged.tag(words));
  }

  @Test
  void badDataGetsOneLine() throws IOException {
    run("a.conll", "a O\nb 0\n\nc B-X\n\nd O\n").assertRefused("the word 'b' has the label '0'");
    run("a.conll", "1 a B-X O\n2 b O O\n").assertRefused("--conll-columns");
    run("a.conll", "a O\nb B-X\n").assertRefused("one sample");
    run("a.csv", "text,label\na,x\nb,x\n").assertRefused("only the label x");
    run("a.csv", "body,label\na,x\nb,y\n").assertRefused("[body, label]", "--text-columns");
  }
}
