package dev.cortado.internal.check;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** Warns of a call that is valid but often a mistake, and which may be made in every step. */
public final class OneTimeWarning {
  private final String logger;
  private final AtomicBoolean logged = new AtomicBoolean();

  public OneTimeWarning(String logger) {
    this.logger = logger;
  }

  /** Logs the message, unless this warning has been logged before. */
  public void log(Supplier<String> message) {
    if (logged.compareAndSet(false, true)) {
      LoggerFactory.getLogger(logger).warn("{}", message.get());
    }
  }
}
