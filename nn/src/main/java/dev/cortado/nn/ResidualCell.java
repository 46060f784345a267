package dev.cortado.nn;

import dev.cortado.internal.check.Arguments;

/** Adds a cell's input to its output, and leaves its state alone. The child is named "cell". */
public final class ResidualCell extends Cell {
  private final Cell cell;

  /** Wraps a cell whose input and output have one size. */
  public ResidualCell(Cell cell) {
    Arguments.notNull("ResidualCell", "cell", cell);
    long size = cell.inputSize();
    long actual = cell.outputSize();
    Arguments.require(
        actual == size, "ResidualCell", "the output size", actual, "the input size, " + size);
    super(size, size, cell.stateSizes());
    this.cell = child("cell", cell);
  }

  @Override
  protected Step newSequence() {
    Step step = cell.start();
    return (x, state) -> {
      Result result = step.forward(x, state);
      return Result.of(result.output().add(x), result.state());
    };
  }
}
