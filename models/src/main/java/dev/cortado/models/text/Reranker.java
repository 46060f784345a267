package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.encoders.ClassifierNetwork;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.ModelSaver;
import dev.cortado.models.internal.sentence.SentenceConfig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Scores how well passages answer a query, with a cross-encoder that reads each pair together.
 *
 * <p>A score is the network's logit, passed through the activation that the model's files name, or
 * else a sigmoid. A pair with more than {@link #maxLength()} tokens is refused, unless this is
 * {@link #withTruncation()}. Many threads may use a reranker at once.
 */
public final class Reranker {
  private final ClassifierModel model;
  private final UnaryOperator<NDArray> activation;
  private final String prompt;
  private final TextInputs inputs;

  private Reranker(
      ClassifierModel model, UnaryOperator<NDArray> activation, String prompt, TextInputs inputs) {
    this.model = model;
    this.activation = activation;
    this.prompt = prompt;
    this.inputs = inputs;
  }

  /** Loads a cross-encoder with one output onto the CPU, as float32. */
  public static Reranker load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /** Loads such a model onto a device, with weights of a float type. */
  public static Reranker load(ModelFiles files, Device device, DType dtype) {
    LoadArguments.check("Reranker.load", files, device, dtype);
    return ModelLoader.whole(files, () -> read(files, device, dtype));
  }

  private static Reranker read(ModelFiles files, Device device, DType dtype) {
    Config config = ModelLoader.config(files);
    SentenceConfig sentence = SentenceConfig.ofReranker(files);
    UnaryOperator<NDArray> activation = sentence.scoreActivation(config);
    List<String> saved = new ArrayList<>(ModelSaver.TOKENIZER_FILES);
    saved.addAll(sentence.fileNames());
    ClassifierModel model =
        ClassifierModel.load(
            files, config, ClassifierNetwork.Kind.SEQUENCE, false, device, dtype, saved);
    if (model.labels().size() != 1) {
      throw config.error(
          "the model has %s labels, and a reranker has one; give its pairs to a TextClassifier"
              .formatted(model.labels().size()));
    }
    TextInputs inputs =
        TextInputs.of(
            files, TextInputs.tokenizer(files, sentence), model.network(), sentence.maxLength());
    return new Reranker(model, activation, sentence.defaultPrompt(), inputs);
  }

  /** Returns each passage's score, in order. Higher is better. */
  public double[] score(String query, List<String> passages) {
    return activate(logits("Reranker.score", query, passages));
  }

  /** Returns the passages with their scores, the best first. Ties keep their order. */
  public List<RankedPassage> rank(String query, List<String> passages) {
    List<String> copy = List.copyOf(Arguments.noNulls("Reranker.rank", "passages", passages));
    double[] scores = activate(logits("Reranker.rank", query, copy));
    return IntStream.range(0, scores.length)
        .mapToObj(index -> new RankedPassage(index, copy.get(index), scores[index]))
        .sorted(Comparator.comparingDouble(RankedPassage::score).reversed())
        .toList();
  }

  private double[] logits(String owner, String query, List<String> passages) {
    String prompted = prompt + Arguments.notNull(owner, "query", query);
    List<String> copy = List.copyOf(Arguments.noNulls(owner, "passages", passages));
    double[] logits = new double[copy.size()];
    Batcher.run(
        network(),
        logits.length,
        index -> inputs.encode(owner, index, prompted, copy.get(index)),
        (output, index) -> logits[index] = output[0]);
    return logits;
  }

  /** Works in float64, since a float32 sigmoid rounds the best passages to the same score. */
  private double[] activate(double[] logits) {
    try (var _ = Scope.open()) {
      return activation.apply(NDArray.of(logits)).toDoubleArray();
    }
  }

  /** Returns the most tokens of a query and a passage together, with the special tokens. */
  public int maxLength() {
    return inputs.maxLength();
  }

  /** Returns a copy on the same weights that cuts the longer text of a pair until both fit. */
  public Reranker withTruncation() {
    return new Reranker(model, activation, prompt, inputs.withTruncation());
  }

  /** Returns the model's tokenizer. */
  public Tokenizer tokenizer() {
    return inputs.tokenizer();
  }

  /** Returns the network from the tokens of pairs to logits. Training it changes this reranker. */
  public TextNetwork network() {
    return model.network();
  }

  /** Writes a folder that Cortado, {@code sentence-transformers} and {@code transformers} load. */
  public void save(Path folder) {
    model.save("Reranker.save", folder);
  }
}
