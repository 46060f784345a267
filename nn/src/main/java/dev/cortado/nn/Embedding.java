package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.ops.Functional;
import java.util.OptionalLong;

/** Looks up rows of "weight", a table of shape (count, size) that starts standard normal. */
public final class Embedding extends UnaryLayer {
  private final Parameter weight;
  private final OptionalLong paddingIndex;

  /** Creates a float32 table of {@code count} vectors of {@code size} values. */
  public Embedding(long count, long size) {
    Arguments.atLeast("Embedding", "count", count, 1);
    Arguments.atLeast("Embedding", "size", size, 1);
    this(DefaultInit.normal(count, size));
  }

  /**
   * Creates a float32 table whose row at {@code paddingIndex} starts as zeros and gets no gradient.
   * A negative index counts from the end.
   */
  public Embedding(long count, long size, long paddingIndex) {
    this(new Embedding(count, size).weight, paddingIndex);
    try (var _ = BookkeepingScope.open()) {
      weight.data().select(0, paddingIndex).fill(0);
    }
  }

  /** Creates a layer on a given table of shape (count, size), such as another layer's weight. */
  public Embedding(Parameter weight) {
    this(weight, OptionalLong.empty());
  }

  /** Creates a layer on a given table, whose row at {@code paddingIndex} gets no gradient here. */
  public Embedding(Parameter weight, long paddingIndex) {
    this(weight, OptionalLong.of(paddingIndex));
    long count = weight.data().size(0);
    boolean valid = -count <= paddingIndex && paddingIndex < count;
    Arguments.require(valid, "Embedding", "paddingIndex", paddingIndex, "a row of the table");
  }

  private Embedding(Parameter weight, OptionalLong paddingIndex) {
    Arguments.notNull("Embedding", "weight", weight);
    Shape shape = weight.data().shape();
    Arguments.require(shape.rank() == 2, "Embedding", "weight's shape", shape, "(count, size)");
    this.weight = parameter("weight", weight);
    this.paddingIndex = paddingIndex;
  }

  /** Maps integer indices in [0, count) of shape (...) to vectors of shape (..., size). */
  @Override
  public NDArray forward(NDArray indices) {
    return paddingIndex.isPresent()
        ? Functional.embedding(indices, weight.data(), paddingIndex.getAsLong())
        : Functional.embedding(indices, weight.data());
  }

  /** Returns the table, of shape (count, size). */
  public Parameter weight() {
    return weight;
  }
}
