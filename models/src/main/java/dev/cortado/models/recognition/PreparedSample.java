package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A sample that has been read and checked for one recognizer. It keeps its input and features if
 * there is room, and otherwise makes them again. Safe for many threads.
 */
final class PreparedSample {
  private final Sample sample;
  private final FrontEnd frontEnd;
  private final long steps;
  private final @Nullable NDArray input;
  private volatile @Nullable NDArray features;
  private int[] labels = {};
  private long framesNeeded;
  private @Nullable String problem;

  /**
   * Reads a sample.
   *
   * @param room takes so many bytes from the cache's budget, if it has them
   */
  PreparedSample(
      Sample sample, FrontEnd frontEnd, CtcNetwork network, Alphabet alphabet, LongPredicate room) {
    this.sample = sample;
    this.frontEnd = frontEnd;
    try (var _ = Scope.open()) {
      NDArray read = read().contiguous();
      steps = frontEnd.steps(read);
      boolean fits = room.test(Float.BYTES * (read.size() + steps * frontEnd.size()));
      input = fits ? read.leaveScopes() : null;
    }
    try {
      labels = alphabet.encode(sample.text());
      framesNeeded = Math.max(1, framesNeeded(labels));
      if (network.frameCount(steps) < framesNeeded) {
        problem =
            "%s is too short for its transcript: CTC needs %s frames and it has %s"
                .formatted(sample.name(), framesNeeded, Math.max(0, network.frameCount(steps)));
      }
    } catch (CortadoException e) {
      problem = sample.name() + ": " + e.getMessage();
    }
  }

  Sample sample() {
    return sample;
  }

  long steps() {
    return steps;
  }

  int[] labels() {
    return labels;
  }

  /** Returns why the sample has no finite loss, or null if it has. */
  @Nullable String problem() {
    return problem;
  }

  /** Tells whether so many frames can hold the text. */
  boolean fitsIn(long frames) {
    return frames >= framesNeeded;
  }

  /** Returns the sound or the scaled image, as a new reference. */
  NDArray input() {
    return input == null ? read() : input.detach();
  }

  /** Returns the features without augmentation, as a new reference. */
  NDArray features() {
    NDArray known = features;
    if (known != null) {
      return known.detach();
    }
    try (Scope scope = Scope.open()) {
      NDArray computed = frontEnd.features(input()).contiguous();
      if (input != null) {
        features = computed.detach().leaveScopes();
      }
      return scope.keep(computed);
    }
  }

  private NDArray read() {
    return sample.named(() -> frontEnd.input(sample));
  }

  /** CTC needs a frame for each label, and one for a blank between equal neighbors. */
  private static long framesNeeded(int[] labels) {
    return labels.length
        + IntStream.range(1, labels.length).filter(i -> labels[i] == labels[i - 1]).count();
  }
}
