package dev.cortado.nn;

import dev.cortado.nn.internal.StateFit;
import java.util.List;
import java.util.stream.Stream;

/** What {@link Layer#loadMatching} loaded and left out. The lists of names are unmodifiable. */
public final class LoadReport {
  private final StateFit fit;

  LoadReport(StateFit fit) {
    this.fit = fit;
  }

  /** Returns the names that were loaded. */
  public List<String> loaded() {
    return List.copyOf(fit.matching());
  }

  /** Returns the layer's names that the state lacks, which keep their values. */
  public List<String> missing() {
    return List.copyOf(fit.missing());
  }

  /** Returns the state's names that the layer lacks. */
  public List<String> unexpected() {
    return fit.unexpected();
  }

  /**
   * Returns the names that keep their values because the shapes differ, or because only one of the
   * two arrays holds floats.
   */
  public List<String> mismatched() {
    return Stream.concat(fit.wrongShape().keySet().stream(), fit.wrongType().keySet().stream())
        .toList();
  }

  /** Returns one line, with the first few names of each kind and any prefix that would fit more. */
  @Override
  public String toString() {
    int count = fit.matching().size();
    return "Loaded " + count + (count == 1 ? " array." : " arrays.") + fit.problems();
  }
}
