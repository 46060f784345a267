package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts the tokens of a text or a pair together with the special tokens that the model expects. */
public final class Template {
  /** Marks a token that belongs to neither text, nor to any word. */
  public static final int NONE = -1;

  /** The tokens of the text {@code sequence}, 0 or 1, or else the special token {@code id}. */
  record Piece(int sequence, int id, int typeId) {
    static Piece text(int sequence, int typeId) {
      return new Piece(sequence, NONE, typeId);
    }

    static Piece special(int id, int typeId) {
      return new Piece(NONE, id, typeId);
    }
  }

  /** The joined tokens, with each one's type id and the text that it came from. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and copied before callers see them.
  public record Joined(TokenList tokens, int[] typeIds, int[] sequences) {}

  private final List<Piece> single;
  private final List<Piece> pair;

  Template(List<Piece> single, List<Piece> pair) {
    this.single = List.copyOf(single);
    this.pair = List.copyOf(pair);
  }

  /** Returns the template that keeps the type ids and adds nothing. */
  public Template withoutSpecialTokens() {
    return new Template(
        single.stream().filter(piece -> piece.sequence != NONE).toList(),
        pair.stream().filter(piece -> piece.sequence != NONE).toList());
  }

  /** Returns how many tokens it adds. */
  public int added(boolean isPair) {
    return isPair ? pair.size() - 2 : single.size() - 1;
  }

  public Joined join(TokenList first, @Nullable TokenList second) {
    if (second != null && pair.isEmpty()) {
      throw new CortadoException("this tokenizer has no template for pairs; encode one text");
    }
    int size = first.size + (second == null ? 0 : second.size) + added(second != null);
    Joined joined = new Joined(new TokenList(size), new int[size], new int[size]);
    TokenList out = joined.tokens;
    for (Piece piece : second == null ? single : pair) {
      int start = out.size;
      if (piece.sequence == NONE) {
        out.add(piece.id, 0, 0, NONE);
      } else {
        TokenList text = piece.sequence == 0 || second == null ? first : second;
        out.addAll(text, 0, text.size);
      }
      Arrays.fill(joined.typeIds, start, out.size, piece.typeId);
      Arrays.fill(joined.sequences, start, out.size, piece.sequence);
    }
    return joined;
  }
}
