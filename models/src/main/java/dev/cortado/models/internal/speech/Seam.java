package dev.cortado.models.internal.speech;

/** Chooses where to change from one piece's outputs to the next one's, where the two overlap. */
public final class Seam {
  private Seam() {}

  /**
   * Returns the first frame to take from the later piece, given each piece's most likely class for
   * the frames that they share. The two may emit the same character a frame or two apart, and a
   * seam between those frames would lose or double it. So it goes where they agree for longest.
   */
  public static int find(int[] earlier, int[] later) {
    int frames = Math.min(earlier.length, later.length);
    int best = frames / 2;
    int longest = 0;
    // Near its ends, a piece lacks context.
    for (int t = frames / 4, agreed = 0; t < frames - frames / 4; t++) {
      agreed = earlier[t] == later[t] ? agreed + 1 : 0;
      if (agreed > longest) {
        longest = agreed;
        best = t + 1 - Math.ceilDiv(agreed, 2);
      }
    }
    return best;
  }
}
