package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The models that the first release's examples saved. They are too large to store, so these have
 * their names, shapes and metadata with seeded weights. The texts are what that release's {@code
 * ocr --model} and {@code speech --model} print for the files that {@link #main} writes.
 */
class FirstReleaseModelsTest {
  private static final String ALPHABET = "abcdefghxyz𝔛";

  @TempDir Path folder;

  public static void main(String[] args) throws IOException {
    Path root = Path.of(args[0]);
    for (String kind : List.of("linear", "convolutional", "bidirectional", "streaming")) {
      write(Files.createDirectories(root.resolve(kind)), kind);
    }
    writeLine(root);
    writeSound(root);
  }

  @ParameterizedTest
  @CsvSource({"linear, yghyhghghghdh𝔛dhghghydhdhfhf", "convolutional, gagaxgagagcf"})
  void aLineModelGivesItsText(String kind, String text) throws IOException {
    LineRecognizer recognizer = LineRecognizer.load(write(folder, kind));
    assertThat(recognizer.read(writeLine(folder)).text()).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource({"bidirectional, gzgzgz", "streaming, fabf𝔛b𝔛a"})
  void aSpeechModelGivesItsTextAlsoOnceSavedAgain(String kind, String text) {
    SpeechRecognizer recognizer = SpeechRecognizer.load(write(folder, kind));
    Path sound = writeSound(folder);
    assertThat(recognizer.transcribe(sound).text()).isEqualTo(text);
    assertThat(recognizer.isStreaming()).isEqualTo(kind.equals("streaming"));

    recognizer.save(folder);
    SpeechRecognizer again = SpeechRecognizer.load(ModelFiles.of(folder));
    assertThat(again.transcribe(sound).words()).isEqualTo(recognizer.transcribe(sound).words());
  }

  @Test
  void theWrongKindSaysWhichItIs() throws IOException {
    ModelFiles lines = write(folder, "linear");
    assertThatThrownBy(() -> SpeechRecognizer.load(lines))
        .hasMessageContainingAll("holds a line recognizer", "load it with LineRecognizer");
    Path file = folder.resolve("model.safetensors");
    ArrayFiles.write(file, Map.of("x", NDArray.ones(1)), Map.of("example", "speech"));
    assertThatThrownBy(() -> LineRecognizer.load(lines))
        .hasMessageContainingAll("holds a speech recognizer", "load it with SpeechRecognizer");
    ArrayFiles.write(file, Map.of("x", NDArray.ones(1)), Map.of("example", "images"));
    assertThatThrownBy(() -> LineRecognizer.loadFile(file, Device.cpu()))
        .hasMessageContaining("example \"images\"");
    assertThatThrownBy(
            () -> LineRecognizer.load(ModelFiles.of(Path.of("src/test/resources/vision/vit"))))
        .hasMessageContainingAll("vit", "not a line recognizer");
    Files.delete(file);
    assertThatThrownBy(() -> LineRecognizer.load(lines))
        .hasMessageContaining("has no model.safetensors");
  }

  @ParameterizedTest
  @CsvSource({
    "height, 0, height \"0\"",
    "height, 48, does not fit",
    "stack, four, stack \"four\"",
    "network, newer, update Cortado",
    "tokens, [1], JSON list of strings"
  })
  void metadataThatDoesNotFitIsNamed(String key, String value, String message) {
    ModelFiles files = write(folder, "linear");
    Path file = files.get("model.safetensors");
    Map<String, String> metadata = new HashMap<>(ArrayFiles.metadata(file));
    metadata.put(key, value);
    ArrayFiles.write(file, ArrayFiles.read(file), metadata);
    assertThatThrownBy(() -> LineRecognizer.load(files))
        .hasMessageContainingAll(file.toString(), message);
  }

  private static ModelFiles write(Path folder, String kind) {
    Map<String, String> metadata = new HashMap<>(Map.of("alphabet", ALPHABET));
    SeededArrays arrays = new SeededArrays();
    if (kind.equals("linear")) {
      arrays.add("strokes.weight", 0, 0.2, 128, 128).add("strokes.bias", 0, 0.2, 128);
      arrays.addLstm(128, 128, 1, List.of("", "_reverse"));
    } else if (kind.equals("convolutional")) {
      arrays.addBlock("strokes.first", 1, 16).addBlock("strokes.second", 16, 32);
      arrays.addLstm(256, 128, 1, List.of("", "_reverse"));
    } else if (kind.equals("bidirectional")) {
      arrays.addLstm(120, 128, 3, List.of("", "_reverse"));
    } else {
      arrays.add("band_mean", -3, 1, 40).add("band_deviation", 2, 1, 40);
      arrays.addLstm(120, 192, 3, List.of(""));
    }
    if (kind.equals("linear") || kind.equals("convolutional")) {
      metadata.putAll(Map.of("example", "ocr", "height", "32", "stack", "4"));
      metadata.put("convolutions", kind.equals("linear") ? "0" : "1");
    } else {
      metadata.putAll(Map.of("example", "speech", "sample_rate", "8000", "bands", "40"));
      metadata.putAll(Map.of("window_ms", "25", "hop_ms", "10", "stack", "3"));
      metadata.put("streaming", kind.equals("streaming") ? "1" : "0");
    }
    ArrayFiles.write(folder.resolve("model.safetensors"), arrays.all, metadata);
    return ModelFiles.of(folder);
  }

  /** Fine random detail, which another resize filter would change. */
  private static Path writeLine(Path folder) throws IOException {
    BufferedImage image = new BufferedImage(331, 75, BufferedImage.TYPE_BYTE_GRAY);
    image.getRaster().setPixels(0, 0, 331, 75, new Random(1).ints(331 * 75, 0, 256).toArray());
    ImageIO.write(image, "png", folder.resolve("line.png").toFile());
    return folder.resolve("line.png");
  }

  /** Changing tones without a pause, at another rate than the model's. */
  private static Path writeSound(Path folder) {
    Random random = new Random(1);
    float[] sound = new float[11_111];
    double hertz = 0;
    double level = 0;
    for (int i = 0; i < sound.length; i++) {
      if (i % 700 == 0) {
        hertz = 200 + 3000 * random.nextDouble();
        level = 0.02 + 0.5 * random.nextDouble();
      }
      double tone = StrictMath.sin(2 * Math.PI * hertz * i / 11_025);
      sound[i] = (float) (level * (tone + 0.1 * random.nextGaussian()));
    }
    Audio.of(sound, 11_025).write(folder.resolve("sound.wav"));
    return folder.resolve("sound.wav");
  }

  private static final class SeededArrays {
    final Map<String, NDArray> all = new LinkedHashMap<>();
    private final Random random = new Random(1);

    SeededArrays add(String name, double center, double range, long... shape) {
      float[] values = new float[(int) Shape.of(shape).size()];
      for (int i = 0; i < values.length; i++) {
        values[i] = (float) (center + range * (2 * random.nextFloat() - 1));
      }
      all.put(name, NDArray.of(values, shape));
      return this;
    }

    SeededArrays addBlock(String name, int inputs, int outputs) {
      add(name + ".0.weight", 0, 0.4, outputs, inputs, 3, 3);
      add(name + ".1.weight", 1, 0.5, outputs).add(name + ".1.bias", -0.5, 0.5, outputs);
      add(name + ".1.running_mean", 0, 0.5, outputs).add(name + ".1.running_var", 1, 0.5, outputs);
      all.put(name + ".1.num_batches_tracked", NDArray.of(new long[] {1}).reshape());
      return this;
    }

    void addLstm(int inputs, int hidden, int layers, List<String> directions) {
      int outputs = hidden * directions.size();
      for (int layer = 0; layer < layers; layer++) {
        for (String direction : directions) {
          String end = "_l" + layer + direction;
          add("lstm.weight_ih" + end, 0, 0.4, 4L * hidden, layer == 0 ? inputs : outputs);
          add("lstm.weight_hh" + end, 0, 0.1, 4L * hidden, hidden);
          add("lstm.bias_ih" + end, -0.5, 0.1, 4L * hidden)
              .add("lstm.bias_hh" + end, 0, 0.1, 4L * hidden);
        }
      }
      add("head.weight", 0, 1, 13, outputs).add("head.bias", 0, 0.1, 13);
    }
  }
}
