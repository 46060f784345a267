package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.Parameter;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The characters that a recognizer knows and its fine-tuning data lacks. Training teaches the
 * network never to give them. It still tells them apart, but their logits sink, and raising their
 * biases again undoes most of the loss (Mai et al., 2024).
 *
 * {@snippet :
 * AbsentClasses absent = AbsentClasses.of(training, saved.alphabet());
 * trainer.fit();
 * absent.restore(validation);
 * }
 */
public final class AbsentClasses {
  private static final String NAME = "AbsentClasses";
  private static final long FRAMES = 10_000;

  /** The points of validation CER that restoring may cost. */
  private static final double MAX_COST = 0.5;

  private static final int STEPS = 4;

  private final CtcDataset training;
  private final int[] absent;
  private final int[] present;
  private final double[] before;

  private AbsentClasses(CtcDataset training, Alphabet known) {
    this.training = training;
    Alphabet alphabet = training.alphabet();
    ClassGrowth.checkExtends(NAME + ".of", known, alphabet);
    boolean[] occurs = new boolean[alphabet.classes()];
    for (Sample sample : training.samples()) {
      Arrays.stream(alphabet.encode(sample.text())).forEach(label -> occurs[label] = true);
    }
    present = IntStream.range(0, occurs.length).filter(label -> occurs[label]).toArray();
    absent =
        IntStream.range(0, known.classes())
            .filter(label -> !occurs[label] && !alphabet.decode(new int[] {label}).isEmpty())
            .toArray();
    if (absent.length > 0) {
      // A network without a bias is refused now, and not after it has been trained.
      var _ = bias();
    }
    before = margins();
  }

  /**
   * Finds the known classes that no training text has, and measures their logits before training.
   *
   * @param known the recognizer's alphabet before it was extended
   */
  public static AbsentClasses of(CtcDataset training, Alphabet known) {
    Arguments.notNull(NAME + ".of", "training", training);
    return new AbsentClasses(training, Arguments.notNull(NAME + ".of", "known", known));
  }

  /** Returns what the absent classes print, which may be nothing. */
  public String characters() {
    return training.alphabet().decode(absent);
  }

  /**
   * After training, raises each absent class's bias by as much as its logit has sunk against those
   * of the present classes. It goes only three quarters, half or a quarter of the way, or not at
   * all, if more would add over half a point to the validation CER.
   *
   * @return the share of the way that it went
   */
  public double restore(CtcDataset validation) {
    Arguments.notNull(NAME + ".restore", "validation", validation);
    if (absent.length == 0) {
      return 1;
    }
    double[] after = margins();
    double[] sunk = new double[training.alphabet().classes()];
    for (int i = 0; i < absent.length; i++) {
      sunk[absent[i]] = Math.max(0, before[i] - after[i]);
    }
    double limit = validation.greedyErrorPercent() + MAX_COST;
    try (var _ = Scope.open();
        var _ = Autograd.pause()) {
      NDArray bias = bias();
      NDArray trained = bias.copy();
      NDArray rise = NDArray.of(sunk).to(bias.dtype()).to(bias.device());
      for (int step = STEPS; step > 0; step--) {
        double share = (double) step / STEPS;
        bias.assign(trained.add(rise.mul(share)));
        if (validation.greedyErrorPercent() <= limit) {
          return share;
        }
      }
      bias.assign(trained);
      return 0;
    }
  }

  /**
   * Returns how far each absent class's logit is above those of the present ones, on average. A
   * frame's best class does not count, so that growing confidence does not pass for forgetting.
   */
  private double[] margins() {
    double[] sums = new double[absent.length];
    long frames = 0;
    int classes = training.alphabet().classes();
    if (absent.length == 0) {
      return sums;
    }
    for (float[] logits : training.someLogits(FRAMES)) {
      for (int at = 0; at < logits.length; at += classes) {
        float[] frame = Arrays.copyOfRange(logits, at, at + classes);
        double best = IntStream.range(0, classes).mapToDouble(c -> frame[c]).max().orElseThrow();
        double[] others =
            Arrays.stream(present).mapToDouble(c -> frame[c]).filter(x -> x < best).toArray();
        if (others.length > 0) {
          double mean = Arrays.stream(others).sum() / others.length;
          Arrays.setAll(sums, i -> sums[i] + frame[absent[i]] - mean);
          frames++;
        }
      }
    }
    long count = Math.max(1, frames);
    return Arrays.stream(sums).map(sum -> sum / count).toArray();
  }

  private NDArray bias() {
    CtcNetwork network = training.network();
    NDArray found = null;
    for (Map.Entry<String, Parameter> entry : network.parameters().entrySet()) {
      NDArray data = entry.getValue().data();
      if (entry.getKey().endsWith("bias") && data.rank() == 1 && data.size() == network.classes()) {
        found = data;
      }
    }
    if (found == null) {
      throw new CortadoException(
          NAME + ": the network has no bias for each class; end it with a Linear that has one");
    }
    return found;
  }
}
