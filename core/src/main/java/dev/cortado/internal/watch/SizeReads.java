package dev.cortado.internal.watch;

import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** Tells an ONNX export what Java code learns from shapes, since it may do anything with that. */
public final class SizeReads {
  private static final ScopedValue<LongConsumer> LISTENER = ScopedValue.newInstance();

  /** Not volatile, so that a read costs one predictable branch. A listening thread wrote it. */
  private static int listeners;

  private SizeReads() {}

  /** Runs code, and passes each number that its thread reads from a shape to a listener. */
  public static <T> T listening(LongConsumer listener, Supplier<T> code) {
    count(1);
    try {
      return ScopedValue.where(LISTENER, listener).call(code::get);
    } finally {
      count(-1);
    }
  }

  /** Reports a number, and returns it. */
  public static long report(long number) {
    if (listeners != 0) {
      tell(number);
    }
    return number;
  }

  /** Reports all the sizes of a shape. */
  public static void report(long[] sizes) {
    if (listeners != 0) {
      for (long size : sizes) {
        tell(size);
      }
    }
  }

  private static void tell(long number) {
    if (LISTENER.isBound()) {
      LISTENER.get().accept(number);
    }
  }

  private static synchronized void count(int change) {
    listeners += change;
  }
}
