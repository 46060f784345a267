package dev.cortado.models.internal.pretrained;

import dev.cortado.CortadoException;

/** A text that has too many tokens. It keeps its parts, so that a command can name its options. */
public final class TooLongException extends CortadoException {
  private static final long serialVersionUID = 1L;

  private final String problem;
  private final int tokensLeft;

  /**
   * Takes the problem without any remedy in Java.
   *
   * @param tokensLeft how many tokens could still be generated, or 0
   */
  public TooLongException(String message, String problem, int tokensLeft) {
    super(message);
    this.problem = problem;
    this.tokensLeft = tokensLeft;
  }

  public String problem() {
    return problem;
  }

  public int tokensLeft() {
    return tokensLeft;
  }
}
