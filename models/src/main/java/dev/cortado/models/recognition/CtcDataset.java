package dev.cortado.models.recognition;

import static java.util.Comparator.comparingLong;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Audio;
import dev.cortado.io.Texts;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.speech.Downmix;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.data.Padded;
import dev.cortado.ops.Ctc;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Samples that are prepared for the CTC recognizer that they train or validate, by its own
 * preprocessing. It is immutable. Up to 1 GiB of sound, images and features stays in memory, and
 * the other files are read again in each epoch.
 *
 * {@snippet :
 * CtcDataset training = CtcDataset.of(recognizer, corpus.training());
 * try (DataLoader<CtcBatch> loader = training.loader(16, 1)) {
 *   Trainer.builder(recognizer.network(), optimizer, loader, CtcBatch::losses).build().fit();
 * }
 * }
 */
public final class CtcDataset {
  private static final String NAME = "CtcDataset";
  private static final String CER = "validation CER %";
  private static final long CACHE_BYTES = 1L << 30;

  /** The padded frames that validation runs at a time. */
  private static final long BATCH_FRAMES = 2048;

  private static final long TUNING_FRAMES = 200_000;

  private record Content(
      CtcNetwork network,
      Alphabet alphabet,
      FrontEnd frontEnd,
      List<PreparedSample> all,
      List<PreparedSample> usable) {}

  private final Content content;

  /** Returns its very argument if it changes nothing. */
  private final @Nullable UnaryOperator<NDArray> inputChange;

  private final @Nullable UnaryOperator<NDArray> featureChange;

  private CtcDataset(
      Content content,
      @Nullable UnaryOperator<NDArray> inputChange,
      @Nullable UnaryOperator<NDArray> featureChange) {
    this.content = content;
    this.inputChange = inputChange;
    this.featureChange = featureChange;
  }

  /** Reads the samples, and throws with the name of any that cannot be read. */
  public static CtcDataset of(Recognizer recognizer, List<Sample> samples) {
    return switch (Arguments.notNull(NAME + ".of", "recognizer", recognizer)) {
      case LineRecognizer lines -> of(lines.network(), lines.alphabet(), lines.features(), samples);
      case SpeechRecognizer speech -> {
        CtcEngine engine = speech.ctc("alphabet");
        yield of(engine.network(), engine.alphabet(), FrontEnd.of(engine.features()), samples);
      }
    };
  }

  private static CtcDataset of(
      CtcNetwork network, Alphabet alphabet, FrontEnd frontEnd, List<Sample> samples) {
    Arguments.noNulls(NAME + ".of", "samples", samples);
    Arguments.atLeast(NAME + ".of", "the number of samples", samples.size(), 1);
    AtomicLong cached = new AtomicLong();
    List<PreparedSample> all = new ArrayList<>();
    for (Sample sample : samples) {
      all.add(
          new PreparedSample(
              sample,
              frontEnd,
              network,
              alphabet,
              bytes -> cached.addAndGet(bytes) <= CACHE_BYTES));
    }
    List<PreparedSample> usable = all.stream().filter(s -> s.problem() == null).toList();
    Content content = new Content(network, alphabet, frontEnd, all, usable);
    return new CtcDataset(content, null, null);
  }

  /**
   * Returns a copy whose batches change each recording anew, as a {@link SoundAugmentation} does.
   * The function gets mono sound at the model's rate, and must not write to it. Here and below, a
   * sample that the change would make too short for its text is used as it is.
   */
  public CtcDataset withSoundAugmentation(UnaryOperator<Audio> change) {
    Arguments.notNull(NAME + ".withSoundAugmentation", "change", change);
    if (!(content.frontEnd instanceof FrontEnd.Speech(SpeechFeatures heard))) {
      throw new CortadoException(NAME + ": these are lines; use withLineAugmentation");
    }
    UnaryOperator<NDArray> ofSamples =
        sound -> {
          Audio audio = Audio.of(sound, heard.sampleRate());
          Audio changed = change.apply(audio);
          return changed.equals(audio) ? sound : Downmix.of(changed, heard.sampleRate());
        };
    return new CtcDataset(content, ofSamples, featureChange);
  }

  /**
   * Returns a copy whose batches change each image anew, as a {@link LineAugmentation} does. The
   * function gets floats (height, width) at the model's height, and must not write to them.
   */
  public CtcDataset withLineAugmentation(UnaryOperator<NDArray> change) {
    Arguments.notNull(NAME + ".withLineAugmentation", "change", change);
    if (!(content.frontEnd instanceof LineFeatures lines)) {
      throw new CortadoException(NAME + ": these are recordings; use withSoundAugmentation");
    }
    UnaryOperator<NDArray> scaled =
        image -> {
          NDArray changed = change.apply(image);
          return changed.size(0) == lines.height() ? changed : lines.scale(changed);
        };
    return new CtcDataset(content, scaled, featureChange);
  }

