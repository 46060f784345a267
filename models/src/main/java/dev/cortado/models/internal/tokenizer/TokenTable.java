package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The tokens of a model and their ids. It is filled while loading, and only read afterwards. */
final class TokenTable {
  static final int MAX_SIZE = 1 << 22;

  /** Finding a token takes up to this many steps at each place of a text. */
  static final int MAX_TOKEN_LENGTH = 1024;

  private final String source;
  private @Nullable String[] tokens = new String[1024];
  private double[] scores = new double[0];
  private int size;
  private @Nullable Trie trie;

  /** Creates an empty one; {@code source} names its file in errors. */
  TokenTable(String source) {
    this.source = source;
  }

  void put(String token, int id) {
    check(token, id);
    if (id >= tokens.length) {
      tokens = Arrays.copyOf(tokens, Math.min(2 * id, MAX_SIZE));
    }
    String other = tokens[id];
    if (other != null && !other.equals(token)) {
      throw error(FileErrors.quote(token) + " and " + FileErrors.quote(other) + " share id " + id);
    }
    tokens[id] = token;
    size = Math.max(size, id + 1);
  }

  /** Adds the next token, with its log probability. */
  void add(String token, double score) {
    put(token, size);
    if (size > scores.length) {
      scores = Arrays.copyOf(scores, tokens.length);
    }
    scores[size - 1] = score;
  }

  /** Refuses a token that is past the limits. */
  void check(String token, int id) {
    if (id < 0 || id >= MAX_SIZE) {
      throw error(
          FileErrors.quote(token) + " has the id " + id + "; expected 0 to " + (MAX_SIZE - 1));
    }
    if (token.length() > MAX_TOKEN_LENGTH) {
      throw error(
          "token %d has %d characters; expected %d at most"
              .formatted(id, token.length(), MAX_TOKEN_LENGTH));
    }
  }

  CortadoException error(String problem) {
    return new CortadoException(FileErrors.printable(source + ": " + problem));
  }

  /** Returns one more than the largest id. */
  int size() {
    return size;
  }

  @Nullable String token(int id) {
    return id < size ? tokens[id] : null;
  }

  /** Returns a token's id, or {@link Trie#NONE}. */
  int id(String token) {
    return trie().id(trie().walk(Trie.ROOT, token));
  }

  /** Returns the log probabilities by id, which only a Unigram vocabulary has. */
  double[] scores() {
    return Arrays.copyOf(scores, Math.min(size, scores.length));
  }

  /** Returns the index, which the first call builds: the last of equal tokens wins. */
  Trie trie() {
    if (trie == null) {
      trie = new Trie(size);
      for (int id = 0; id < size; id++) {
        String token = tokens[id];
        if (token != null) {
          trie.put(token, id);
        }
      }
    }
    return trie;
  }

  /** Returns the ids of the tokens {@code <0x00>} to {@code <0xFF>}. */
  int[] byteIds() {
    int[] ids = new int[256];
    for (int b = 0; b < ids.length; b++) {
      ids[b] = id("<0x" + HexFormat.of().withUpperCase().toHexDigits((byte) b) + ">");
    }
    return ids;
  }
}
