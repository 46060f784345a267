package dev.cortado.models.internal.ngram;

import dev.cortado.CortadoException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Estimates an interpolated modified Kneser-Ney model (Chen and Goodman, 1998), with the adjusted
 * counts and the unknown word of Heafield et al. (2013). It counts by sorting, in memory.
 */
public final class KneserNey {
  /** The discounts of counts of 0, 1, 2, and 3 or more, where the text cannot determine them. */
  private static final double[] FALLBACK = {0, 0.5, 1, 1.5};

  /** The format's conventional log-probability of the start marker, which is never predicted. */
  private static final float NEVER = -99;

  private static final int START = 1;
  private static final int END = 2;

  private final NgramVocabulary vocabulary = new NgramVocabulary();
  private final IntStream.Builder text = IntStream.builder();

  /** An order's n-grams. A suffix is the index of an n-gram without its first word. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Counted(NgramLevel level, int[] counts, int[] suffixes) {}

  public KneserNey() {
    List.of(NgramTables.UNKNOWN, NgramTables.START, NgramTables.END).forEach(vocabulary::add);
  }

  /** Adds a sentence. Markers in it end one sentence and start the next; empty ones are skipped. */
  public void add(List<String> words) {
    boolean open = false;
    for (String word : words) {
      boolean marker =
          word.equalsIgnoreCase(NgramTables.START) || word.equalsIgnoreCase(NgramTables.END);
      if (open == marker) {
        text.add(open ? END : START);
        open = !open;
      }
      if (!marker) {
        text.add(word.equalsIgnoreCase(NgramTables.UNKNOWN) ? 0 : vocabulary.add(word));
      }
    }
    if (open) {
      text.add(END);
    }
  }

  /** Returns the model. Call it once. */
  public NgramTables estimate(int order) {
    int[] tokens = text.build().toArray();
    if (tokens.length == 0) {
      throw new CortadoException("cannot estimate a language model from a text without words");
    }
    List<Counted> orders = count(tokens, order);
    double[] lower = {1.0 / (vocabulary.size() - 1)};
    float[] lowerBackoffs = new float[1];
    for (Counted counted : orders) {
      lower = interpolate(counted, lower, lowerBackoffs);
      lowerBackoffs = counted.level.backoffs;
    }
    orders.getFirst().level.probabilities[START] = NEVER;
    return new NgramTables(vocabulary, orders.stream().map(Counted::level).toList());
  }

  /**
   * Returns each order's adjusted counts: the number of different words that precede an n-gram, or
   * its plain count at the highest order and at the start of a sentence.
   */
  private List<Counted> count(int[] tokens, int order) {
    int size = vocabulary.size();
    List<Counted> orders = new ArrayList<>();
    orders.add(counted(new int[] {0, size}, IntStream.range(0, size).toArray(), order == 1));
    if (order == 1) {
      Arrays.stream(tokens).filter(id -> id != START).forEach(id -> orders.getFirst().counts[id]++);
    }
    // The index of the n-gram that starts at each token, or -1 if the sentence ends too soon.
    int[] indices = tokens.clone();
    for (int n = 2; n <= order; n++) {
      Counted lower = orders.getLast();
      Counted next = collect(indices, tokens, n, lower.level.size(), n == order);
      for (int i = 0; i < tokens.length; i++) {
        if (indices[i] < 0 || tokens[i + n - 2] == END) {
          indices[i] = -1;
        } else {
          indices[i] = next.level.find(indices[i], tokens[i + n - 1]);
          next.suffixes[indices[i]] = indices[i + 1];
          next.counts[indices[i]] += n == order || tokens[i] == START ? 1 : 0;
        }
      }
      Arrays.stream(next.suffixes).forEach(suffix -> lower.counts[suffix]++);
      orders.add(next);
    }
    return orders;
  }

  private static Counted collect(
      int[] contexts, int[] tokens, int n, int contextCount, boolean highest) {
    long[] keys = new long[tokens.length];
    int size = 0;
    for (int i = 0; i < tokens.length; i++) {
      if (contexts[i] >= 0 && tokens[i + n - 2] != END) {
        keys[size++] = (long) contexts[i] << 32 | tokens[i + n - 1];
      }
    }
    Arrays.sort(keys, 0, size);
    int[] starts = new int[contextCount + 1];
    IntStream.Builder words = IntStream.builder();
    for (int i = 0; i < size; i++) {
      if (i == 0 || keys[i] != keys[i - 1]) {
        starts[(int) (keys[i] >> 32) + 1]++;
        words.add((int) keys[i]);
      }
    }
    for (int context = 0; context < contextCount; context++) {
      starts[context + 1] += starts[context];
    }
    return counted(starts, words.build().toArray(), highest);
  }

  private static Counted counted(int[] starts, int[] words, boolean highest) {
    int size = words.length;
    var level = new NgramLevel(starts, words, new float[size], new float[highest ? 0 : size]);
    return new Counted(level, new int[size], new int[size]);
  }

  /** Fills in an order's probabilities and its contexts' back-offs, and returns the former. */
  private static double[] interpolate(Counted counted, double[] lower, float[] lowerBackoffs) {
    int[] counts = counted.counts;
    int[] starts = counted.level.starts;
    double[] discounts = discounts(counts);
    double[] probabilities = new double[counts.length];
    for (int context = 0; context + 1 < starts.length; context++) {
      double total = 0;
      double freed = 0;
      for (int i = starts[context]; i < starts[context + 1]; i++) {
        total += counts[i];
        freed += discounts[Math.min(3, counts[i])];
      }
      for (int i = starts[context]; i < starts[context + 1]; i++) {
        double kept = counts[i] - discounts[Math.min(3, counts[i])];
        probabilities[i] = (kept + freed * lower[counted.suffixes[i]]) / total;
        counted.level.probabilities[i] = (float) Math.min(0, Math.log10(probabilities[i]));
      }
      lowerBackoffs[context] = total == 0 ? 0 : (float) Math.log10(freed / total);
    }
    return probabilities;
  }

  private static double[] discounts(int[] counts) {
    double[] frequency = new double[6];
    Arrays.stream(counts).forEach(count -> frequency[Math.min(5, count)]++);
    double y = frequency[1] / (frequency[1] + 2 * frequency[2]);
    double[] discounts = new double[4];
    for (int count = 1; count <= 3; count++) {
      discounts[count] = count - (count + 1) * y * frequency[count + 1] / frequency[count];
      // A small or closed vocabulary has too few rare n-grams; the result may also be NaN.
      if (!(discounts[count] > 0 && discounts[count] <= count)) {
        return FALLBACK;
      }
    }
    return discounts;
  }
}
