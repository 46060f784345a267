package dev.cortado.internal.memory;

import dev.cortado.CortadoException;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * One array's counted reference to a {@link Storage}. It ends when it is released, when its scope
 * closes, or when the garbage collector finds it unreachable.
 */
public final class Hold {
  /** What took the place of a released array's values, for the few operations that can use it. */
  public interface Substitute {
    /** Returns the error message for every other use. */
    String refusal();
  }

  final Lease lease;

  private @Nullable Substitute substitute;

  Hold(Storage storage) {
    lease = new Lease(this, storage);
  }

  public Storage storage() {
    return lease.storage;
  }

  public boolean isReleased() {
    return lease.isEnded();
  }

  public void checkLive() {
    if (lease.isEnded()) {
      throw released();
    }
  }

  /** Adds a reference that keeps the memory valid until the caller calls {@link Storage#close}. */
  public void pin() {
    try {
      if (lease.isEnded() || !lease.storage.retain()) {
        throw released();
      }
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns another hold on the same storage, in no scope. */
  public Hold share() {
    pin();
    return lease.storage.pool().hold(lease.storage);
  }

  /** Ends this hold. A second call does nothing. */
  public void release() {
    lease.end();
  }

  /** Ends this hold in favor of a substitute. No other thread may have the hold yet. */
  public void releaseFor(Substitute replacement) {
    substitute = replacement;
    release();
  }

  public @Nullable Substitute substitute() {
    return substitute;
  }

  /** Removes this hold from its scope, so that only release or garbage collection ends it. */
  public void leaveScopes() {
    lease.scope = null;
    lease.kept = true;
  }

  /** Like {@link #leaveScopes}, but {@link ScopeFrame#adoptUnlessKept} may adopt it later. */
  public void leaveScopesTemporarily() {
    lease.scope = null;
    lease.kept = false;
  }

  private CortadoException released() {
    if (substitute != null) {
      return new CortadoException(substitute.refusal());
    }
    return new CortadoException(
        "an array was used after it was released, by release() or by the end of its Scope;"
            + " pass it to scope.keep() to use it afterwards");
  }
}
