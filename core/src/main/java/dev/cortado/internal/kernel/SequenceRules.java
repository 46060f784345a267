package dev.cortado.internal.kernel;

import dev.cortado.CortadoException;

/** What lengths and CTC's labels must be, for kernels and decoders that read them on the host. */
public final class SequenceRules {
  private SequenceRules() {}

  /** Returns a sample's length, which is from 0 to a limit. */
  public static int length(String name, int sample, long length, long limit, String limitName) {
    if (length < 0 || length > limit) {
      throw new CortadoException(
          "the %s of sample %s is %s; expected 0 to %s, %s"
              .formatted(name, sample, length, limit, limitName));
    }
    return (int) length;
  }

  /** Returns one of a sample's labels, which is a class other than the blank. */
  public static int label(int index, int sample, long label, long classes, long blank) {
    if (label < 0 || label >= classes || label == blank) {
      throw new CortadoException(
          "label %s of sample %s is %s; expected a class from 0 to %s other than the blank, %s"
              .formatted(index, sample, label, classes - 1, blank));
    }
    return (int) label;
  }

  /** Returns the fewest frames that give some labels: a blank has to part two that are equal. */
  public static long framesNeeded(int[] labels) {
    long needed = labels.length;
    for (int i = 1; i < labels.length; i++) {
      needed += labels[i] == labels[i - 1] ? 1 : 0;
    }
    return needed;
  }
}
