package dev.cortado.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import dev.cortado.examples.rendering.GrayImage;
import dev.cortado.examples.rendering.LineRenderer;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.LineRecognizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OcrTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"off", "float16", "bfloat16"})
  void theSeedFixesTheModel(String amp) throws IOException {
    byte[] first = trainBriefly(amp, 5);
    assertThat(trainBriefly(amp, 5)).isEqualTo(first);
    if (amp.equals("off")) {
      assertThat(trainBriefly(amp, 6)).isNotEqualTo(first);
    }
  }

  @Test
  void learnsSavesAndReadsANewLine() throws IOException {
    Path data = Files.createDirectory(folder.resolve("data"));
    Path out = folder.resolve("out");
    LineRenderer renderer = new LineRenderer(1);
    for (int i = 0; i < 42; i++) {
      Files.write(data.resolve(i + ".png"), renderer.render(i % 3 == 0 ? "XO" : "OX").toPng());
      Files.writeString(data.resolve(i + ".gt.txt"), i % 3 == 0 ? "𝔛<" : "<𝔛");
    }
    Files.write(data.resolve("cut.png"), renderer.render("I").toPng());
    Files.writeString(data.resolve("cut.txt"), "far more letters than fit");

    Outcome training = Outcome.of("ocr", "--data", data, "--out", out);
    training.assertTrained();
    assertThat(training.stdout().getLast()).matches("test CER [0-9.]+% WER [0-9.]+%");
    assertThat(training.stderr().getFirst()).contains("left out", "cut.png is too short");
    assertThat(training.stderr()).hasSize(1 + 30);
    assertThat(out.resolve("report.html")).content().contains("cut.png", "&lt;𝔛");
    assertThat(ArrayFiles.metadata(out.resolve("model.safetensors")))
        .containsAllEntriesOf(Map.of("alphabet", "<𝔛", "height", "32", "convolutions", "1"));

    Path line = Files.write(folder.resolve("new.png"), doubled(renderer.render("XO")).toPng());
    assertThat(Outcome.of("ocr", "--model", out, line).stdout()).containsExactly(line + "\t𝔛<");

    Path text = data.resolve("cut.txt");
    Outcome batch = Outcome.of("ocr", "--model", out, text, line);
    assertThat(batch.status()).isOne();
    assertThat(batch.stdout()).containsExactly(line + "\t𝔛<");
    assertThat(batch.stderr().getFirst()).startsWith("error: ").contains(text.toString());

    Path model = out.resolve("model.safetensors");
    Map<String, String> metadata = new HashMap<>(ArrayFiles.metadata(model));
    metadata.put("alphabet", "ba");
    ArrayFiles.write(model, ArrayFiles.read(model), metadata);
    assertThat(Outcome.of("ocr", "--model", out, line).stdout()).containsExactly(line + "\tab");
  }

  @Test
  void fineTunesAndScoresOnTheUsersOwnSets() throws IOException {
    trainBriefly("off", 1);
    String before = ArrayFiles.metadata(folder.resolve("model.safetensors")).get("alphabet");
    Path out = folder.resolve("tuned");
    Path data = writeLines("new", 3);
    Path test = writeLines("unseen", 2);
    Outcome.of("ocr", "--from", folder, "--data", data, "--out", folder).assertRefused("--out");
    Outcome tuning =
        Outcome.of(
            "ocr",
            "--from",
            folder,
            "--data",
            data,
            "--validation",
            writeLines("check", 1),
            "--test",
            test,
            "--epochs",
            1,
            "--out",
            out);
    tuning.assertTrained();
    assertThat(tuning.stdout())
        .contains("6 samples, of which 16.7% held out for validation and 33.3% for testing")
        .anyMatch(line -> line.startsWith("new characters: \"Ö\"; known ones that the"));
    assertThat(ArrayFiles.metadata(out.resolve("model.safetensors")))
        .containsEntry("alphabet", before + "Ö");

    List<String> figures =
        tuning.stdout().subList(tuning.stdout().size() - 2, tuning.stdout().size());
    assertThat(figures.getFirst()).startsWith("greedy CER ");
    assertThat(Outcome.of("ocr", "--model", out, "--test", test).stdout())
        .containsSequence(figures);
    Files.writeString(test.resolve("0.png"), "no picture");
    Outcome partly = Outcome.of("ocr", "--model", out, "--test", test);
    assertThat(partly.status()).isOne();
    assertThat(partly.stderr().getFirst()).contains("0.png");
    assertThat(partly.stdout()).startsWith("1 test samples");
    Outcome.of("ocr", "--data", data, "--test", test, "--out", out).assertRefused("0.png");
  }

  @Test
  void anEarlierModelsDecodingMovesWithIt() throws IOException {
    trainBriefly("off", 1);
    LineRecognizer.load(ModelFiles.of(folder))
        .withDecoding(Decoding.greedy().withWordList(List.of("AB")))
        .save(folder);
    trainBriefly("off", 2);
    assertThat(LineRecognizer.load(ModelFiles.of(folder)).decoding().isGreedy()).isTrue();
    ModelFiles earlier = ModelFiles.of(folder.resolve("previous-1"));
    assertThat(LineRecognizer.load(earlier).decoding().wordList()).containsExactly("AB");
  }

  @Test
  void stopsEarlyKeepsTheBestWeightsAndLogs() {
    Outcome outcome =
        Outcome.of("ocr", "--lines", 4, "--patience", 1, "--tensorboard", "--out", folder);
    outcome.assertTrained();
    assertThat(outcome.stderr())
        .hasSizeLessThan(10)
        .last()
        .asString()
        .startsWith("keeping the weights");
    Path checkpoint = folder.resolve("checkpoint.safetensors");
    assertThat(ArrayFiles.read(folder.resolve("model.safetensors")).get("head.bias").toFloatArray())
        .isEqualTo(
            CheckpointFiles.read(checkpoint, "early_stopping").get("head.bias").toFloatArray());
    assertThat(folder.resolve("tensorboard")).isDirectoryContaining("glob:**tfevents*");
    Outcome.of("ocr", "--lines", 4, "--resume", "--out", folder)
        .assertRefused("--patience was '1'");
  }

  @Test
  void namesAnUnreadableImage() throws IOException {
    Files.writeString(folder.resolve("broken.png"), "no picture");
    Files.writeString(folder.resolve("broken.txt"), "text");
    Outcome.of("ocr", "--data", folder, "--out", folder).assertRefused("broken.png");
  }

  @Test
  void triesTheOutputFolderBeforeTraining() throws IOException {
    Path file = Files.createFile(folder.resolve("file"));
    Outcome.of("ocr", "--lines", 4, "--out", file).assertRefused("cannot write to " + file);
    Files.createDirectory(folder.resolve("report.html"));
    Outcome.of("ocr", "--lines", 4, "--out", folder).assertRefused("cannot replace", "report.html");
  }

  @Test
  void refusesAModelThatDoesNotFit() throws IOException {
    trainBriefly("off", 1);
    Path model = folder.resolve("model.safetensors");
    Path line = folder.resolve("sample.png");
    assertThat(Outcome.of("ocr", "--model", model, line).status()).isZero();
    Outcome.of("speech", "--model", folder, line).assertRefused("example \"ocr\"");
    Outcome.of("ocr", "--model", folder, "missing.png").assertRefused("missing.png");

    Map<String, String> metadata = new HashMap<>(ArrayFiles.metadata(model));
    metadata.put("alphabet", "A");
    ArrayFiles.write(model, ArrayFiles.read(model), metadata);
    Outcome.of("ocr", "--model", folder, line).assertRefused("does not fit", "head.weight");
    metadata.put("stack", "5");
    ArrayFiles.write(model, ArrayFiles.read(model), metadata);
    Outcome.of("ocr", "--model", folder, line).assertRefused("stack \"5\"");
  }

  private Path writeLines(String name, int count) throws IOException {
    Path lines = Files.createDirectory(folder.resolve(name));
    for (int i = 0; i < count; i++) {
      Files.write(
          lines.resolve(i + ".png"), new LineRenderer(name.hashCode() + i).render("AO").toPng());
      Files.writeString(lines.resolve(i + ".txt"), "AÖ");
    }
    return lines;
  }

  private static GrayImage doubled(GrayImage image) {
    NDArray pixels = image.toArray();
    for (int axis = 0; axis < 2; axis++) {
      pixels =
          pixels.take(
              axis,
              NDArray.of(LongStream.range(0, 2 * pixels.size(axis)).map(i -> i / 2).toArray()));
    }
    return GrayImage.of(pixels);
  }

  private byte[] trainBriefly(String amp, int seed) throws IOException {
    Outcome.of("ocr", "--lines", 20, "--epochs", 1, "--amp", amp, "--seed", seed, "--out", folder)
        .assertTrained();
    return Files.readAllBytes(folder.resolve("model.safetensors"));
  }
}
