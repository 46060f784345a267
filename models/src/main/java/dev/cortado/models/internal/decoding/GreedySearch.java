package dev.cortado.models.internal.decoding;

import java.util.List;

/** Takes each frame's most likely class, the first of equals. */
public final class GreedySearch implements CtcSearch {
  private final Spelling spelling;
  private final PathReader path;
  private double score;

  public GreedySearch(Spelling spelling) {
    this.spelling = spelling;
    path = new PathReader(spelling);
  }

  @Override
  public void push(float[] logProbabilities) {
    spelling.checkFrames(logProbabilities);
    int classes = spelling.classes();
    for (int row = 0; row < logProbabilities.length; row += classes) {
      int best = 0;
      for (int label = 1; label < classes; label++) {
        if (logProbabilities[row + label] > logProbabilities[row + best]) {
          best = label;
        }
      }
      path.add(best, logProbabilities[row + best]);
      score += logProbabilities[row + best];
    }
  }

  @Override
  public List<DecodedWord> takeCommitted() {
    return path.takeFinished();
  }

  @Override
  public List<DecodedText> hypotheses() {
    return List.of(new DecodedText(path.words(), score));
  }

  @Override
  public void endSentence() {
    path.endWord();
  }
}
