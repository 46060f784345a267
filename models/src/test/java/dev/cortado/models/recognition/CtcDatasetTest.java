package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.Audio;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class CtcDatasetTest {
  private final LineRecognizer reader = BarCode.reader();

  @Test
  void aNetworkOfOnesOwnLearnsWithABlankThatIsNotClassZero() {
    Rng.seed(1);
    Alphabet alphabet = Alphabet.ofTokens(List.of("a", "b", "-", "c"), 2);
    LineRecognizer model = LineRecognizer.of(new SmallNetwork(4, 8), alphabet, 8);
    CtcDataset training = CtcDataset.of(model, BarCode.samples("abc", "ccab", "baa", "cbb"));
    assertThat(training.validate().get("validation CER %")).isGreaterThan(30);
    train(model, training, 40);
    assertThat(training.validate()).containsEntry("validation CER %", 0.0);
    assertThat(Evaluation.of(model, BarCode.samples("aacb"))).hasToString("CER 0.0% WER 0.0%");
  }

  @Test
  void validationGivesTheMeanLossAndCountsTheErrorsOfWhatIsLeftOut() {
    List<Sample> samples = new ArrayList<>(BarCode.samples("ab", "fed ca"));
    samples.add(Sample.of("unknown", BarCode.draw("ab", 1), "aZ"));
    CtcDataset set = CtcDataset.of(reader, samples);
    assertThat(set.leftOut()).singleElement().asString().contains("unknown", "'Z'");
    assertThat(set.validate())
        .containsEntry("validation CER %", 10.0)
        .containsEntry("validation WER %", 25.0);
    assertThat(set.validate().get("validation loss"))
        .isCloseTo(set.batch().losses().mean().item(), within(1e-4));
    assertThat(Evaluation.of(reader, samples)).hasToString("CER 10.0% WER 25.0%");
  }

  @Property(tries = 30, seed = "1")
  void aSampleIsLeftOutJustWhereItsLossIsInfinite(
      @ForAll @CharRange(from = 'a', to = 'b') @StringLength(min = 1, max = 5) String text,
      @ForAll @IntRange(min = 1, max = 9) int frames) {
    NDArray loss =
        Ctc.loss(
            NDArray.zeros(frames, 1, 8),
            NDArray.of(reader.alphabet().encode(text), 1, text.length()),
            NDArray.of(new int[] {frames}),
            NDArray.of(new int[] {text.length()}));
    CtcDataset set = CtcDataset.of(reader, List.of(Sample.of("x", NDArray.ones(8, frames), text)));
    assertThat(set.leftOut().isEmpty()).isEqualTo(Double.isFinite(loss.item()));
  }

  @Test
  void soundIsChangedBeforeTheFeaturesAndNeverMadeTooShort() {
    Rng.seed(1);
    SpeechFeatures features = SpeechFeatures.logMel(8000, 10, 25, 10);
    SpeechRecognizer model =
        SpeechRecognizer.of(new SmallNetwork(3, 10), Alphabet.ofCharacters("ab"), features);
    Audio audio = Audio.of(Rng.normal(3200).mul(0.1), 16_000);
    CtcDataset set = CtcDataset.of(model, List.of(Sample.of("x", audio, "abab")));
    assertThat(set.batch().features().values().toFloatArray())
        .isEqualTo(features.apply(audio).toFloatArray());

    NDArray changed =
        set.withFeatureAugmentation(steps -> steps.add(5))
            .withSoundAugmentation(sound -> Audio.of(sound.mono().slice(0, 0, 600), 8000))
            .batch()
            .features()
            .values();
    assertThat(changed.shape()).isEqualTo(Shape.of(6, 1, 10));
    assertThat(changed.mean().item()).isCloseTo(5, within(1e-4));
    for (CtcDataset cut :
        List.of(
            set.withSoundAugmentation(sound -> Audio.of(sound.mono().slice(0, 0, 300), 8000)),
            set.withFeatureAugmentation(steps -> steps.slice(0, 0, 3)))) {
      assertThat(cut.batch().features().values().size(0)).isEqualTo(18);
    }
    assertThatThrownBy(
            () ->
                CtcDataset.of(model, List.of(Sample.of("mute", Audio.of(new float[0], 8000), ""))))
        .hasMessage("mute: it holds no sound");
  }

  @Test
  void fixedStatisticsAreThoseOfAllTheRecordings() {
    List<Audio> recordings =
        List.of(Audio.of(new float[] {1, 1}, 10), Audio.of(new float[] {5, 5}, 10));
    SpeechFeatures features = SpeechFeatures.waveform(10).withStatisticsOf(recordings);
    assertThat(features.apply(NDArray.of(new float[] {7})).item()).isCloseTo(2, within(1e-5));
  }

  @Test
  void aLanguageModelIsChosenOnlyWhereItHelps() {
    List<String> texts = Collections.nCopies(9, "fed bed");
    NDArray unclear = BarCode.draw("fed bad", 1).mul(BarCode.draw("fed bed", 1).mul(0.9).add(0.1));
    List<Sample> misread =
        Stream.generate(() -> Sample.of("x", unclear, "fed bed")).limit(3).toList();
    Decoding decoding = CtcDataset.of(reader, misread).fitDecoding(texts, 2);
    assertThat(reader.withDecoding(decoding).read(unclear).text()).isEqualTo("fed bed");
    assertThat(decoding.wordList()).as("a word list that gains nothing").isEmpty();
    assertThat(reader.withDecoding(decoding).read(BarCode.draw("cafe", 1)).text())
        .isEqualTo("cafe");

    List<Sample> few = new ArrayList<>(misread.subList(0, 1));
    few.addAll(Collections.nCopies(2, Sample.of("y", BarCode.draw("fed bed", 1), "fed bad")));
    Decoding given = decoding.withWordBonus(0.7);
    assertThat(CtcDataset.of(reader, few).bestDecoding(List.of(given)))
        .as("weights that mend one sample, and that no tuning clearly beats")
        .isSameAs(given);

    assertThat(CtcDataset.of(reader, misread.subList(0, 2)).fitDecoding(texts, 2).isGreedy())
        .isTrue();
    List<Sample> mixed = new ArrayList<>(misread);
    mixed.addAll(BarCode.samples("cafe", "ace", "dad"));
    Decoding closed = Decoding.greedy().withWordList(texts);
    assertThat(CtcDataset.of(reader, misread).bestDecoding(List.of(closed))).isSameAs(closed);
    assertThat(CtcDataset.of(reader, mixed).bestDecoding(List.of(closed)).isGreedy()).isTrue();
  }

  @Test
  void aWordListIsTriedOnlyIfNewWordsAreRare() {
    DecodingChoice choice = new DecodingChoice(reader.alphabet(), BarCode.samples("ab"), List.of());
    assertThat(choice.candidates(List.of("ab ab", "cd cd"), 2)).hasSize(2);
    assertThat(choice.candidates(List.of("ab ab", "cd"), 2)).hasSize(1);
    assertThat(choice.candidates(List.of("cd cd"), 2)).hasSize(1);
  }

  @Test
  void fineTuningAddsALetterAndKeepsThoseThatItsDataLacks() {
    Rng.seed(1);
    Alphabet alphabet = Alphabet.ofCharacters("abcd");
    LineRecognizer old = LineRecognizer.of(new SmallNetwork(5, 8), alphabet, 8);
    train(old, CtcDataset.of(old, BarCode.samples("abcd", "ccab", "dbaa", "cbdd")), 30);
    List<Sample> oldTest = BarCode.samples("dcba", "acdc");
    assertThat(Evaluation.of(old, oldTest).characterErrorRate()).isZero();

    SmallNetwork grown = CtcNetworks.withWeightsOf(old.network(), new SmallNetwork(6, 8));
    LineRecognizer tuned = LineRecognizer.of(grown, alphabet.extendedBy(List.of("e")), 8);
    CtcDataset training = CtcDataset.of(tuned, BarCode.samples("abea", "ebab", "beeb", "aeba"));
    AbsentClasses absent = AbsentClasses.of(training, alphabet);
    assertThat(absent.characters()).isEqualTo("cd");
    assertThat(
            AbsentClasses.of(CtcDataset.of(tuned, BarCode.samples("abcd")), alphabet).characters())
        .as("a new class has nothing to forget")
        .isEmpty();
    train(tuned, training, 30);
    assertThat(absent.restore(CtcDataset.of(tuned, BarCode.samples("eabe")))).isPositive();
    assertThat(Evaluation.of(tuned, BarCode.samples("dcba", "acdc", "bee")).characterErrorRate())
        .isZero();
  }

  @Test
  void absentClassesGetBackWhatTheyLostAsFarAsValidationAllows() {
    NDArray bias = reader.network().parameters().get("out.bias").data();
    float[] original = bias.toFloatArray();
    AbsentClasses absent =
        AbsentClasses.of(CtcDataset.of(reader, BarCode.samples("ab ef", "fa")), reader.alphabet());
    NDArray loss = NDArray.of(new float[] {0, 0, 0, 0, 40, 20, 0, 0});
    // What all classes lose alike does not count.
    bias.assign(bias.sub(loss).sub(1));
    assertThat(reader.read(BarCode.draw("acdb", 1)).text()).isEqualTo("ab");
    assertThat(absent.restore(CtcDataset.of(reader, BarCode.samples("be")))).isOne();
    assertThat(bias.add(1).toFloatArray()).containsExactly(original, within(1e-4f));

    bias.assign(bias.sub(loss));
    Sample stain = Sample.of("stain", BarCode.draw("bde", 1), "be");
    assertThat(absent.restore(CtcDataset.of(reader, List.of(stain)))).isEqualTo(0.5);
    assertThat(bias.toFloatArray()[5]).isCloseTo(-11, within(1e-4f));
  }

  private static void train(Recognizer model, CtcDataset set, int epochs) {
    Optimizer optimizer = Adam.builder(model.network().parameters()).learningRate(0.1).build();
    try (DataLoader<CtcBatch> loader = set.loader(2, 1)) {
      for (int epoch = 0; epoch < epochs; epoch++) {
        for (CtcBatch batch : loader) {
          try (var _ = Scope.open();
              var _ = Autograd.record()) {
            batch.losses().mean().backward();
          }
          optimizer.step();
        }
      }
    }
  }
}
