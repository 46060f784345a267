package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.models.ModelFiles;
import dev.cortado.nn.data.Padded;
import dev.cortado.ops.Rng;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The standard speech network, and the features that go with it. */
class SpeechConvLstmTest {
  private final Alphabet alphabet = Alphabet.of(List.of("abc"));
  private final SpeechFeatures features =
      SpeechFeatures.logMel(8000, 10, 25, 10).withSpeechMeanRemoved();

  @BeforeEach
  void seed() {
    Rng.seed(1);
  }

  @Test
  void aSequenceGetsTheSameLogitsInAnyBatch() {
    CtcNetwork network = shiftedNetwork();
    List<NDArray> sequences =
        LongStream.of(40, 1, 23, 4, 61).mapToObj(steps -> Rng.normal(steps, 10).mul(5)).toList();
    List<NDArray> together = BatchLogits.of(network, Padded.timeMajor(sequences)).sequences();
    for (int i = 0; i < sequences.size(); i++) {
      NDArray alone = logits(network, sequences.get(i));
      assertThat(alone.size(0)).isEqualTo(Math.ceilDiv(sequences.get(i).size(0), 4));
      assertThat(together.get(i).toFloatArray())
          .containsExactly(alone.toFloatArray(), within(1e-5f));
    }
  }

  @Test
  void isSavedWithItsFeaturesAndCanGainClasses(@TempDir Path folder) {
    CtcNetwork network = shiftedNetwork();
    SpeechRecognizer.of(network, alphabet, features).save(folder);
    SpeechRecognizer loaded = SpeechRecognizer.load(ModelFiles.of(folder));
    NDArray sound = Rng.normal(1000);
    float[] expected = logits(network, features.apply(sound)).toFloatArray();
    NDArray heard = loaded.features().apply(sound);
    assertThat(logits((CtcNetwork) loaded.network(), heard).toFloatArray()).isEqualTo(expected);
    SpeechRecognizer grown = loaded.withAlphabet(alphabet.extendedBy(List.of("d")));
    assertThat(logits((CtcNetwork) grown.network(), heard).slice(1, 0, 4).toFloatArray())
        .containsExactly(expected, within(1e-5f));
  }

  @Test
  void refusesLengthsThatDoNotFitTheFeatures() {
    CtcNetwork network = CtcNetworks.speechConvLstm(alphabet, features);
    for (long[] lengths : new long[][] {{8}, {8, 13}}) {
      assertThatThrownBy(() -> network.forward(NDArray.zeros(8, 2, 10), NDArray.of(lengths)))
          .hasMessageContaining("expected 2 numbers from 0 to 2");
    }
  }

  @Test
  void silenceAndGainLeaveTheFeaturesOfSpeechAsTheyAre() {
    NDArray speech = Rng.normal(1600).mul(NDArray.linspace(0.02, 0.2, 1600)).pad(0, 240, 240);
    NDArray plain = features.apply(speech);
    NDArray silent = speech.pad(0, 8000, 8000);
    NDArray faint = Rng.normal(8000).mul(1e-3);
    for (NDArray sound :
        List.of(silent, silent.mul(3), NDArray.concat(List.of(faint, speech, faint), 0))) {
      assertThat(features.apply(sound).slice(0, 100, 100 + plain.size(0)).toFloatArray())
          .containsExactly(plain.toFloatArray(), within(0.01f));
    }
  }

  @Test
  void theMeanIsThatOfTheLoudSteps() {
    double[] energies = {1, 4, 9, 16, 0.001, 0.002};
    NDArray result = Standardizing.overSpeech(NDArray.of(energies, 3, 2).log());
    assertThat(result.mul(3).exp().toDoubleArray())
        .containsExactly(new double[] {1 / 3.0, 0.5, 3, 2, 0.001 / 3, 0.002 / 8}, within(2e-5));
    assertThat(features.apply(NDArray.zeros(800)).toFloatArray())
        .containsOnly(new float[] {0}, within(1e-5f));
    assertThat(features.apply(NDArray.zeros(0)).dtype()).isEqualTo(DType.FLOAT32);
    assertThatThrownBy(() -> SpeechFeatures.waveform(8000).withSpeechMeanRemoved())
        .hasMessageContaining("start from logMel");
  }

  /** In a new network zeros give zeros, which would hide a leak from the padding. */
  private CtcNetwork shiftedNetwork() {
    CtcNetwork network = CtcNetworks.speechConvLstm(alphabet, features);
    try (var _ = Autograd.pause()) {
      network.parameters().values().stream()
          .filter(parameter -> parameter.data().rank() == 1)
          .forEach(parameter -> parameter.data().addInPlace(0.5));
    }
    return network;
  }

  private static NDArray logits(CtcNetwork network, NDArray steps) {
    return network.forward(steps.unsqueeze(1), NDArray.of(new long[] {steps.size(0)})).squeeze(1);
  }
}
