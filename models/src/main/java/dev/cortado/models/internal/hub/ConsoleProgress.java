package dev.cortado.models.internal.hub;

import dev.cortado.io.internal.file.FileErrors;
import java.io.Console;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.function.LongSupplier;

/** Shows downloads as one line that a terminal redraws, or as occasional lines in a log. */
final class ConsoleProgress implements ProgressListener {
  private static final long QUIET_BELOW_BYTES = 5_000_000;
  private static final long TERMINAL_PERIOD = Duration.ofMillis(200).toNanos();
  private static final long LOG_PERIOD = Duration.ofSeconds(10).toNanos();

  // A terminal cannot redraw a line that has wrapped.
  private static final int MAX_LABEL = 40;

  private final PrintStream out;
  private final boolean terminal;
  private final LongSupplier clock;
  private long lastShown;
  private int width;

  ConsoleProgress(PrintStream out, boolean terminal, LongSupplier clock) {
    this.out = out;
    this.terminal = terminal;
    this.clock = clock;
  }

  /** Returns a listener for one download. */
  static ProgressListener onStandardError() {
    boolean terminal =
        Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent()
            && !"dumb".equals(System.getenv("TERM"));
    return new ConsoleProgress(System.err, terminal, System::nanoTime);
  }

  @Override
  public void update(String model, String file, long bytes, long size) {
    long now = clock.getAsLong();
    boolean due = width == 0 || now - lastShown >= (terminal ? TERMINAL_PERIOD : LOG_PERIOD);
    if (size < QUIET_BELOW_BYTES || !(due || bytes == size)) {
      return;
    }
    lastShown = now;
    String label = FileErrors.printable(model + "/" + file);
    if (terminal && label.length() > MAX_LABEL) {
      label = "..." + label.substring(label.length() - MAX_LABEL + 3);
    }
    String line =
        String.format(
            Locale.ROOT, "Downloading %s: %d%% of %s", label, 100 * bytes / size, amount(size));
    if (terminal) {
      out.print("\r" + line + " ".repeat(Math.max(0, width - line.length())));
    }
    width = line.length();
    if (!terminal || bytes == size) {
      out.println(terminal ? "" : line);
    }
    out.flush();
  }

  @Override
  public void failed() {
    if (terminal && width > 0) {
      out.println();
    }
  }

  static String amount(long bytes) {
    return bytes < 1_000_000_000
        ? String.format(Locale.ROOT, "%.1f MB", bytes / 1e6)
        : String.format(Locale.ROOT, "%.2f GB", bytes / 1e9);
  }
}
