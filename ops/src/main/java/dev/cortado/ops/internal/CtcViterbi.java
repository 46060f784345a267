package dev.cortado.ops.internal;

import dev.cortado.internal.kernel.SequenceRules;
import java.util.Arrays;

/**
 * The likeliest path of one sample that collapses to given labels. State 2 i + 1 is label i, and
 * the even states are the blanks round the labels.
 */
public final class CtcViterbi {
  private static final double NEVER = Double.NEGATIVE_INFINITY;

  private final int[] labels;
  private final int blank;
  private final int[] states;
  private final double logProbability;

  /** Searches frames that each have one log-probability for every class. */
  public CtcViterbi(double[] logProbabilities, int classes, int[] labels, int blank) {
    this.labels = labels;
    this.blank = blank;
    states = new int[logProbabilities.length / classes];
    logProbability = framesNeeded() > states.length ? NEVER : search(logProbabilities, classes);
  }

  public long framesNeeded() {
    return SequenceRules.framesNeeded(labels);
  }

  /** Returns the log-probability of the path, or -inf if there is none. */
  public double logProbability() {
    return logProbability;
  }

  /** Returns the class of each frame. */
  public int[] path() {
    return Arrays.stream(states).map(this::classOf).toArray();
  }

  /** Returns the first frame of each label. */
  public int[] firstFrames() {
    int[] frames = new int[labels.length];
    for (int t = states.length - 1; t >= 0; t--) {
      mark(frames, t);
    }
    return frames;
  }

  /** Returns the last frame of each label. */
  public int[] lastFrames() {
    int[] frames = new int[labels.length];
    for (int t = 0; t < states.length; t++) {
      mark(frames, t);
    }
    return frames;
  }

  private void mark(int[] frames, int t) {
    if (states[t] % 2 == 1) {
      frames[states[t] / 2] = t;
    }
  }

  private int classOf(int state) {
    return state % 2 == 0 ? blank : labels[state / 2];
  }

  private double search(double[] logProbabilities, int classes) {
    int last = 2 * labels.length;
    double[] scores = new double[last + 1];
    Arrays.fill(scores, 1, scores.length, NEVER);
    // For each frame and state, how many states back the best path was a frame earlier. The table
    // is the whole cost in memory, so four entries share a byte.
    byte[][] moves = new byte[states.length][last / 4 + 1];
    for (int t = 0; t < states.length; t++) {
      // Going down, each state still finds the previous frame's scores below it.
      for (int state = (int) Math.min(last, 2L * t + 1); state >= 0; state--) {
        int move = bestMove(scores, state);
        moves[t][state / 4] |= (byte) (move << (2 * (state % 4)));
        scores[state] = scores[state - move] + logProbabilities[t * classes + classOf(state)];
      }
    }
    int state = last > 0 && scores[last - 1] > scores[last] ? last - 1 : last;
    double best = scores[state];
    for (int t = states.length - 1; t >= 0; t--) {
      states[t] = state;
      state -= (moves[t][state / 4] >> (2 * (state % 4))) & 3;
    }
    return best;
  }

  private int bestMove(double[] scores, int state) {
    int move = state > 0 && scores[state - 1] > scores[state] ? 1 : 0;
    boolean maySkipBlank = state > 1 && classOf(state) != classOf(state - 2);
    return maySkipBlank && scores[state - 2] > scores[state - move] ? 2 : move;
  }
}