  /**
   * Returns a copy whose batches change each sample's features anew, as {@link SpecAugment} does.
   * The function gets standardized features (steps, size), and must not write to them.
   */
  public CtcDataset withFeatureAugmentation(UnaryOperator<NDArray> change) {
    Arguments.notNull(NAME + ".withFeatureAugmentation", "change", change);
    return new CtcDataset(content, inputChange, change);
  }

  /** Returns the samples that can be trained on. */
  public List<Sample> samples() {
    return content.usable.stream().map(PreparedSample::sample).toList();
  }

  /** Returns the number of samples that can be trained on. */
  public int size() {
    return content.usable.size();
  }

  /**
   * Returns a warning for each sample that cannot be trained on: it has too few frames for its
   * text, or a character that the alphabet lacks.
   */
  public List<String> leftOut() {
    return content.all.stream().map(PreparedSample::problem).filter(Objects::nonNull).toList();
  }

  /**
   * Gives every sample, in order, its features (steps, size) without augmentation. They last until
   * the action returns, and must not be written to.
   */
  public void forEach(BiConsumer<Sample, NDArray> action) {
    Arguments.notNull(NAME + ".forEach", "action", action);
    for (PreparedSample prepared : content.all) {
      try (var _ = Scope.open()) {
        action.accept(prepared.sample(), prepared.features());
      }
    }
  }

  /**
   * Returns a loader of shuffled and augmented batches, each of samples of similar length. A
   * batch's arrays are freed when the next is taken. The caller closes the loader.
   */
  public DataLoader<CtcBatch> loader(int batchSize, long seed) {
    return DataLoader.builder(usable(), this::batch)
        .batchSize(batchSize)
        .bucketBy(PreparedSample::steps)
        .shuffle(seed)
        .releaseBatches(true)
        .build();
  }

  /** Returns all the samples that can be trained on as one augmented batch. */
  public CtcBatch batch() {
    return batch(usable());
  }

  /**
   * Runs the network without augmentation, and returns the figures for a trainer's evaluation:
   * "validation CER %" and "validation WER %" of greedy decoding, and "validation loss", the mean
   * over the samples that are not {@linkplain #leftOut left out}.
   */
  public Map<String, Double> validate() {
    List<Sample> samples = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    DoubleSummaryStatistics losses = new DoubleSummaryStatistics();
    Ctc.Options options = Ctc.Options.defaults().blank(content.alphabet.blank());
    forEachOutput(
        some(Long.MAX_VALUE),
        (prepared, logits) -> {
          NDArray batch = logits.unsqueeze(1);
          NDArray frames = NDArray.of(new long[] {logits.size(0)});
          samples.add(prepared.sample());
          texts.add(
              Texts.normalize(
                  content.alphabet.decode(Ctc.greedy(batch, frames, options).getFirst())));
          if (prepared.problem() == null) {
            Padded labels = Padded.batchMajor(List.of(NDArray.of(prepared.labels())));
            losses.accept(
                Ctc.loss(batch, labels.values(), frames, labels.lengths(), options).item());
          }
        });
    Evaluation evaluation = Evaluation.of(samples, texts);
    Map<String, Double> figures = new TreeMap<>();
    figures.put(CER, 100 * evaluation.characterErrorRate());
    figures.put("validation WER %", 100 * evaluation.wordErrorRate());
    if (losses.getCount() > 0) {
      figures.put("validation loss", losses.getAverage());
    }
    return figures;
  }

  /**
   * Estimates a Kneser-Ney language model from the training texts, and returns the {@linkplain
   * #bestDecoding best decoding} of these validation samples: greedy, with that model, or with a
   * list of its words too. The list is tried only if new words are very rare.
   *
   * @param order the length of the longest n-grams; 3 is usual
   */
  public Decoding fitDecoding(List<String> trainingTexts, int order) {
    Arguments.noNulls(NAME + ".fitDecoding", "trainingTexts", trainingTexts);
    try (var _ = Scope.open()) {
      DecodingChoice choice = choice();
      return choice.best(() -> choice.candidates(trainingTexts, order));
    }
  }

