package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.encoders.ClassifierNetwork;
import dev.cortado.models.internal.pretrained.LabelScores;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.ModelSaver;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a text, or a pair of texts, a label.
 *
 * <p>Scores are a softmax over the labels. If the config's {@code problem_type} is multi-label
 * classification, or there is a single label, each is a sigmoid; for regression they are the
 * network's outputs. A text with more than {@link #maxLength()} tokens is refused, unless this is
 * {@link #withTruncation()}. Many threads may use a classifier at once.
 */
public final class TextClassifier {

  private final ClassifierModel model;
  private final String problem;
  private final TextInputs inputs;

  private TextClassifier(ClassifierModel model, String problem, TextInputs inputs) {
    this.model = model;
    this.problem = problem;
    this.inputs = inputs;
  }

  /** Loads a model that was fine-tuned to classify texts onto the CPU, as float32. */
  public static TextClassifier load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /** Loads such a model onto a device, with weights of a float type. */
  public static TextClassifier load(ModelFiles files, Device device, DType dtype) {
    LoadArguments.check("TextClassifier.load", files, device, dtype);
    return ModelLoader.whole(
        files, () -> create(files, ModelLoader.config(files), false, device, dtype));
  }

  /**
   * Loads any encoder onto the CPU, as float32, and gives it a random head for these labels. Its
   * predictions mean nothing until its {@link #network()} is trained.
   */
  public static TextClassifier withNewHead(ModelFiles files, List<String> labels) {
    return withNewHead(files, labels, Device.cpu(), DType.FLOAT32);
  }

  /** Loads any encoder onto a device, with weights of a float type, and gives it a random head. */
  public static TextClassifier withNewHead(
      ModelFiles files, List<String> labels, Device device, DType dtype) {
    return withNewHead(files, labels, LabelScores.SINGLE_LABEL, device, dtype);
  }

  /**
   * Loads any encoder, and gives it a random head for a kind of problem, which decides how outputs
   * become scores.
   *
   * @param problemType "single_label_classification", "multi_label_classification" or "regression"
   */
  public static TextClassifier withNewHead(
      ModelFiles files, List<String> labels, String problemType, Device device, DType dtype) {
    String owner = "TextClassifier.withNewHead";
    LoadArguments.check(owner, files, device, dtype);
    Arguments.noNulls(owner, "labels", labels);
    List<String> known =
        List.of(LabelScores.SINGLE_LABEL, LabelScores.MULTI_LABEL, LabelScores.REGRESSION);
    Arguments.notNull(owner, "problemType", problemType);
    Arguments.require(
        known.contains(problemType), owner, "problemType", problemType, "one of " + known);
    Arguments.require(
        labels.size() != 1 || !problemType.equals(LabelScores.SINGLE_LABEL),
        owner,
        "the number of labels",
        1,
        "at least 2 to choose from, or another problemType");
    return ModelLoader.whole(
        files,
        () -> {
          Config config = Labels.with(owner, ModelLoader.config(files), labels);
          return create(files, config.with("problem_type", problemType), true, device, dtype);
        });
  }

  private static TextClassifier create(
      ModelFiles files, Config config, boolean newHead, Device device, DType dtype) {
    config.require(
        "problem_type", LabelScores.SINGLE_LABEL, LabelScores.MULTI_LABEL, LabelScores.REGRESSION);
    ClassifierModel model =
        ClassifierModel.load(
            files,
            config,
            ClassifierNetwork.Kind.SEQUENCE,
            newHead,
            device,
            dtype,
            ModelSaver.TOKENIZER_FILES);
    return new TextClassifier(
        model,
        config.string("problem_type", LabelScores.SINGLE_LABEL),
        TextInputs.of(files, Tokenizer.load(files), model.network(), OptionalInt.empty()));
  }

  /** Returns the label with the highest score. */
  public Prediction classify(String text) {
    return classify(List.of(Arguments.notNull("TextClassifier.classify", "text", text))).getFirst();
  }

  /** Returns the best label of each text, in order. */
  public List<Prediction> classify(List<String> texts) {
    return run("TextClassifier.classify", texts, null, this::best);
  }

  /** Returns the best label of each pair, such as a premise and its hypothesis, in order. */
  public List<Prediction> classify(List<String> texts, List<String> pairs) {
    String owner = "TextClassifier.classify";
    return run(owner, texts, Arguments.notNull(owner, "pairs", pairs), this::best);
  }

  /** Returns every label with its score, the highest first. */
  public List<Prediction> scores(String text) {
    return scores(List.of(Arguments.notNull("TextClassifier.scores", "text", text))).getFirst();
  }

  /** Returns {@link #scores(String)} of each text, in order. */
  public List<List<Prediction>> scores(List<String> texts) {
    return run("TextClassifier.scores", texts, null, this::all);
  }

  /** Returns {@link #scores(String)} of each pair, in order. */
  public List<List<Prediction>> scores(List<String> texts, List<String> pairs) {
    String owner = "TextClassifier.scores";
    return run(owner, texts, Arguments.notNull(owner, "pairs", pairs), this::all);
  }

  private <T> List<T> run(
      String owner, List<String> texts, @Nullable List<String> pairs, Function<float[], T> result) {
    List<String> first = List.copyOf(Arguments.noNulls(owner, "texts", texts));
    List<String> second =
        pairs == null ? null : List.copyOf(Arguments.noNulls(owner, "pairs", pairs));
    if (second != null && second.size() != first.size()) {
      throw Arguments.invalid(
          owner, "the number of pairs", second.size(), "that of the texts, " + first.size());
    }
    List<T> results = new ArrayList<>(Collections.nCopies(first.size(), null));
    Batcher.run(
        network(),
        first.size(),
        i -> inputs.encode(owner, i, first.get(i), second == null ? null : second.get(i)),
        (logits, i) -> results.set(i, result.apply(logits)));
    return Collections.unmodifiableList(results);
  }

  Encoding encode(String owner, int index, String text) {
    return inputs.encoding(owner, index, text, null);
  }

  boolean isSingleLabel() {
    return problem.equals(LabelScores.SINGLE_LABEL);
  }

  private Prediction best(float[] logits) {
    return all(logits).getFirst();
  }

  private List<Prediction> all(float[] logits) {
    double[] wide = IntStream.range(0, logits.length).mapToDouble(i -> logits[i]).toArray();
    return new LabelScores(labels(), problem).top(wide, logits.length);
  }

  /** Returns the labels, in the order of the network's outputs. */
  public List<String> labels() {
    return model.labels();
  }

  /** Returns the most tokens of a text or a pair, with the special tokens. */
  public int maxLength() {
    return inputs.maxLength();
  }

  /** Returns a copy on the same weights that cuts texts to {@link #maxLength()} tokens. */
  public TextClassifier withTruncation() {
    return new TextClassifier(model, problem, inputs.withTruncation());
  }

  /** Returns the model's tokenizer. */
  public Tokenizer tokenizer() {
    return inputs.tokenizer();
  }

  /** Returns the network from tokens to logits. Training it changes this classifier. */
  public TextNetwork network() {
    return model.network();
  }

  /** Writes a folder that Cortado and {@code transformers} load. */
  public void save(Path folder) {
    model.save("TextClassifier.save", folder);
  }
}
