package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.table.AmbiguityException;
import dev.cortado.io.internal.table.TextSetting;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Thrown when a text file is ambiguous, and needs an explicit setting. The message names the Java
 * calls that give one. A program with command-line options can build its own message from {@link
 * #problem} and {@link #settings}.
 */
public final class SettingNeededException extends CortadoException {
  private static final long serialVersionUID = 1L;

  /** The message without its advice. */
  private final String problem;

  /** An array, since List is not Serializable. */
  private final String[] settings;

  private SettingNeededException(String problem, List<TextSetting> settings) {
    super(
        problem
            + settings.stream().map(s -> s.advice).collect(Collectors.joining(", or ", "; ", "")));
    this.problem = problem;
    this.settings = settings.stream().map(setting -> setting.key).toArray(String[]::new);
  }

  /** Converts a failure that an {@link AmbiguityException} caused; returns others unchanged. */
  static CortadoException ifAmbiguous(CortadoException failure) {
    return failure.getCause() instanceof AmbiguityException cause
        ? new SettingNeededException(String.valueOf(failure.getMessage()), cause.settings())
        : failure;
  }

  /** Returns the part of the message that names the file and the cause. */
  public String problem() {
    return problem;
  }

  /**
   * Returns the settings that could resolve it, most likely first: names of methods of {@link
   * Table.Reader}, such as "headerLine", or "manifestColumns" and "conllColumns" for the columns of
   * a {@link Manifest} and of a {@link Conll} file.
   */
  public List<String> settings() {
    return List.of(settings);
  }
}
