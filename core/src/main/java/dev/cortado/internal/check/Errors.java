package dev.cortado.internal.check;

import dev.cortado.CortadoException;
import java.util.function.Supplier;

/** Does for a call that is not one operator what the dispatcher does for an operator's errors. */
public final class Errors {
  private Errors() {}

  /** Runs a call, and puts its name before the message of any error. */
  public static <T> T naming(String name, Supplier<T> call) {
    try {
      return call.get();
    } catch (CortadoException e) {
      throw new CortadoException(name + ": " + e.getMessage(), e);
    }
  }
}
