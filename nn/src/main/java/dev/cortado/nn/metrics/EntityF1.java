package dev.cortado.nn.metrics;

import dev.cortado.internal.check.Arguments;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;

/**
 * The F1 score of named entities, micro-averaged as in the CoNLL shared tasks and in seqeval's
 * default mode. A predicted entity is right if its first word, last word and type are. Tags may be
 * in IOB1, IOB2, IOBES or BILOU; an {@code I-} that continues no entity starts one. A ratio of 0 /
 * 0 counts as 0. Not thread-safe.
 */
public final class EntityF1 {
  private static final String OWNER = "EntityF1";
  private static final Pattern TAG = Pattern.compile("O|[BIESLU](-.+)?");

  private record Entity(String type, int start, int end) {}

  private record Counts(long correct, long predicted, long actual) {
    Counts plus(Counts other) {
      return new Counts(
          correct + other.correct, predicted + other.predicted, actual + other.actual);
    }
  }

  private final Map<String, Counts> counts = new TreeMap<>();

  /** Creates a metric with no sentences. */
  public EntityF1() {}

  /** Returns whether a label is {@code O}, or one of the letters BIESLU with any {@code -TYPE}. */
  public static boolean isTag(String label) {
    return TAG.matcher(Arguments.notNull(OWNER, "label", label)).matches();
  }

  /** Adds a sentence's predicted tags and its true ones, and returns this. */
  public EntityF1 add(List<String> predicted, List<String> truth) {
    Arguments.noNulls(OWNER, "predicted", predicted);
    Arguments.noNulls(OWNER, "truth", truth);
    if (predicted.size() != truth.size()) {
      throw Arguments.invalid(
          OWNER, "the number of predicted tags", predicted.size(), Integer.toString(truth.size()));
    }
    Set<Entity> found = entities(predicted);
    Set<Entity> actual = entities(truth);
    for (Entity entity : found) {
      counts.merge(entity.type, new Counts(actual.contains(entity) ? 1 : 0, 1, 0), Counts::plus);
    }
    actual.forEach(entity -> counts.merge(entity.type, new Counts(0, 0, 1), Counts::plus));
    return this;
  }

  /** Returns the harmonic mean of precision and recall, as a fraction. */
  public double value() {
    return 2.0 * total(Counts::correct) / Math.max(1, total(Counts::predicted) + support());
  }

  /** Returns the fraction of the predicted entities that are right. */
  public double precision() {
    return (double) total(Counts::correct) / Math.max(1, total(Counts::predicted));
  }

  /** Returns the fraction of the true entities that were found. */
  public double recall() {
    return (double) total(Counts::correct) / Math.max(1, support());
  }

  /** Returns the number of true entities. */
  public long support() {
    return total(Counts::actual);
  }

  /** Returns the predicted and true types so far, sorted. That of a bare B or I is empty. */
  public List<String> types() {
    return List.copyOf(counts.keySet());
  }

  /** Returns a new metric that holds the counts of one type alone. */
  public EntityF1 of(String type) {
    EntityF1 one = new EntityF1();
    Counts own = counts.get(Arguments.notNull(OWNER, "type", type));
    if (own == null) {
      throw Arguments.invalid(OWNER, "the type", type, "one of " + types());
    }
    one.counts.put(type, own);
    return one;
  }

  /** Resets the counts. */
  public void reset() {
    counts.clear();
  }

  private long total(ToLongFunction<Counts> count) {
    return counts.values().stream().mapToLong(count).sum();
  }

  private static Set<Entity> entities(List<String> tags) {
    for (String tag : tags) {
      Arguments.require(isTag(tag), OWNER, "a tag", tag, "O, or one such as B-PER or I-PER");
    }
    Set<Entity> entities = new HashSet<>();
    int start = 0;
    for (int end = 1; end <= tags.size(); end++) {
      String last = tags.get(end - 1);
      if (end == tags.size() || !continues(last, tags.get(end))) {
        if (!last.equals("O")) {
          entities.add(new Entity(type(last), start, end));
        }
        start = end;
      }
    }
    return entities;
  }

  private static boolean continues(String tag, String next) {
    return "BI".indexOf(tag.charAt(0)) >= 0
        && "IEL".indexOf(next.charAt(0)) >= 0
        && type(tag).equals(type(next));
  }

  private static String type(String tag) {
    return tag.substring(Math.min(2, tag.length()));
  }
}
