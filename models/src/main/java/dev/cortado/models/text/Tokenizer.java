package dev.cortado.models.text;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.tokenizer.Template;
import dev.cortado.models.internal.tokenizer.TokenList;
import dev.cortado.models.internal.tokenizer.TokenizerLoader;
import dev.cortado.models.internal.tokenizer.Truncation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Turns text into the ids that a pretrained model expects, and ids into text. It is immutable and
 * safe for many threads; each {@code with} method returns a copy that shares the vocabulary.
 *
 * <p>It cuts no text unless {@link #withTruncation(int)} asks for it, whatever its files say. A
 * text may have 16,777,216 characters, and a lone surrogate counts as U+FFFD.
 */
public final class Tokenizer {
  private static final List<String> SIDES = List.of("left", "right");

  private final TokenizerLoader.Loaded loaded;
  private final Template template;
  private final Truncation truncation;
  private final boolean padLeft;
  private final boolean specialAsText;

  private Tokenizer(
      TokenizerLoader.Loaded loaded,
      Template template,
      Truncation truncation,
      boolean padLeft,
      boolean specialAsText) {
    this.loaded = loaded;
    this.template = template;
    this.truncation = truncation;
    this.padLeft = padLeft;
    this.specialAsText = specialAsText;
  }

  /**
   * Loads a model's tokenizer from tokenizer.json, from vocab.txt, or from vocab.json and
   * merges.txt, with the settings in tokenizer_config.json.
   *
   * @throws CortadoException if the files are missing or damaged, or name a part that is not
   *     supported
   */
  public static Tokenizer load(ModelFiles files) {
    Arguments.notNull("Tokenizer.load", "files", files);
    TokenizerLoader.Loaded loaded = ModelLoader.whole(files, () -> TokenizerLoader.load(files));
    Truncation none = new Truncation(Integer.MAX_VALUE, "longest_first", loaded.truncateLeft());
    return new Tokenizer(loaded, loaded.template(), none, loaded.padLeft(), loaded.specialAsText());
  }

  /**
   * Returns a copy that cuts each encoding to {@code maxLength} tokens, special ones included. Of a
   * pair, it cuts the longer text first.
   */
  public Tokenizer withTruncation(int maxLength) {
    return withTruncation(maxLength, "longest_first");
  }

  /**
   * Returns a copy that cuts each encoding to {@code maxLength} tokens. Encoding throws if that
   * would leave nothing of a text.
   *
   * @param strategy which text of a pair to cut: "longest_first", "only_first" or "only_second"
   */
  public Tokenizer withTruncation(int maxLength, String strategy) {
    String owner = "Tokenizer.withTruncation";
    Arguments.atLeast(owner, "maxLength", maxLength, 1);
    oneOf(owner, "strategy", strategy, Truncation.STRATEGIES);
    Truncation changed = new Truncation(maxLength, strategy, truncation.left());
    return new Tokenizer(loaded, template, changed, padLeft, specialAsText);
  }

  /** Returns a copy whose truncation cuts texts on the "left" or the "right". */
  public Tokenizer withTruncationSide(String side) {
    boolean left = oneOf("Tokenizer.withTruncationSide", "side", side, SIDES).equals("left");
    Truncation changed = new Truncation(truncation.maxLength(), truncation.strategy(), left);
    return new Tokenizer(loaded, template, changed, padLeft, specialAsText);
  }

  /** Returns a copy that pads on the "left" or the "right". */
  public Tokenizer withPaddingSide(String side) {
    boolean left = oneOf("Tokenizer.withPaddingSide", "side", side, SIDES).equals("left");
    return new Tokenizer(loaded, template, truncation, left, specialAsText);
  }

  /** Returns a copy that adds no special tokens, such as {@code [CLS]}, around the texts. */
  public Tokenizer withoutSpecialTokens() {
    return new Tokenizer(
        loaded, template.withoutSpecialTokens(), truncation, padLeft, specialAsText);
  }

  /**
   * Returns a copy that reads a special token within a text, such as {@code [SEP]}, as the
   * characters that spell it. Use it for text that must not steer the model.
   */
  public Tokenizer withSpecialTokensAsText() {
    return new Tokenizer(loaded, template, truncation, padLeft, true);
  }

  /** Returns a copy that converts text to lower case first, as some sentence models ask. */
  Tokenizer lowerCased() {
    return new Tokenizer(loaded.lowerCased(), template, truncation, padLeft, specialAsText);
  }

  /** Encodes a text. */
  public Encoding encode(String text) {
    return join(tokenize("text", text), null);
  }

  /** Encodes two texts as one input, such as a question and a passage. */
  public Encoding encode(String text, String pair) {
    return join(tokenize("text", text), tokenize("pair", pair));
  }

  /**
   * Encodes a text that is already split into words, each as it would be after a space. Word
   * indices are those of the list, and offsets are within each word. A word may get no token.
   */
  public Encoding encodeWords(List<String> words) {
    Arguments.noNulls("Tokenizer.encodeWords", "words", words);
    return join(loaded.pipeline().tokenizeWords(words, specialAsText), null);
  }

  /** Encodes texts, and pads them to the longest. */
  public TokenBatch encodeBatch(List<String> texts) {
    Arguments.noNulls("Tokenizer.encodeBatch", "texts", texts);
    return pad(texts.stream().map(this::encode).toList());
  }

  /** Pads encodings to the longest. */
  public TokenBatch pad(List<Encoding> encodings) {
    return pad(encodings, longest(encodings));
  }

  /**
   * Pads encodings to a length, which none may exceed. A tokenizer with no padding token pads with
   * its end token, or else with id 0.
   */
  public TokenBatch pad(List<Encoding> encodings, int length) {
    Arguments.atLeast("Tokenizer.pad", "length", length, longest(encodings));
    int padId = specialId("pad").orElse(specialId("eos").orElse(0));
    return new TokenBatch(encodings, length, padId, padLeft);
  }

  /**
   * Splits an encoding into windows, each with this tokenizer's special tokens. Offsets and word
   * indices stay those of the whole text. Of a pair, each window has all of the first text.
   *
   * @param maxLength the most tokens of a window, special ones included
   * @param stride how many tokens each window shares with the one before it
   */
  public List<Encoding> windows(Encoding encoding, int maxLength, int stride) {
    String owner = "Tokenizer.windows";
    boolean pair = Arguments.notNull(owner, "encoding", encoding).isPair();
    Arguments.atLeast(owner, "stride", stride, 0);
    TokenList first = encoding.text(0);
    TokenList text = pair ? encoding.text(1) : first;
    int fixed = template.added(pair) + (pair ? first.size() : 0);
    Arguments.atLeast(owner, "maxLength", maxLength, fixed + Math.min(stride + 1L, text.size()));
    List<Encoding> windows = new ArrayList<>();
    for (int start = 0, end = -1; end < text.size(); start = end - stride) {
      end = start + Math.min(maxLength - fixed, text.size() - start);
      TokenList part = text.slice(start, end);
      Template.Joined joined = pair ? template.join(first, part) : template.join(part, null);
      windows.add(new Encoding(loaded.pipeline(), joined, pair, encoding.truncatedTokens()));
    }
    return List.copyOf(windows);
  }

  /**
   * Returns the text of ids, without special tokens. Bytes that form no character become U+FFFD,
   * and an id that has no token gives no text.
   */
  public String decode(int[] ids) {
    return decode(ids, false);
  }

  /** Returns the text of ids, special tokens included. */
  public String decodeWithSpecialTokens(int[] ids) {
    return decode(ids, true);
  }

  /** Starts to decode ids one at a time, as {@link #decode} would all at once. */
  public DecodeStream decodeStream() {
    return new DecodeStream(loaded.pipeline(), loaded.decoder(), false);
  }

  /**
   * Returns the most tokens that tokenizer_config.json says the model takes, or {@link
   * Integer#MAX_VALUE} if it gives no limit. Encoding does not enforce it.
   */
  public int maxLength() {
    return loaded.maxLength();
  }

  /** Returns one more than the largest id, counting added tokens. */
  public int vocabularySize() {
    return loaded.pipeline().size();
  }

  /** Returns the id of a token as the vocabulary spells it, if there is one. */
  public OptionalInt id(String token) {
    int id = loaded.pipeline().id(Arguments.notNull("Tokenizer.id", "token", token));
    return id < 0 ? OptionalInt.empty() : OptionalInt.of(id);
  }

  /** Returns the token of an id, if there is one. */
  public Optional<String> token(int id) {
    return id < 0 ? Optional.empty() : Optional.ofNullable(loaded.pipeline().token(id));
  }

  /**
   * Returns the id of the special token with a role, if there is one.
   *
   * @param role "bos", "eos", "unk", "sep", "pad", "cls" or "mask"
   */
  public OptionalInt specialId(String role) {
    Integer id =
        loaded.roles().get(oneOf("Tokenizer.specialId", "role", role, TokenizerLoader.ROLES));
    return id == null ? OptionalInt.empty() : OptionalInt.of(id);
  }

  private TokenList tokenize(String name, String text) {
    Arguments.notNull("Tokenizer.encode", name, text);
    return loaded.pipeline().tokenize(text, specialAsText);
  }

  private Encoding join(TokenList first, @Nullable TokenList second) {
    boolean pair = second != null;
    int whole = first.size() + (second == null ? 0 : second.size()) + template.added(pair);
    Template.Joined joined = truncation.join(template, first, second);
    return new Encoding(loaded.pipeline(), joined, pair, whole - joined.tokens().size());
  }

  private String decode(int[] ids, boolean keepSpecial) {
    DecodeStream stream = new DecodeStream(loaded.pipeline(), loaded.decoder(), keepSpecial);
    for (int id : Arguments.notNull("Tokenizer.decode", "ids", ids)) {
      stream.accept(id);
    }
    return stream.finish();
  }

  private static int longest(List<Encoding> encodings) {
    Arguments.noNulls("Tokenizer.pad", "encodings", encodings);
    return encodings.stream().mapToInt(Encoding::size).max().orElse(0);
  }

  private static String oneOf(String owner, String name, String value, List<String> options) {
    if (!options.contains(Arguments.notNull(owner, name, value))) {
      throw Arguments.invalid(owner, name, value, "one of " + String.join(", ", options));
    }
    return value;
  }
}
