package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.AddedTokenFinder.Match;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns one text into tokens: added tokens, normalizers, pre-tokenizers and then the model. */
public final class Pipeline {
  /** The most UTF-16 units of a text. */
  public static final int MAX_TEXT_LENGTH = 1 << 24;

  private final TokenTable vocabulary;
  private final Map<Integer, AddedToken> added;
  private final Map<String, Integer> addedIds = new HashMap<>();
  private final BitSet special = new BitSet();
  private final AddedTokenFinder rawFinder;
  private final AddedTokenFinder normalizedFinder;
  private final List<TextNormalizer> normalizers;
  private final List<PreTokenizer> preTokenizers;
  private final TokenModel model;
  private final @Nullable OffsetTrimmer trimmer;
  private final boolean byteLevel;
  private final int size;

  Pipeline(
      TokenTable vocabulary,
      Map<Integer, AddedToken> added,
      List<TextNormalizer> normalizers,
      List<PreTokenizer> preTokenizers,
      TokenModel model,
      @Nullable OffsetTrimmer trimmer) {
    this.vocabulary = vocabulary;
    this.added = new HashMap<>(added);
    this.normalizers = normalizers;
    this.preTokenizers = preTokenizers;
    this.model = model;
    this.trimmer = trimmer;
    int largest = vocabulary.size() - 1;
    for (Map.Entry<Integer, AddedToken> token : added.entrySet()) {
      addedIds.put(token.getValue().content(), token.getKey());
      special.set(token.getKey(), token.getValue().special());
      largest = Math.max(largest, token.getKey());
    }
    size = largest + 1;
    boolean bytes = false;
    for (PreTokenizer step : preTokenizers) {
      bytes |= step instanceof ByteLevel;
    }
    byteLevel = bytes;
    rawFinder =
        new AddedTokenFinder(this.added, token -> token.normalized() ? "" : token.content());
    normalizedFinder =
        new AddedTokenFinder(this.added, token -> token.normalized() ? spelling(token) : "");
  }

  private String spelling(AddedToken token) {
    return normalize(AlignedText.of(token.content())).toString();
  }

  private AlignedText normalize(AlignedText text) {
    for (TextNormalizer normalizer : normalizers) {
      text = normalizer.apply(text);
    }
    return text;
  }

  /** Returns a copy that converts text to lower case before its own normalizers. */
  public Pipeline lowerCased() {
    List<TextNormalizer> steps = new ArrayList<>(normalizers);
    steps.addFirst(Normalizers.of(Config.of("", Map.of("type", "Lowercase"))));
    return new Pipeline(vocabulary, added, steps, preTokenizers, model, trimmer);
  }

  /** Returns one more than the largest id. */
  public int size() {
    return size;
  }

  /** Returns a token's id, or -1. */
  public int id(String token) {
    Integer id = addedIds.get(token);
    return id != null ? id : vocabulary.id(token);
  }

  public @Nullable String token(int id) {
    AddedToken token = added.get(id);
    return token != null ? token.content() : vocabulary.token(id);
  }

  /** Returns what the decoder gets for an id: an added token as it is looked for. */
  public @Nullable String tokenToDecode(int id) {
    AddedToken token = added.get(id);
    return token != null && token.normalized() ? spelling(token) : token(id);
  }

  public boolean isSpecial(int id) {
    return special.get(id);
  }

  public TokenList tokenize(String text, boolean specialAsText) {
    checkLength(text.length());
    TokenList out = new TokenList(text.length() / 3 + 4);
    new Run(text, specialAsText, false, out).all();
    return out;
  }

  /** Tokenizes words one by one, each as it would be after a space. */
  public TokenList tokenizeWords(List<String> words, boolean specialAsText) {
    checkLength(words.stream().mapToLong(String::length).sum());
    TokenList out = new TokenList(2 * words.size());
    int index = 0;
    for (String word : words) {
      int before = out.size;
      new Run(word, specialAsText, byteLevel, out).all();
      Arrays.fill(out.words, before, out.size, index++);
    }
    return out;
  }

  private static void checkLength(long length) {
    if (length > MAX_TEXT_LENGTH) {
      throw new CortadoException(
          "a text of %d characters is over the tokenizer's limit of %d; split it"
              .formatted(length, MAX_TEXT_LENGTH));
    }
  }

  /** The work on one text. */
  private final class Run {
    private final String original;
    private final boolean specialAsText;
    private final boolean afterSpace;
    private final TokenList out;
    private final @Nullable OffsetTrimmer trimming;

    Run(String original, boolean specialAsText, boolean afterSpace, TokenList out) {
      this.original = original;
      this.specialAsText = specialAsText;
      this.afterSpace = afterSpace;
      this.out = out;
      out.avoided = specialAsText ? special : null;
      trimming = afterSpace && trimmer != null ? new OffsetTrimmer(true) : trimmer;
    }

    void all() {
      split(AlignedText.of(original), false);
    }

    /** Takes out the added tokens, and passes what lies between them to the next step. */
    private void split(AlignedText text, boolean normalized) {
      AddedTokenFinder finder = normalized ? normalizedFinder : rawFinder;
      for (int at = 0; at < text.size; ) {
        Match match = finder.next(text, at, specialAsText);
        int end = match == null ? text.size : match.start();
        if (at < end && normalized) {
          tokenize(text.slice(at, end));
        } else if (at < end) {
          split(normalize(text.slice(at, end)), true);
        }
        if (match == null) {
          return;
        }
        at = match.end();
        out.add(match.id(), text, end, at);
        out.word++;
        if (trimming != null) {
          trimming.trim(out, out.size - 1, text.slice(end, at).toString(), original);
        }
      }
    }

    private void tokenize(AlignedText text) {
      Words words = new Words(afterSpace ? ByteLevel.withSpace(text) : text, new Spans());
      words.spans().add(0, words.text().size);
      for (PreTokenizer step : preTokenizers) {
        words = step.apply(words);
      }
      int before = out.size;
      for (int w = 0; w < words.spans().size(); w++, out.word++) {
        model.tokenize(words.text(), words.spans().start(w), words.spans().end(w), out);
      }
      for (int i = before; trimming != null && i < out.size; i++) {
        trimming.trim(out, i, Objects.requireNonNull(vocabulary.token(out.ids[i])), original);
      }
    }
  }
}
