package dev.cortado.models.text;

/** What a {@link TextGenerator} wrote after a prompt, and why it ended. It is immutable. */
public final class Completion {
  /** The model gave one of its end tokens. */
  public static final String END = "end";

  /** The text reached a stop sequence. */
  public static final String STOP = "stop";

  /** The limit on tokens was reached, so the text may be unfinished. */
  public static final String LENGTH = "length";

  /** The model's context is full, so the text may be unfinished. */
  public static final String CONTEXT = "context";

  /** The listener returned false. */
  public static final String CANCELED = "canceled";

  private final String text;
  private final int[] ids;
  private final int promptTokens;
  private final String reason;

  Completion(String text, int[] ids, int promptTokens, String reason) {
    this.text = text;
    this.ids = ids;
    this.promptTokens = promptTokens;
    this.reason = reason;
  }

  /** Returns the text that follows the prompt, without special tokens or the stop sequence. */
  public String text() {
    return text;
  }

  /** Returns the id of every generated token, with the end token or those of the stop sequence. */
  public int[] ids() {
    return ids.clone();
  }

  /** Returns how many tokens of the prompt the model read. */
  public int promptTokens() {
    return promptTokens;
  }

  /**
   * Returns {@link #END}, {@link #STOP}, {@link #LENGTH}, {@link #CONTEXT} or {@link #CANCELED}.
   */
  public String reason() {
    return reason;
  }

  /** Returns the text. */
  @Override
  public String toString() {
    return text;
  }
}
