package dev.cortado.internal.kernel;

import java.util.List;

/** Batch, group, instance, layer or RMS norm of an array that is not empty. */
public sealed interface NormKernel extends Kernel {
  /** Where the statistics come from. */
  enum Source {
    /** Batch norm in training: each channel of the whole batch. */
    BATCH,
    /** Batch norm in inference: the caller gives them for each channel. */
    GIVEN,
    /** Group, instance and layer norm: each group of channels of each sample. */
    GROUP,
    /** RMS norm: all channels of each sample, which has one position. The mean is taken as 0. */
    SQUARES;

    /** Tells whether all samples have the same statistics. */
    public boolean spansBatch() {
      return this == BATCH || this == GIVEN;
    }
  }

  /**
   * The arguments of both passes. Views with the shape of x also have its type and strides. The
   * others are contiguous, and in the compute type.
   *
   * @param x (N, C, positions), dense; either the positions or the channels are innermost
   * @param weight (C)
   * @param statistics (2, N or 1, groups): the means, then the biased variances
   */
  record Norm(Source source, View x, View weight, View statistics, double epsilon) {
    /** Tells whether each sample is one row with statistics of its own, as in layer norm. */
    public boolean normalizesRows() {
      return !source.spansBatch() && x.shape().size(2) == 1 && statistics.shape().size(2) == 1;
    }
  }

  Norm norm();

  /** Computes the statistics and the output. With given statistics, that pass is a map instead. */
  record Forward(Norm norm, View bias, View output) implements NormKernel {
    @Override
    public List<View> inputs() {
      return List.of(norm.x, norm.weight, bias);
    }

    @Override
    public List<View> outputs() {
      return List.of(output, norm.statistics);
    }
  }

  /**
   * Computes the gradients.
   *
   * @param parameterGradients (2, C): the weight's, then the bias's
   */
  record Backward(Norm norm, View outputGradient, View inputGradient, View parameterGradients)
      implements NormKernel {
    @Override
    public List<View> inputs() {
      return List.of(norm.x, norm.weight, norm.statistics, outputGradient);
    }

    @Override
    public List<View> outputs() {
      return List.of(inputGradient, parameterGradients);
    }
  }
}
