package dev.cortado.internal.array;

import org.jspecify.annotations.Nullable;

/** A tracer that can do without values, and so can try many sizes cheaply. */
public interface ShapeTracer extends Tracer {
  /** Hears the axes of the reduction that is launched next, whose kernel hides those of size 1. */
  void reducing(Axes axes);

  /** Tells whether new arrays get no memory, and no kernel runs. */
  boolean isShapeOnly();

  /** Tells whether a thread's tracer, if it has one, wants values to be left out. */
  static boolean skipsValues(@Nullable Tracer tracer) {
    return tracer instanceof ShapeTracer shapes && shapes.isShapeOnly();
  }
}
