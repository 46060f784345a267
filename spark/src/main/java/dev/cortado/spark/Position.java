package dev.cortado.spark;

import static dev.cortado.nn.internal.NamedArrays.number;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Stateful;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.internal.NamedArrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** Where a run stands. With the data's layout, this fixes every batch and draw still to come. */
final class Position implements Stateful {
  private static final String OWNER = "SparkTrainer";

  private final int stepsPerEpoch;
  private final long layout;
  private long seed;
  private long epoch;
  private int step;

  Position(long seed, int stepsPerEpoch, long layout) {
    this.seed = seed;
    this.stepsPerEpoch = stepsPerEpoch;
    this.layout = layout;
  }

  long epoch() {
    return epoch;
  }

  /** Returns the next round, which the end of the epoch may cut short. */
  Round nextRound(int steps) {
    return new Round(seed, epoch, step, Math.min(steps, stepsPerEpoch - step));
  }

  void advance(Round finished) {
    step += finished.steps();
    if (step == stepsPerEpoch) {
      step = 0;
      epoch++;
    }
  }

  @Override
  public Map<String, NDArray> state() {
    Map<String, NDArray> state = new LinkedHashMap<>();
    state.put("seed", NDArray.scalar(seed));
    state.put("epoch", NDArray.scalar(epoch));
    state.put("step", NDArray.scalar((long) step));
    state.put("layout_checksum", NDArray.scalar(layout));
    state.values().forEach(NDArray::leaveScopes);
    return state;
  }

  @Override
  public void load(Map<String, NDArray> state) {
    checkLoad(state);
    seed = number(state, "seed");
    epoch = number(state, "epoch");
    step = (int) number(state, "step");
  }

  @Override
  public void checkLoad(Map<String, NDArray> state) {
    NamedArrays.checkFit(OWNER, state(), state);
    Arguments.atLeast(OWNER, "the saved epoch", number(state, "epoch"), 0);
    long savedStep = number(state, "step");
    if (savedStep != 0 && number(state, "layout_checksum") != layout) {
      throw new CortadoException(
          OWNER
              + ": the run was saved in the middle of an epoch, and the samples, their partitions"
              + " or the batching have changed since; these may change only between epochs");
    }
    boolean inEpoch = savedStep >= 0 && savedStep < stepsPerEpoch;
    Arguments.require(inEpoch, OWNER, "the saved step", savedStep, "0 to " + (stepsPerEpoch - 1));
  }
}
