package dev.cortado.examples.recognition;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.examples.rendering.GrayImage;
import dev.cortado.examples.run.Experiment;
import dev.cortado.examples.run.Options;
import dev.cortado.models.recognition.AbsentClasses;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.CtcBatch;
import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.Evaluation;
import dev.cortado.models.recognition.Recognizer;
import dev.cortado.models.recognition.Sample;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Rng;
import dev.cortado.train.History;
import dev.cortado.train.Report;
import dev.cortado.train.Trainer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Trains a recognizer with the CTC loss, chooses its decoding on the validation set, and tests it.
 * The test set is used only for the closing figures.
 *
 * @param validationShare of the training samples, held out unless the corpus has a validation set
 * @param leftOut warnings about files besides those that the corpus has
 * @param picture turns a sample into a gray image (height, width) for the report
 */
public record RecognizerTraining(
    Options options,
    Corpus given,
    double validationShare,
    List<String> leftOut,
    BiFunction<Recognizer, Sample, NDArray> picture) {
  private static final int NGRAM_ORDER = 3;
  private static final int SHOWN = 12;

  /** Trains a new model, which a function makes once the sets have been held out. */
  public void train(Function<Corpus, Recognizer> make, Recipe recipe) {
    run(read(given, make), recipe, null);
  }

  /** Trains a model further, after adding the characters that it lacks. */
  public void fineTune(Recognizer trained, Recipe recipe) {
    Alphabet before = trained.alphabet();
    Function<Corpus, Recognizer> grow =
        corpus -> trained.withAlphabet(before.extendedBy(List.of(corpus.alphabet().toString())));
    run(read(Scoring.inCaseOf(trained, given, options), grow), recipe, before);
  }

  private Datasets read(Corpus corpus, Function<Corpus, Recognizer> make) {
    return Datasets.read(
        corpus,
        validationShare,
        split -> {
          Rng.seed(options.seed());
          return make.apply(split);
        });
  }

  private void run(Datasets data, Recipe recipe, @Nullable Alphabet before) {
    Recognizer model = data.model();
    Experiment experiment = experiment(data, recipe, before);
    CtcDataset training = recipe.augmentation().apply(data.training());
    AbsentClasses absent = before == null ? null : AbsentClasses.of(training, before);
    if (before != null && absent != null) {
      experiment.describe(
          "new characters: \"%s\"; known ones that the training set lacks: \"%s\"",
          model.alphabet().toString().substring(before.toString().length()), absent.characters());
    }
    History history;
    try (DataLoader<CtcBatch> loader = training.loader(recipe.batchSize(), options.seed())) {
      Optimizer optimizer = recipe.optimizer(model.network(), loader.batchCount());
      history =
          experiment.fit(
              Trainer.builder(model.network(), optimizer, loader, CtcBatch::losses)
                  .evaluation(data.validation()::validate));
    }
    Decoding decoding;
    if (absent == null || absent.characters().isEmpty()) {
      decoding = data.validation().fitDecoding(data.texts(), NGRAM_ORDER);
    } else {
      long percent = Math.round(100 * absent.restore(data.validation()));
      experiment.announce("the lacking characters get back " + percent + "% of their lost logits");
      // A language model of the new texts would suppress them again.
      decoding = data.validation().bestDecoding(List.of(model.decoding()));
    }
    Recognizer finished = model.withDecoding(decoding);
    experiment.announce("decoding, as validation prefers: " + decoding);
    experiment.saveModel(finished::save);
    test(finished, data.corpus(), experiment, history);
  }

  private Experiment experiment(Datasets data, Recipe recipe, @Nullable Alphabet before) {
    Recognizer model = data.model();
    Corpus corpus = data.corpus();
    Map<String, String> settings = new TreeMap<>(model.metadata());
    if (before != null) {
      settings.put("--from", "a model of " + before.classes() + " classes");
    }
    Experiment experiment =
        new Experiment(options, model.network(), recipe.epochs(), settings, data.fingerprint())
            .describe(
                "%,d training, %,d validation and %,d test samples; %,d characters; batch size %d",
                data.training().size(),
                corpus.validation().size(),
                corpus.test().size(),
                characters(model.alphabet()),
                recipe.batchSize())
            .describe("%s", corpus)
            .leftOut(data.leftOut())
            .leftOut(leftOut)
            .minimize("validation CER %");
    return experiment;
  }

  private void test(Recognizer model, Corpus corpus, Experiment experiment, History history) {
    Evaluation test = Evaluation.of(model, corpus.test());
    int[] all = IntStream.range(0, corpus.test().size()).toArray();
    int[] wrong =
        IntStream.of(all)
            .filter(i -> !test.texts().get(i).equals(corpus.test().get(i).text()))
            .toArray();
    experiment.report(
        history,
        List.of("greedy " + Scoring.greedy(model, test), "test " + test),
        report -> {
          addSamples(report, "Test samples", test, all, sample -> picture.apply(model, sample));
          addSamples(report, "Mistakes", test, wrong, sample -> picture.apply(model, sample));
        });
  }

  private static long characters(Alphabet alphabet) {
    return alphabet.toString().codePoints().distinct().count();
  }

  private static void addSamples(
      Report report,
      String heading,
      Evaluation test,
      int[] indices,
      Function<Sample, NDArray> picture) {
    int shown = Math.min(SHOWN, indices.length);
    if (shown > 0) {
      report.heading(heading).paragraph(shown + " of " + indices.length + ", evenly spread.");
    }
    for (int i = 0; i < shown; i++) {
      int index = indices[i * indices.length / shown];
      Sample sample = test.samples().get(index);
      try (var _ = Scope.open()) {
        report
            .image(sample.name(), GrayImage.of(picture.apply(sample)).toPng())
            .comparison(test.texts().get(index), sample.text());
      }
    }
  }
}
