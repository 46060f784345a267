package dev.cortado.models.recognition;

import dev.cortado.models.internal.decoding.CtcSearch;
import dev.cortado.models.internal.decoding.DecodedText;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/** Log-probabilities for the tests of decoding. */
final class SyntheticFrames {
  private static final Pattern STEP = Pattern.compile("\\[(.)(.)]|(.)");
  private static final float UNLIKELY = -40;

  private SyntheticFrames() {}

  /**
   * Returns a frame for each character, and a blank one after it. "[ab]" gives a 0.8 and b 0.2, and
   * "_" is the blank.
   */
  static float[] heard(Alphabet alphabet, String script) {
    var steps = STEP.matcher(script).results().toList();
    int classes = alphabet.classes();
    float[] frames = new float[2 * steps.size() * classes];
    Arrays.fill(frames, UNLIKELY);
    for (int i = 0; i < steps.size(); i++) {
      for (int group = 1; group <= 3; group++) {
        String text = steps.get(i).group(group);
        if (text != null) {
          int label = text.equals("_") ? alphabet.blank() : alphabet.encode(text)[0];
          frames[2 * i * classes + label] = (float) Math.log(new double[] {0.8, 0.2, 1}[group - 1]);
        }
      }
      frames[(2 * i + 1) * classes + alphabet.blank()] = 0;
    }
    return frames;
  }

  static float[] random(Random random, int frames, int classes, double spread) {
    float[] values = new float[frames * classes];
    for (int t = 0; t < frames; t++) {
      double[] logits = random.doubles(classes, 0, spread).toArray();
      double total = Math.log(Arrays.stream(logits).map(Math::exp).sum());
      for (int label = 0; label < classes; label++) {
        values[t * classes + label] = (float) (logits[label] - total);
      }
    }
    return values;
  }

  static List<DecodedText> search(Decoding decoding, Alphabet alphabet, float[] frames) {
    CtcSearch search = decoding.search(alphabet);
    search.push(frames);
    return search.hypotheses();
  }

  static String text(Decoding decoding, Alphabet alphabet, String script) {
    return search(decoding, alphabet, heard(alphabet, script)).getFirst().text();
  }
}
