package dev.cortado.models.internal.tokenizer;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.config.Config;

/** BERT's model: takes the longest token at each place, or gives up on the whole word. */
final class WordPiece implements TokenModel {
  private final Trie trie;
  private final int continuation;
  private final int unknown;
  private final int maxWordLength;

  WordPiece(Config config, TokenTable vocabulary) {
    trie = vocabulary.trie();
    continuation = trie.walk(Trie.ROOT, config.string("continuing_subword_prefix", "##"));
    maxWordLength = config.integer("max_input_chars_per_word", 100);
    String token = config.string("unk_token", "[UNK]");
    unknown = vocabulary.id(token);
    if (unknown == Trie.NONE) {
      throw vocabulary.error("the vocabulary lacks the unknown token " + FileErrors.quote(token));
    }
  }

  @Override
  public void tokenize(AlignedText text, int from, int to, TokenList out) {
    int before = out.size;
    if (to - from > maxWordLength || !split(text, from, to, out)) {
      out.size = before;
      out.add(unknown, text, from, to);
    }
  }

  private boolean split(AlignedText text, int from, int to, TokenList out) {
    for (int start = from; start < to; ) {
      int node = start == from ? Trie.ROOT : continuation;
      int id = Trie.NONE;
      int end = start;
      for (int i = start; i < to && node != Trie.NONE; i++) {
        node = trie.next(node, text.points[i]);
        if (out.allowedId(trie, node) != Trie.NONE) {
          id = trie.id(node);
          end = i + 1;
        }
      }
      if (id == Trie.NONE) {
        return false;
      }
      out.add(id, text, start, end);
      start = end;
    }
    return true;
  }
}
