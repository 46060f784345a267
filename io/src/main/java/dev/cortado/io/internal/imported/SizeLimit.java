package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Leaf;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Stops a computation on the host before it makes a large array, as a few sizes can ask it to. */
final class SizeLimit implements Tracer {
  /** Temporaries may be larger than results. */
  private static final long MAX_SIZE = 8L * HostValue.MAX_SIZE;

  @Override
  public void allocating(Shape shape) {
    if (shape.size() > MAX_SIZE) {
      throw new CortadoException("an array is too large for the host");
    }
  }

  @Override
  public void allocated(View view) {}

  @Override
  public void launching(Kernel kernel) {}

  @Override
  public NDArray[] runForward(UnaryOperator<NDArray[]> forward, NDArray[] inputs) {
    return forward.apply(inputs);
  }

  @Override
  public void shared(View view, Hold share) {}

  @Override
  public void linkAccessed(Array array) {}

  @Override
  public void launched(Kernel kernel) {}

  @Override
  public void uploaded(View view, MemorySegment values) {}

  @Override
  public void keyDrawn(View view, long key, LongSupplier draw) {}

  @Override
  public void reading() {}

  @Override
  public void gradientAccessed(Leaf leaf, @Nullable NDArray gradient, @Nullable NDArray scale) {}

  @Override
  public void recorded(Runnable release) {}

  @Override
  public void dependsOn(Object owner, String change, BooleanSupplier holds) {}
}
