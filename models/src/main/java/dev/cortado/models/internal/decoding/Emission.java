package dev.cortado.models.internal.decoding;

import org.jspecify.annotations.Nullable;

/** A label and its frames, as the last link of a path. Paths share their beginnings. */
final class Emission {
  final int label;
  final long firstFrame;
  final long lastFrame;

  /** The label's greatest log-probability in those frames. */
  final float peak;

  /** The number of labels up to here. */
  final long depth;

  /** Null once this and all before it have been committed. */
  @Nullable Emission previous;

  // For the search of the common beginning: when it last came here, and the depth at which this
  // path then met the best one.
  long visited = -1;
  long junction;

  Emission(@Nullable Emission previous, int label, long firstFrame, long lastFrame, float peak) {
    this.previous = previous;
    this.label = label;
    this.firstFrame = firstFrame;
    this.lastFrame = lastFrame;
    this.peak = peak;
    depth = previous == null ? 0 : previous.depth + 1;
  }

  /** Gives a reader the labels that have not been committed. */
  void readInto(PathReader reader) {
    if (previous != null) {
      previous.readInto(reader);
      reader.emit(label, firstFrame, lastFrame, peak);
    }
  }

  /** Returns the depth at which this path meets the one that was marked in this visit, or -1. */
  long junction(long visit) {
    if (visited != visit) {
      visited = visit;
      junction = previous == null ? -1 : previous.junction(visit);
    }
    return junction;
  }

  void mark(long visit) {
    for (Emission link = this; link != null; link = link.previous) {
      link.visited = visit;
      link.junction = link.depth;
    }
  }
}
