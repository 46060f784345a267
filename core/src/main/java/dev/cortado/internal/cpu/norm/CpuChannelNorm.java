package dev.cortado.internal.cpu.norm;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel.Role;
import dev.cortado.internal.cpu.loop.FloatBufferView;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.norm.NormBlocks.Place;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.NormKernel.Source;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/**
 * Batch, group and instance norm, channels-first or channels-last. Forward and backward each
 * compute partial sums per block, merge them in float64 in a fixed order, and make a second pass
 * over the blocks. A "set" is the values that share one mean and variance.
 */
final class CpuChannelNorm {
  /** How many numbers are kept for each part of each channel. */
  private static final int FIELDS = 3;

  private final KernelWorkspace workspace;
  private final NormBlocks blocks;
  private final NormLoops loops;
  private final NormStatistics statistics;
  private final boolean given;
  private final long size;
  private final long x;
  private final FloatBufferView weight;
  private final long groups;
  private final long groupSize;
  private final FloatBufferView partial;

  CpuChannelNorm(NormKernel.Norm norm, KernelWorkspace workspace) {
    this.workspace = workspace;
    blocks = new NormBlocks(norm);
    Role coefficients = blocks.wide ? Role.COLUMN : Role.SCALAR;
    loops = new NormLoops(norm.x().dtype(), coefficients, blocks.width);
    statistics = new NormStatistics(norm);
    given = norm.source() == Source.GIVEN;
    size = norm.x().shape().size();
    x = norm.x().address();
    weight = FloatBufferView.of(norm.weight());
    groups = norm.statistics().shape().size(2);
    groupSize = blocks.channels / groups;
    partial = doubles(FIELDS * blocks.samples * blocks.parts * blocks.channels);
  }

  void forward(NormKernel.Forward kernel) {
    forEachBlock(this::momentsPass);
    forEach(statistics.sets, this::mergeMoments);
    FloatBufferView bias = FloatBufferView.of(kernel.bias());
    forEachBlock(
        scratch -> {
          BlockLoop loop = loops.normalize(scratch);
          Coefficients coefficients =
              (block, i, channel, set) -> {
                loop.set(0, block, i, statistics.mean(set));
                loop.set(1, block, i, statistics.scale(set) * weight.get(channel));
                loop.set(2, block, i, bias.get(channel));
              };
          return new BlockPass(loop, coefficients, x, kernel.output().address());
        });
  }

  private Consumer<Place> momentsPass(long scratch) {
    BlockMoments measured = new BlockMoments(loops, true, scratch);
    return place -> {
      measured.measure(place.block(), x);
      for (int i = 0; i < place.block().channels(); i++) {
        Moments moments = measured.of(place.block(), i);
        long at = slot(place.sample(), place.part(), place.firstChannel() + i);
        partial.set(at, moments.count());
        partial.set(at + 1, moments.mean());
        partial.set(at + 2, moments.squares());
      }
    };
  }

  private void mergeMoments(long set) {
    Moments all = Moments.NONE;
    long first = set % groups * groupSize;
    for (long part = 0; part < blocks.parts; part++) {
      for (long channel = first; channel < first + groupSize; channel++) {
        long at = slot(set / groups, part, channel);
        all = all.plus(new Moments(partial.get(at), partial.get(at + 1), partial.get(at + 2)));
      }
    }
    statistics.put(set, all);
  }

  void backward(NormKernel.Backward kernel) {
    long g = kernel.outputGradient().address();
    FloatBufferView viaStatistics = doubles(2 * statistics.sets);
    FloatBufferView parameterGradients = FloatBufferView.of(kernel.parameterGradients());
    forEachBlock(scratch -> gradientSumPass(g, scratch));
    forEach(statistics.sets, set -> mergeGradientSums(set, viaStatistics));
    forEach(blocks.channels, channel -> sumParameterGradients(channel, parameterGradients));
    forEachBlock(
        scratch -> {
          long result = kernel.inputGradient().address();
          if (given) {
            // With fixed statistics the gradient does not depend on x, which may be infinite.
            BlockLoop scale = loops.scale(scratch);
            Coefficients factor =
                (block, i, channel, set) ->
                    scale.set(0, block, i, statistics.scale(set) * weight.get(channel));
            return new BlockPass(scale, factor, g, result);
          }
          BlockLoop loop = loops.gradient(scratch);
          Coefficients coefficients =
              (block, i, channel, set) -> {
                loop.set(0, block, i, statistics.mean(set));
                loop.set(1, block, i, viaStatistics.get(2 * set));
                loop.set(2, block, i, viaStatistics.get(2 * set + 1));
                loop.set(3, block, i, statistics.scale(set) * weight.get(channel));
              };
          return new BlockPass(loop, coefficients, x, g, result);
        });
  }

