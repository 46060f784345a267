package dev.cortado.models.text;

import dev.cortado.internal.check.Arguments;
import dev.cortado.io.TaggedSentence;
import dev.cortado.nn.data.DataLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Labeled texts or sentences, tokenized once for the classifier that they train. It is immutable.
 *
 * {@snippet :
 * try (DataLoader<TrainingBatch> loader = TrainingSet.of(tagger, sentences).loader(16, 1)) {
 *   Trainer.builder(tagger.network(), optimizer, loader, TrainingBatch::losses).build().fit();
 * }
 * }
 */
public final class TrainingSet {
  private static final String OWNER = "TrainingSet.of";

  private final TrainingBatch.Network network;
  private final Tokenizer tokenizer;
  private final List<TrainingBatch.Sample> samples;

  private TrainingSet(
      TrainingBatch.Network network, Tokenizer tokenizer, List<TrainingBatch.Sample> samples) {
    Arguments.atLeast(OWNER, "the number of samples that have tokens", samples.size(), 1);
    this.network = network;
    // Positions count from the first column, as they do when the classifier predicts.
    this.tokenizer = tokenizer.withPaddingSide("right");
    this.samples = samples;
  }

  /**
   * Pairs each text with one of the classifier's labels.
   *
   * @throws dev.cortado.CortadoException if a label is not the classifier's, or a text is too long
   *     and the classifier is not {@link TextClassifier#withTruncation()}
   */
  public static TrainingSet of(TextClassifier classifier, List<String> texts, List<String> labels) {
    Arguments.notNull(OWNER, "classifier", classifier);
    List<String> allTexts = List.copyOf(Arguments.noNulls(OWNER, "texts", texts));
    List<String> allLabels = List.copyOf(Arguments.noNulls(OWNER, "labels", labels));
    if (labels.size() != texts.size()) {
      throw Arguments.invalid(
          OWNER, "the number of labels", labels.size(), "that of the texts, " + texts.size());
    }
    Map<String, Integer> ids = labelIds(classifier.labels());
    if (!classifier.isSingleLabel()) {
      throw Arguments.invalid(
          OWNER, "the classifier", "multi-label or a regression", "one that picks one label");
    }
    List<TrainingBatch.Sample> samples = new ArrayList<>();
    for (int i = 0; i < allTexts.size(); i++) {
      int[] label = {idOf(ids, allLabels.get(i), i)};
      samples.add(new TrainingBatch.Sample(classifier.encode(OWNER, i, allTexts.get(i)), label));
    }
    return new TrainingSet(
        (tokens, _) -> classifier.network().forward(tokens.ids(), tokens.mask()),
        classifier.tokenizer(),
        samples);
  }

  /**
   * Gives each word's label to its first token. A word without tokens is not trained on. A sentence
   * that is too long for the model becomes several samples, so that every word is.
   *
   * @throws dev.cortado.CortadoException if a label is not the classifier's
   */
  public static TrainingSet of(TokenClassifier classifier, List<TaggedSentence> sentences) {
    Arguments.notNull(OWNER, "classifier", classifier);
    Arguments.noNulls(OWNER, "sentences", sentences);
    Map<String, Integer> ids = labelIds(classifier.labels());
    Tokenizer tokenizer = classifier.tokenizer();
    List<TrainingBatch.Sample> samples = new ArrayList<>();
    int index = 0;
    for (TaggedSentence sentence : sentences) {
      Encoding whole = tokenizer.encodeWords(sentence.words());
      int lastWord = -1;
      for (Encoding part : tokenizer.windows(whole, classifier.maxLength(), 0)) {
        int[] words = part.wordIndices();
        int[] targets = new int[words.length];
        Arrays.fill(targets, TrainingBatch.UNLABELED);
        int lastBefore = lastWord;
        for (int token = 0; token < words.length; token++) {
          if (words[token] > lastWord) {
            lastWord = words[token];
            targets[token] = idOf(ids, sentence.labels().get(lastWord), index);
          }
        }
        if (lastWord > lastBefore) {
          samples.add(new TrainingBatch.Sample(part, targets));
        }
      }
      index++;
    }
    return new TrainingSet(classifier::logitsAt, tokenizer, samples);
  }

  /** Returns the number of samples. */
  public int size() {
    return samples.size();
  }

  /**
   * Returns a loader of shuffled batches, each of samples of similar length. A batch's arrays are
   * freed when the next is taken. The caller closes the loader.
   */
  public DataLoader<TrainingBatch> loader(int batchSize, long seed) {
    return DataLoader.builder(samples, batch -> new TrainingBatch(network, tokenizer, batch))
        .batchSize(batchSize)
        .shuffle(seed)
        .bucketBy(sample -> sample.encoding.size())
        .releaseBatches(true)
        .build();
  }

  private static Map<String, Integer> labelIds(List<String> labels) {
    Arguments.atLeast(OWNER, "the number of the classifier's labels", labels.size(), 2);
    Map<String, Integer> ids = new HashMap<>();
    for (int id = 0; id < labels.size(); id++) {
      ids.putIfAbsent(labels.get(id), id);
    }
    return ids;
  }

  private static int idOf(Map<String, Integer> ids, String label, int index) {
    Integer id = ids.get(label);
    if (id == null) {
      throw Arguments.invalid(
          OWNER,
          "a label at index " + index,
          '"' + label + '"',
          "one of the classifier's labels()");
    }
    return id;
  }
}
