package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.encoders.ClassifierNetwork;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.ModelSaver;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Labels the words of a text, as in named-entity recognition. A word's first token decides its
 * label. A text longer than {@link #maxLength()} is read in overlapping windows, so none is refused
 * or cut. Many threads may use a classifier at once.
 */
public final class TokenClassifier {
  private final ClassifierModel model;
  private final Tokenizer tokenizer;
  private final WordTagger tagger;

  private TokenClassifier(
      ModelFiles files, Config config, boolean newHead, Device device, DType dtype) {
    model =
        ClassifierModel.load(
            files,
            config,
            ClassifierNetwork.Kind.TOKEN,
            newHead,
            device,
            dtype,
            ModelSaver.TOKENIZER_FILES);
    tokenizer = Tokenizer.load(files);
    tagger =
        new WordTagger(
            model, tokenizer, Math.min(model.network().maxLength(), tokenizer.maxLength()));
  }

  /** Loads a model that was fine-tuned to classify tokens onto the CPU, as float32. */
  public static TokenClassifier load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /** Loads such a model onto a device, with weights of a float type. */
  public static TokenClassifier load(ModelFiles files, Device device, DType dtype) {
    LoadArguments.check("TokenClassifier.load", files, device, dtype);
    return ModelLoader.whole(
        files, () -> new TokenClassifier(files, ModelLoader.config(files), false, device, dtype));
  }

  /**
   * Loads any encoder onto the CPU, as float32, and gives it a random head for these labels. Its
   * predictions mean nothing until its {@link #network()} is trained.
   */
  public static TokenClassifier withNewHead(ModelFiles files, List<String> labels) {
    return withNewHead(files, labels, Device.cpu(), DType.FLOAT32);
  }

  /** Loads any encoder onto a device, with weights of a float type, and gives it a random head. */
  public static TokenClassifier withNewHead(
      ModelFiles files, List<String> labels, Device device, DType dtype) {
    String owner = "TokenClassifier.withNewHead";
    LoadArguments.check(owner, files, device, dtype);
    Arguments.noNulls(owner, "labels", labels);
    return ModelLoader.whole(
        files,
        () -> {
          Config config = Labels.with(owner, ModelLoader.config(files), labels);
          return new TokenClassifier(files, config, true, device, dtype);
        });
  }

  /**
   * Returns a text's entities, in order. Words labeled "O" are in none. Labels may follow BIO,
   * IOB1, BIOES or BILOU; without such a prefix, neighbors with the same label are one entity.
   */
  public List<Entity> classify(String text) {
    return classify(List.of(Arguments.notNull("TokenClassifier.classify", "text", text)))
        .getFirst();
  }

  /** Returns the entities of each text, in order. */
  public List<List<Entity>> classify(List<String> texts) {
    List<String> copy = List.copyOf(Arguments.noNulls("TokenClassifier.classify", "texts", texts));
    List<List<Entity>> results = new ArrayList<>();
    tagger.run(
        copy.size(),
        index -> tokenizer.encode(copy.get(index)),
        (words, index) -> {
          EntityGrouper grouper = new EntityGrouper(copy.get(index));
          words.forEach(word -> grouper.add(word.tag(), word.start(), word.end()));
          results.add(grouper.finish());
        });
    return Collections.unmodifiableList(results);
  }

  /**
   * Returns a label, such as "B-PER", for each word of a text that is already split. A word without
   * tokens, such as a lone control character, gets "O" with a score of 0.
   */
  public List<Prediction> tag(List<String> words) {
    return tagAll(List.of(Arguments.noNulls("TokenClassifier.tag", "words", words))).getFirst();
  }

  /** Returns {@link #tag} of each sentence, in order. */
  public List<List<Prediction>> tagAll(List<? extends List<String>> sentences) {
    String owner = "TokenClassifier.tagAll";
    List<List<String>> copy = List.copyOf(Arguments.noNulls(owner, "sentences", sentences));
    copy.forEach(words -> Arguments.noNulls(owner, "a sentence", words));
    List<List<Prediction>> results = new ArrayList<>();
    tagger.run(
        copy.size(),
        index -> tokenizer.encodeWords(copy.get(index)),
        (words, index) -> {
          Prediction[] tags = new Prediction[copy.get(index).size()];
          Arrays.fill(tags, new Prediction(EntityGrouper.OUTSIDE, 0));
          words.forEach(word -> tags[word.index()] = word.tag());
          results.add(List.of(tags));
        });
    return Collections.unmodifiableList(results);
  }

  /** Returns the logits (K, labels) of the tokens at some places, counted over all of a batch. */
  NDArray logitsAt(TokenBatch tokens, NDArray places) {
    return model.layers().forwardAt(tokens.ids(), tokens.mask(), places);
  }

  /** Returns the labels, in the order of the network's outputs. */
  public List<String> labels() {
    return model.labels();
  }

  /** Returns the most tokens that the network reads at once, with the special tokens. */
  public int maxLength() {
    return tagger.maxLength();
  }

  /** Returns the model's tokenizer. */
  public Tokenizer tokenizer() {
    return tokenizer;
  }

  /** Returns the network from tokens to their logits. Training it changes this classifier. */
  public TextNetwork network() {
    return model.network();
  }

  /** Writes a folder that Cortado and {@code transformers} load. */
  public void save(Path folder) {
    model.save("TokenClassifier.save", folder);
  }
}
