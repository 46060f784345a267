package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.Checkpoint;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Transcript.Word;
import dev.cortado.nn.Initializer;
import dev.cortado.nn.data.Padded;
import dev.cortado.ops.Rng;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.imageio.ImageIO;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineRecognizerTest {
  private final LineRecognizer reader = BarCode.reader();

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 10})
  void wordsHaveTheColumnsOfTheOriginalImage(int zoom) {
    NDArray image = BarCode.draw("bad cafe", zoom);
    for (Transcript transcript : List.of(reader.read(image), reader.align(image, "bad cafe"))) {
      assertThat(transcript.words()).extracting(Word::text).containsExactly("bad", "cafe");
      assertThat(transcript.words().stream().flatMap(w -> List.of(w.start(), w.end()).stream()))
          .containsExactly(6.0 * zoom, 22.0 * zoom, 30.0 * zoom, 52.0 * zoom);
    }
  }

  @Test
  void aWordsEdgesMoveFromItsFramesToItsInk() {
    Transcript frames =
        Transcript.of(List.of(new Word("bad", 9, 19, 1), new Word("cafe", 33, 55, 1)));
    assertThat(WordEdges.fit(frames, BarCode.draw("bad cafe", 1), 60).words())
        .containsExactly(new Word("bad", 6, 22, 1), new Word("cafe", 30, 52, 1));
  }

  @Test
  void blankPaperGivesNoTextButFaintInkIsRead() {
    Rng.seed(1);
    NDArray noise = Rng.normal(24, 900).mul(0.02);
    NDArray shading = NDArray.arange(900).to(DType.FLOAT32).div(3000).add(NDArray.zeros(24, 1));
    for (NDArray paper :
        List.of(NDArray.ones(1, 1), NDArray.zeros(24, 900), shading, noise.add(shading))) {
      assertThat(reader.read(paper).text()).isEmpty();
    }
    assertThat(reader.read(noise.mul(50)).text()).as("what noise gives the network").isNotEmpty();
    NDArray faint = BarCode.draw("faced", 3).mul(0.04).add(0.9);
    assertThat(reader.read(faint.add(Rng.normal(24, 126).mul(0.002))).text()).isEqualTo("faced");
    assertThatThrownBy(() -> reader.align(shading, "a")).hasMessageContaining("blank");
  }

  @Test
  void badImagesAreRefused() {
    assertThatThrownBy(() -> reader.read(NDArray.ones(1, 40_000))).hasMessageContaining("too wide");
    assertThatThrownBy(() -> reader.read(NDArray.ones(3, 8, 8))).hasMessageContaining("readGray");
    assertThatThrownBy(() -> reader.read(NDArray.zeros(8, 8).div(0)))
        .hasMessageContaining("finite");
    assertThatThrownBy(() -> reader.read(NDArray.ones(8, 8), List.of("xyz")))
        .hasMessageContaining("xyz");
  }

  @Test
  void aHotwordSettlesAnUnclearLetter() {
    NDArray image = BarCode.draw("bad", 1).mul(BarCode.draw("bed", 1).mul(0.97).add(0.03));
    assertThat(reader.read(image).text()).isEqualTo("bad");
    assertThat(reader.read(image, List.of("bed")).text()).isEqualTo("bed");
  }

  @Test
  void filesAreReadInBatchesInOrderAndLeaveNoMemory(@TempDir Path folder) throws IOException {
    List<String> texts = List.of("ab", "c".repeat(3000), "", "fed ab", "e".repeat(3000), "d");
    List<Path> files = new ArrayList<>();
    for (String text : texts) {
      NDArray pixels = BarCode.draw(text, 1).mul(255);
      int width = (int) pixels.size(1);
      BufferedImage image = new BufferedImage(width, 8, BufferedImage.TYPE_BYTE_GRAY);
      image.getRaster().setPixels(0, 0, width, 8, pixels.toFloatArray());
      files.add(folder.resolve(files.size() + ".png"));
      ImageIO.write(image, "png", files.getLast().toFile());
    }
    assertThat(reader.read(files)).extracting(Transcript::text).isEqualTo(texts);
    long live = Memory.of(Device.cpu()).liveBytes();
    reader.read(files.subList(2, 4));
    assertThat(Memory.of(Device.cpu()).liveBytes()).isLessThanOrEqualTo(live);
    Files.writeString(files.get(3), "no picture");
    assertThatThrownBy(() -> reader.read(files)).hasMessageContaining("3.png");
  }

  @Test
  void aNetworkOfOnesOwnIsSavedWithItsAlphabetAndDecoding(@TempDir Path folder) {
    Alphabet tokens =
        Alphabet.ofTokens(List.of("<pad>", "|", "A", "<unk>", "CH", "D", "E", "F"), 0)
            .withWordDelimiter("|")
            .withSpecialTokens(List.of("<unk>"));
    LineRecognizer own = LineRecognizer.of(reader.network(), tokens, BarCode.HEIGHT);
    own.withDecoding(Decoding.greedy().withWordList(List.of("ACH", "FED"))).save(folder);
    ModelFiles files = ModelFiles.of(folder);
    assertThatThrownBy(() -> LineRecognizer.load(files)).hasMessageContaining("SmallNetwork::new");

    LineRecognizer loaded = LineRecognizer.load(files, classes -> new SmallNetwork(classes, 8));
    assertThat(loaded.alphabet()).isEqualTo(tokens);
    assertThat(loaded.decoding().wordList()).containsExactly("ACH", "FED");
    assertThat(loaded.read(BarCode.draw("abc fed", 2)).text()).isEqualTo("ACH FED");

    own.save(folder);
    assertThat(folder.toFile().list()).containsExactly("model.safetensors");
  }

  @Test
  void aStandardNetworkGrowsAndLoadsFromACheckpoint(@TempDir Path folder) {
    Rng.seed(1);
    Alphabet alphabet = Alphabet.ofCharacters("xyz");
    LineRecognizer old = LineRecognizer.of(CtcNetworks.lineLstm(alphabet), alphabet);
    old.network().initialize(Initializer.normal(0, 0.3));
    NDArray image = Rng.uniform(32, 90);
    LineRecognizer grown = old.withAlphabet(alphabet.extendedBy(List.of("abx")));
    assertThat(grown.alphabet()).hasToString("xyzab");
    assertThat(grown.read(image).text()).isEqualTo(old.read(image).text()).hasSizeGreaterThan(3);
    assertThatThrownBy(() -> old.withAlphabet(Alphabet.ofCharacters("axyz")))
        .hasMessageContaining("extendedBy");

    Path file = folder.resolve("checkpoint.safetensors");
    Checkpoint.of("model", grown.network()).save(file, grown.metadata());
    assertThat(LineRecognizer.loadFile(file, Device.cpu()).read(image).words())
        .isEqualTo(grown.read(image).words());
  }

  @Test
  void paddingDoesNotReachALineThroughTheConvolutions() {
    CtcNetwork network = CtcNetworks.lineConvLstm(Alphabet.ofCharacters("ab"));
    NDArray line = Rng.normal(11, 32);
    NDArray alone = BatchLogits.of(network, Padded.timeMajor(List.of(line))).logits();
    List<NDArray> batch = List.of(Rng.normal(21, 32), line);
    NDArray padded = BatchLogits.of(network, Padded.timeMajor(batch)).sequences().getLast();
    assertThat(padded.toFloatArray()).containsExactly(alone.toFloatArray(), within(1e-6f));
  }

  @Property(tries = 30, seed = "1")
  void scalingKeepsProportionsAndAnEvenShade(
      @ForAll @IntRange(min = 1, max = 200) int width,
      @ForAll @IntRange(min = 1, max = 200) int height) {
    try (var _ = Scope.open()) {
      NDArray scaled =
          new LineFeatures(8).scale(NDArray.ones(height, width).mul(51).to(DType.UINT8));
      assertThat(scaled.size(0)).isEqualTo(8);
      assertThat((double) scaled.size(1)).isCloseTo(Math.max(1, 8.0 * width / height), within(0.5));
      assertThat(scaled.toFloatArray()).containsOnly(new float[] {0.2f}, within(1e-6f));
    }
  }

  @Test
  void halvingWeighsPixelsByTheirDistance() {
    NDArray half =
        new LineFeatures(1).scale(NDArray.of(new float[] {0, 0, 7, 7, 0, 0, 7, 7}, 2, 4));
    assertThat(half.shape()).isEqualTo(Shape.of(1, 2));
    // The weights are 3, 3 and 1 at the left edge, and mirrored at the right.
    assertThat(half.toFloatArray()).containsExactly(1, 6);
  }
}
