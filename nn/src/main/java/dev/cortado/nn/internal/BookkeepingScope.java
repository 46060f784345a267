package dev.cortado.nn.internal;

import dev.cortado.internal.array.ModeBlock;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.memory.ScopeFrame;
import java.util.function.Supplier;

/**
 * A scope for work on parameters or state, in which recording and autocast are off. Arrays
 * allocated inside are freed on close, unless they leave scopes.
 */
public final class BookkeepingScope implements AutoCloseable {
  private final ThreadState thread = ThreadState.current();
  private final ModeBlock modes = ModeBlock.unrecorded();
  private final ScopeFrame frame = new ScopeFrame(thread.scope());
  private final ThreadState.Restorer outerScope = thread.switchScope(frame);

  private BookkeepingScope() {}

  public static BookkeepingScope open() {
    return new BookkeepingScope();
  }

  /** Builds something whose arrays outlive the caller's scopes, with recording and autocast off. */
  public static <T> T outsideScopes(Supplier<T> build) {
    try (var _ = ModeBlock.unrecorded();
        var _ = ThreadState.current().switchScope(null)) {
      return build.get();
    }
  }

  @Override
  public void close() {
    modes.close();
    outerScope.close();
    frame.close();
  }
}
