package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import dev.cortado.models.internal.config.Config;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** SentencePiece's model (Kudo, 2018): the most probable split of a word, found by Viterbi. */
final class Unigram implements TokenModel {
  /** How much less likely than the rarest token an unknown character is, as a logarithm. */
  private static final double UNKNOWN_PENALTY = 10;

  private final Trie trie;
  private final double[] scores;
  private final int unknown;
  private final double unknownScore;
  private final int @Nullable [] byteIds;

  Unigram(Config config, TokenTable vocabulary) {
    trie = vocabulary.trie();
    scores = vocabulary.scores();
    if (scores.length != vocabulary.size()) {
      throw vocabulary.error("a Unigram vocabulary must be a list of tokens with their scores");
    }
    unknown = config.integer("unk_id", Trie.NONE);
    if (unknown < Trie.NONE || unknown >= scores.length) {
      throw config.invalid("unk_id", "an id of the vocabulary");
    }
    unknownScore = Arrays.stream(scores).min().orElse(0) - UNKNOWN_PENALTY;
    byteIds = config.flag("byte_fallback", false) ? vocabulary.byteIds() : null;
  }

  @Override
  public void tokenize(AlignedText text, int from, int to, TokenList out) {
    int length = to - from;
    // For each prefix, the score of its best split and that split's last token.
    double[] best = new double[length + 1];
    int[] lastId = new int[length + 1];
    int[] lastLength = new int[length + 1];
    for (int start = 0; start < length; start++) {
      int node = Trie.ROOT;
      for (int end = start + 1; end <= length && node != Trie.NONE; end++) {
        node = trie.next(node, text.points[from + end - 1]);
        int id = out.allowedId(trie, node);
        if (id != Trie.NONE || end == start + 1) {
          double score = best[start] + (id == Trie.NONE ? unknownScore : scores[id]);
          if (lastLength[end] == 0 || score > best[end]) {
            best[end] = score;
            lastId[end] = id == Trie.NONE ? unknown : id;
            lastLength[end] = end - start;
          }
        }
      }
    }
    int[] ends = new int[length];
    int count = 0;
    for (int end = length; end > 0; end -= lastLength[end]) {
      // A run of unknown characters is one token.
      if (count == 0 || lastId[end] != unknown || lastId[ends[count - 1]] != unknown) {
        ends[count++] = end;
      }
    }
    for (int start = 0; count > 0; start = ends[count]) {
      int end = ends[--count];
      if (lastId[end] == unknown) {
        addUnknown(text, from + start, from + end, out);
      } else {
        out.add(lastId[end], text, from + start, from + end);
      }
    }
  }

  private void addUnknown(AlignedText text, int from, int to, TokenList out) {
    if (unknown == Trie.NONE) {
      throw new CortadoException(
          "the tokenizer has no token for U+%04X at index %d, and no unknown token"
              .formatted(text.points[from], text.starts[from]));
    }
    int node = Trie.ROOT;
    boolean covered = true;
    for (int i = from; i < to; i++) {
      node = trie.next(node, text.points[i]);
      covered &= byteIds != null && Utf8Bytes.covers(byteIds, text.points[i]);
    }
    int id = out.allowedId(trie, node);
    if (id != Trie.NONE || byteIds == null || !covered) {
      out.add(id == Trie.NONE ? unknown : id, text, from, to);
      return;
    }
    for (int i = from; i < to; i++) {
      for (int b = 0; b < Utf8Bytes.length(text.points[i]); b++) {
        out.add(byteIds[Utf8Bytes.byteAt(text.points[i], b)], text, from, to);
      }
    }
  }
}