  private Consumer<Place> gradientSumPass(long g, long scratch) {
    BlockLoop loop = loops.gradientSums(scratch);
    return new BlockPass(
            loop, (block, i, _, set) -> loop.set(0, block, i, statistics.mean(set)), x, g)
        .andThen(
            place -> {
              for (int i = 0; i < place.block().channels(); i++) {
                long at = slot(place.sample(), place.part(), place.firstChannel() + i);
                partial.set(at, loop.sum(0, place.block(), i));
                partial.set(at + 1, loop.sum(1, place.block(), i));
              }
            });
  }

  /** Stores the sample's contribution to each channel's two gradients in the channel's part 0. */
  private void mergeGradientSums(long set, FloatBufferView viaStatistics) {
    double scale = statistics.scale(set);
    double weightedSum = 0;
    double weightedProducts = 0;
    long sample = set / groups;
    long first = set % groups * groupSize;
    for (long channel = first; channel < first + groupSize; channel++) {
      double sum = 0;
      double products = 0;
      for (long part = 0; part < blocks.parts; part++) {
        sum += partial.get(slot(sample, part, channel));
        products += partial.get(slot(sample, part, channel) + 1);
      }
      partial.set(slot(sample, 0, channel), products * scale);
      partial.set(slot(sample, 0, channel) + 1, sum);
      weightedSum += weight.get(channel) * sum;
      weightedProducts += weight.get(channel) * products;
    }
    viaStatistics.set(2 * set, statistics.throughVariance(scale, weightedProducts));
    viaStatistics.set(2 * set + 1, statistics.throughMean(scale, weightedSum));
  }

  private void sumParameterGradients(long channel, FloatBufferView parameterGradients) {
    for (int parameter = 0; parameter < 2; parameter++) {
      double sum = 0;
      for (long sample = 0; sample < blocks.samples; sample++) {
        sum += partial.get(slot(sample, 0, channel) + parameter);
      }
      parameterGradients.set(parameter * blocks.channels + channel, sum);
    }
  }

  private long slot(long sample, long part, long channel) {
    return FIELDS * ((sample * blocks.parts + part) * blocks.channels + channel);
  }

  private FloatBufferView doubles(long count) {
    return new FloatBufferView(workspace.bytes(Double.BYTES * count), DType.FLOAT64);
  }

  /** Visits every block in parallel. Each task creates a visitor on its scratch memory. */
  private void forEachBlock(LongFunction<Consumer<Place>> visitors) {
    ParallelFor.run(
        blocks.count(),
        size + 200.0 * blocks.count(),
        BlockMoments.scratchBytes(loops),
        (from, to, scratch) -> {
          Consumer<Place> visitor = visitors.apply(scratch);
          // Blocks of the same channels follow each other, since they share their coefficients.
          long step = blocks.wide ? blocks.across : 1;
          for (long first = from; first < Math.min(to, from + step); first++) {
            for (long index = first; index < to; index += step) {
              visitor.accept(blocks.get(index));
            }
          }
        });
  }

  /** Runs steps in parallel that together read all the partial sums. */
  private void forEach(long count, LongConsumer step) {
    ParallelFor.run(
        count,
        10.0 * blocks.samples * blocks.parts * blocks.channels,
        0,
        (from, to, _) -> {
          for (long i = from; i < to; i++) {
            step.accept(i);
          }
        });
  }

  /** Sets the coefficients of a block's i-th channel, given its channel number and set. */
  private interface Coefficients {
    void set(NormBlock block, int i, long channel, long set);
  }

  /** Runs a loop on blocks, updating its coefficients only when the channels change. */
  private final class BlockPass implements Consumer<Place> {
    private final BlockLoop loop;
    private final Coefficients coefficients;
    private final long[] arrays;
    private long preparedFor = -1;

    BlockPass(BlockLoop loop, Coefficients coefficients, long... arrays) {
      this.loop = loop;
      this.coefficients = coefficients;
      this.arrays = arrays;
    }

    @Override
    public void accept(Place place) {
      long first = place.sample() * blocks.channels + place.firstChannel();
      for (int i = 0; first != preparedFor && i < place.block().channels(); i++) {
        coefficients.set(place.block(), i, place.firstChannel() + i, (first + i) / groupSize);
      }
      preparedFor = first;
      loop.run(place.block(), arrays);
    }
  }
}
