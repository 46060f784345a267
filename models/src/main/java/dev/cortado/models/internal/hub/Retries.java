package dev.cortado.models.internal.hub;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;

/** Counts the failures of one operation, and waits between its attempts. */
final class Retries {
  static final int MAX_ATTEMPTS = 6;
  private static final Duration MAX_PAUSE = Duration.ofMinutes(1);

  private final Duration backoff;
  private int failures;
  private boolean connected;

  Retries(Duration backoff) {
    this.backoff = backoff;
  }

  /** Starts the count again, so that a long download survives any number of cuts. */
  void madeProgress() {
    failures = 0;
    connected = true;
  }

  /** Waits for the next attempt, or throws the failure if there should be none. */
  void pauseOrThrow(HubException failure) throws IOException {
    connected |= failure.kind == HubException.Kind.TRANSIENT;
    if (failure.kind == HubException.Kind.PERMANENT
        || !connected
        || ++failures == MAX_ATTEMPTS
        || failure.retryAfter.compareTo(MAX_PAUSE) > 0) {
      throw failure;
    }
    // The jitter keeps the machines of a cluster from all returning at once.
    double factor = (1 << (failures - 1)) * (0.75 + Math.random() / 2);
    sleep(Duration.ofNanos((long) (backoff.toNanos() * factor)).plus(failure.retryAfter));
  }

  static void sleep(Duration pause) throws InterruptedIOException {
    try {
      Thread.sleep(pause);
    } catch (InterruptedException _) {
      throw interrupted();
    }
  }

  /** Restores the thread's interrupt, and returns the exception that ends its work. */
  static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("the thread was interrupted");
  }
}
