package dev.cortado.models.text;

import dev.cortado.models.internal.tokenizer.Pipeline;
import dev.cortado.models.internal.tokenizer.Template;
import dev.cortado.models.internal.tokenizer.TokenList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * The tokens of a text or a pair of texts. It is immutable: each method returns a new array, with
 * an element for each token.
 */
public final class Encoding {
  private final Pipeline pipeline;
  private final Template.Joined joined;
  private final boolean pair;
  private final int truncated;

  Encoding(Pipeline pipeline, Template.Joined joined, boolean pair, int truncated) {
    this.pipeline = pipeline;
    this.joined = joined;
    this.pair = pair;
    this.truncated = truncated;
  }

  /** Returns the number of tokens, special ones included. */
  public int size() {
    return joined.tokens().size();
  }

  /** Returns the ids, which are a network's input. */
  public int[] ids() {
    return joined.tokens().ids();
  }

  /** Returns the type ids, by which networks such as BERT tell the texts of a pair apart. */
  public int[] typeIds() {
    return joined.typeIds().clone();
  }

  /** Returns the tokens as the vocabulary spells them, such as {@code ##ing}. */
  public List<String> tokens() {
    return Arrays.stream(ids())
        .mapToObj(id -> Objects.requireNonNullElse(pipeline.token(id), ""))
        .toList();
  }

  /**
   * Returns where each token starts in its text, as an index for {@link String#substring}. Tokens
   * that share a character each span all of it. An added special token starts and ends at 0.
   */
  public int[] starts() {
    return joined.tokens().starts();
  }

  /** Returns the index after each token's last character in its text. */
  public int[] ends() {
    return joined.tokens().ends();
  }

  /** Returns the index of each token's word within its text, or -1 for an added special token. */
  public int[] wordIndices() {
    return joined.tokens().words();
  }

  /**
   * Returns 0 for a token of the first text, 1 of the second, and -1 for an added special token.
   */
  public int[] textIndices() {
    return joined.sequences().clone();
  }

  /** Returns which tokens the tokenizer added around the texts, such as {@code [CLS]}. */
  public boolean[] specialTokenMask() {
    boolean[] mask = new boolean[size()];
    for (int i = 0; i < mask.length; i++) {
      mask[i] = joined.sequences()[i] == Template.NONE;
    }
    return mask;
  }

  /** Returns how many tokens {@link Tokenizer#withTruncation(int)} cut off. */
  public int truncatedTokens() {
    return truncated;
  }

  boolean isPair() {
    return pair;
  }

  /** Returns the tokens of the first or the second text. */
  TokenList text(int index) {
    int[] sequences = joined.sequences();
    int start = 0;
    while (start < sequences.length && sequences[start] != index) {
      start++;
    }
    int end = start;
    while (end < sequences.length && sequences[end] == index) {
      end++;
    }
    return joined.tokens().slice(start, end);
  }

  /** Returns the list of tokens as text. */
  @Override
  public String toString() {
    return tokens().toString();
  }
}
