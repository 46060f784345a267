package dev.cortado.ops.internal.detection;

import static dev.cortado.DType.INT64;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.ops.internal.sampling.Taps;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Boxes that are pooled together, with one number of samples along each axis of a bin.
 *
 * @param members the boxes' indices
 */
record RoiBatch(NDArray members, long down, long across) {
  /** The most samples of one box: those of 4,096 by 4,096 pixels. */
  private static final long MAX_SAMPLES = 1 << 24;

  /** The samples whose taps are worked out at once. */
  private static final long BATCH_SAMPLES = 1 << 19;

  /** The taps (K, bins, T) along one axis. */
  interface AxisTaps {
    Taps apply(NDArray boxes, int axis, long size, long samples);
  }

  static void check(NDArray x, NDArray boxes, NDArray images) {
    OperatorChecks.isFloat("the input", x);
    OperatorChecks.isFloat("the array of boxes", boxes);
    OperatorChecks.isIndex("the images' indices", images);
    if (x.rank() != 4 || x.size(2) == 0 || x.size(3) == 0) {
      throw new CortadoException(
          "the input has shape " + x.shape() + "; expected (N, C, H, W), with H and W above 0");
    }
    OperatorChecks.hasRank("the images' indices", images, 1, "(boxes)");
    OperatorChecks.hasShape("the boxes", boxes, Shape.of(images.size(0), 4), "(boxes, 4)");
    OperatorChecks.everywhere(
        images.ge(0).and(images.lt(x.size(0))),
        "a box's image is not in the batch; expected an index from 0 to " + (x.size(0) - 1));
  }

  /** Groups boxes, which it reads on the host only if their samples depend on their sizes. */
  static List<RoiBatch> split(RoiLayout layout, NDArray boxes, Shape images) {
    List<RoiBatch> batches = new ArrayList<>();
    long ratio = layout.samplingRatio();
    if (ratio > 0 || boxes.size(0) == 0) {
      long samples = Math.max(1, ratio);
      checkSamples(layout, (double) samples, (double) samples);
      new RoiBatch(Factories.arange(boxes.size(0), boxes.device()), samples, samples)
          .cutInto(batches, layout);
      return batches;
    }
    double[] down = layout.counts(boxes, 0, images.size(2)).toDoubleArray();
    double[] across = layout.counts(boxes, 1, images.size(3)).toDoubleArray();
    Map<List<Long>, LongStream.Builder> groups = new LinkedHashMap<>();
    for (int box = 0; box < down.length; box++) {
      checkSamples(layout, down[box], across[box]);
      List<Long> samples = List.of(roundedUp(down[box]), roundedUp(across[box]));
      groups.computeIfAbsent(samples, _ -> LongStream.builder()).add(box);
    }
    groups.forEach(
        (samples, members) -> {
          NDArray indices = NDArray.of(members.build().toArray()).to(boxes.device());
          new RoiBatch(indices, samples.getFirst(), samples.getLast()).cutInto(batches, layout);
        });
    return batches;
  }

  /** Joins a result for each batch, with a first axis for its boxes, in the order of the boxes. */
  static NDArray join(List<RoiBatch> batches, Function<RoiBatch, NDArray> pool) {
    List<NDArray> parts = batches.stream().map(b -> Scopes.keeping(() -> pool.apply(b))).toList();
    if (parts.size() == 1) {
      return parts.getFirst();
    }
    NDArray order = NDArray.concat(batches.stream().map(RoiBatch::members).toList(), 0).argsort(0);
    return NDArray.concat(parts, 0).take(0, order);
  }

  /** Returns the taps (members, height, width, T) into a table with a row for each pixel. */
  Taps taps(AxisTaps along, NDArray boxes, NDArray images, Shape shape) {
    NDArray chosen = boxes.take(0, members);
    Taps rows = along.apply(chosen, 0, shape.size(2), down).map(each -> each.unsqueeze(2));
    Taps columns = along.apply(chosen, 1, shape.size(3), across).map(each -> each.unsqueeze(1));
    return rows.inBlocks(images.take(0, members).to(INT64), shape.size(2))
        .times(columns, shape.size(3));
  }

  private void cutInto(List<RoiBatch> batches, RoiLayout layout) {
    long boxes = Math.max(1, BATCH_SAMPLES / (layout.height() * down * layout.width() * across));
    for (long start = 0; start == 0 || start < members.size(); start += boxes) {
      batches.add(new RoiBatch(members.slice(0, start, start + boxes), down, across));
    }
  }

  /** Keeps two leading bits, as in 4, 6, 8 and 12, so that there are few groups. */
  private static long roundedUp(double count) {
    long samples = Math.max(1, (long) count);
    long step = Math.max(1, Long.highestOneBit(samples) / 2);
    return Math.ceilDiv(samples, step) * step;
  }

  private static void checkSamples(RoiLayout layout, double down, double across) {
    double samples = layout.height() * Math.max(1, down) * layout.width() * Math.max(1, across);
    if (!(samples <= MAX_SAMPLES)) {
      throw new CortadoException(
          "a box needs %.0f samples; expected at most %d (check the boxes, their scale and the bins)"
              .formatted(samples, MAX_SAMPLES));
    }
  }
}
