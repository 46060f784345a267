package dev.cortado.internal.cpu.norm;

import dev.cortado.internal.kernel.NormKernel;

/**
 * Splits a norm's input into blocks that depend only on its shape and layout. In memory the input
 * is (samples, outer, channels, inner), where a batch that shares its statistics counts as one
 * sample. Every channel of a sample is split into the same number of parts.
 */
final class NormBlocks {
  /** A block, and where it is in the input. */
  record Place(long sample, long part, long firstChannel, NormBlock block) {}

  /** From this length on, a run of one channel is worth a block of its own. */
  private static final int LONG_RUN = 256;

  private static final int TARGET_WIDTH = 256;
  private static final int TARGET_ELEMENTS = 32_768;
  private static final int MIN_ROWS = 64;

  final long samples;
  final long channels;
  final long parts;

  /** How many blocks the channels are split into. */
  final long across;

  /** Whether a block spans channels, with a row for each outer index; else it is one run. */
  final boolean wide;

  final int width;

  private final long outer;
  private final long inner;
  private final int blockChannels;

  /** How many outer indices make one row, so that few channels still fill whole vectors. */
  private final int merged;

  private final long height;

  NormBlocks(NormKernel.Norm norm) {
    long batch = norm.x().shape().size(0);
    long positions = norm.x().shape().size(2);
    samples = norm.source().spansBatch() ? 1 : batch;
    channels = norm.x().shape().size(1);
    inner = norm.x().isContiguous() ? positions : 1;
    outer = batch / samples * positions / inner;
    wide = inner < Math.min(LONG_RUN, NormBlock.LANES * outer);
    long most = wide ? Math.max(NormBlock.LANES, TARGET_WIDTH / inner & -NormBlock.LANES) : 1;
    blockChannels = (int) Math.min(channels, most);
    across = Math.ceilDiv(channels, blockChannels);
    int row = wide ? (int) (blockChannels * inner) : NormBlock.LANES;
    boolean merges = across == 1 && row < TARGET_WIDTH && outer >= TARGET_WIDTH;
    merged = merges ? Math.max(1, NormBlock.LANES / Integer.lowestOneBit(row)) : 1;
    width = row * merged;
    height = (long) merged * Math.clamp(TARGET_ELEMENTS / width, MIN_ROWS, NormBlock.MAX_ROWS);
    parts = wide ? Math.ceilDiv(outer, height) : outer * Math.ceilDiv(inner, NormBlock.MAX_RUN);
  }

  long count() {
    return samples * parts * across;
  }

  Place get(long index) {
    long sample = index / across / parts;
    long part = index / across % parts;
    long channel = index % across * blockChannels;
    NormBlock block =
        wide ? acrossChannels(sample, part, channel) : withinChannel(sample, part, channel);
    return new Place(sample, part, channel, block);
  }

  private NormBlock acrossChannels(long sample, long part, long channel) {
    int count = (int) Math.min(blockChannels, channels - channel);
    int row = (int) (count * inner);
    long rows = Math.min(height, outer - part * height);
    return new NormBlock(
        offset(sample, part * height, channel),
        row * merged,
        channels * inner * merged,
        rows / merged,
        (int) (rows % merged) * row,
        count,
        (int) inner);
  }

  private NormBlock withinChannel(long sample, long part, long channel) {
    long pieces = parts / outer;
    long start = part % pieces * NormBlock.MAX_RUN;
    return NormBlock.ofRun(
        offset(sample, part / pieces, channel) + start, Math.min(NormBlock.MAX_RUN, inner - start));
  }

  private long offset(long sample, long row, long channel) {
    return ((sample * outer + row) * channels + channel) * inner;
  }
}