  /**
   * Returns the candidate, or the greedy decoding, with the least sum of CER and WER on these
   * validation samples. A language model's weights are tuned, and the new ones are kept if they are
   * no worse in CER, and mend at least three more samples than they spoil. A network whose greedy
   * CER is over 50% stays greedy. Of a large set, about 200,000 frames are used.
   */
  public Decoding bestDecoding(List<Decoding> candidates) {
    Arguments.noNulls(NAME + ".bestDecoding", "candidates", candidates);
    try (var _ = Scope.open()) {
      return choice().best(() -> candidates);
    }
  }

  CtcNetwork network() {
    return content.network;
  }

  Alphabet alphabet() {
    return content.alphabet;
  }

  double greedyErrorPercent() {
    return Objects.requireNonNull(validate().get(CER));
  }

  /** Returns the logits of evenly spaced samples that have about so many frames, in row order. */
  List<float[]> someLogits(long frames) {
    return logits(some(frames));
  }

  private List<float[]> logits(List<PreparedSample> sorted) {
    List<float[]> values = new ArrayList<>();
    forEachOutput(sorted, (_, logits) -> values.add(logits.toFloatArray()));
    return values;
  }

  /** Its logits belong to the caller's scope. */
  private DecodingChoice choice() {
    List<PreparedSample> chosen = some(TUNING_FRAMES);
    List<Sample> samples = chosen.stream().map(PreparedSample::sample).toList();
    int classes = content.alphabet.classes();
    List<NDArray> logits =
        logits(chosen).stream()
            .map(each -> NDArray.of(each, each.length / classes, classes))
            .toList();
    return new DecodingChoice(content.alphabet, samples, logits);
  }

  /** Returns evenly spaced samples that have about so many frames, the longest first. */
  private List<PreparedSample> some(long mostFrames) {
    List<PreparedSample> all = content.all;
    long frames = all.stream().mapToLong(s -> content.network.frameCount(s.steps())).sum();
    long interval = Math.max(1, Math.ceilDiv(frames, mostFrames));
    return IntStream.range(0, all.size())
        .filter(i -> i % interval == 0)
        .mapToObj(all::get)
        .sorted(comparingLong(PreparedSample::steps).reversed())
        .toList();
  }

  /**
   * Gives each sample, the longest first, its logits (frames, classes), which last until the action
   * returns.
   */
  private void forEachOutput(
      List<PreparedSample> sorted, BiConsumer<PreparedSample, NDArray> action) {
    CtcNetwork network = content.network;
    for (int first = 0, end; first < sorted.size(); first = end) {
      long frames = network.frameCount(sorted.get(first).steps());
      end = (int) Math.min(sorted.size(), first + Math.max(1, BATCH_FRAMES / Math.max(1, frames)));
      List<PreparedSample> batch = sorted.subList(first, end);
      try (var _ = Scope.open();
          var _ = Autograd.pause();
          var _ = Autograd.training(false)) {
        // A sound may be shorter than the network's first window.
        List<NDArray> features =
            batch.stream()
                .filter(s -> network.frameCount(s.steps()) > 0)
                .map(PreparedSample::features)
                .toList();
        List<NDArray> logits =
            features.isEmpty()
                ? List.of()
                : BatchLogits.of(network, Padded.timeMajor(features)).sequences();
        for (int i = 0; i < batch.size(); i++) {
          action.accept(
              batch.get(i),
              i < logits.size() ? logits.get(i) : NDArray.zeros(0, network.classes()));
        }
      }
    }
  }

  private List<PreparedSample> usable() {
    if (content.usable.isEmpty()) {
      throw new CortadoException(
          FileErrors.printable("no sample can be trained on; " + leftOut().getFirst()));
    }
    return content.usable;
  }

  private CtcBatch batch(List<PreparedSample> samples) {
    return new CtcBatch(
        content.network,
        content.alphabet.blank(),
        samples.stream().map(this::augmented).toList(),
        samples.stream().map(PreparedSample::labels).toList());
  }

  private NDArray augmented(PreparedSample sample) {
    try (Scope scope = Scope.open()) {
      NDArray features = null;
      if (inputChange != null) {
        NDArray input = sample.input();
        NDArray changed = inputChange.apply(input);
        features = changed.equals(input) ? null : content.frontEnd.features(changed);
      }
      if (features == null || !fits(sample, features)) {
        features = sample.features();
      }
      if (featureChange != null) {
        NDArray changed = featureChange.apply(features);
        features = fits(sample, changed) ? changed : features;
      }
      return scope.keep(features.detach());
    }
  }

  private boolean fits(PreparedSample sample, NDArray features) {
    return sample.fitsIn(content.network.frameCount(features.size(0)));
  }
}
