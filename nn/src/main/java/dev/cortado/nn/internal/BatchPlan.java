package dev.cortado.nn.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Decides which samples go into which batch, and in what order the batches come. */
public final class BatchPlan {
  /** How many batches' worth of places a sample may drift from its rank by length. */
  private static final double DRIFT_IN_BATCHES = 2;

  private final int sampleCount;
  private final int batchSize;
  private final long @Nullable [] lengths;
  private final boolean dropLast;

  /** Buckets the samples by their lengths, if there are any. */
  public BatchPlan(int sampleCount, int batchSize, long @Nullable [] lengths) {
    this(sampleCount, batchSize, lengths, false);
  }

  /** Also leaves out the samples that do not fill a batch, if asked. */
  public BatchPlan(int sampleCount, int batchSize, long @Nullable [] lengths, boolean dropLast) {
    this.sampleCount = sampleCount;
    this.batchSize = batchSize;
    this.lengths = lengths;
    this.dropLast = dropLast;
  }

  public int batchCount() {
    return dropLast ? sampleCount / batchSize : Math.ceilDiv(sampleCount, batchSize);
  }

  public boolean dropsLast() {
    return dropLast;
  }

  public int sampleCount() {
    return sampleCount;
  }

  public int batchSize() {
    return batchSize;
  }

  /** The CRC-32 of the lengths as little-endian int64, or -1 if the samples are not bucketed. */
  public long lengthsChecksum() {
    if (lengths == null) {
      return -1;
    }
    CRC32 checksum = new CRC32();
    ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (long length : lengths) {
      checksum.update(bytes.putLong(0, length).array());
    }
    return checksum.getValue();
  }

  /** The samples' indices in their own order, or from shortest to longest if bucketed. */
  public List<List<Integer>> inOrder() {
    List<Integer> order = indices();
    dropRemainder(order);
    sortByLength(order);
    return cut(order);
  }

  public List<List<Integer>> shuffled(RandomGenerator random) {
    List<Integer> order = indices();
    Collections.shuffle(order, random);
    dropRemainder(order);
    if (lengths == null) {
      return cut(order);
    }
    sortByLength(order);
    drift(order, random);
    List<List<Integer>> batches = cut(order);
    Collections.shuffle(batches, random);
    return batches;
  }

  /**
   * A plain sort would give the same batches in every epoch. Noise on the rank, unlike noise on the
   * length, mixes neighbours equally well however the lengths are spread.
   */
  private void drift(List<Integer> order, RandomGenerator random) {
    double[] noisyRank = new double[sampleCount];
    for (int rank = 0; rank < order.size(); rank++) {
      noisyRank[order.get(rank)] = rank + random.nextDouble() * DRIFT_IN_BATCHES * batchSize;
    }
    order.sort(Comparator.comparingDouble(index -> noisyRank[index]));
  }

  /** Comes before bucketing, after which the same longest samples would go in every epoch. */
  private void dropRemainder(List<Integer> order) {
    if (dropLast) {
      order.subList(batchCount() * batchSize, sampleCount).clear();
    }
  }

  private void sortByLength(List<Integer> order) {
    if (lengths != null) {
      order.sort(Comparator.comparingLong(index -> lengths[index]));
    }
  }

  private List<Integer> indices() {
    return new ArrayList<>(IntStream.range(0, sampleCount).boxed().toList());
  }

  private List<List<Integer>> cut(List<Integer> order) {
    List<List<Integer>> batches = new ArrayList<>();
    for (int batch = 0; batch < batchCount(); batch++) {
      int start = batch * batchSize;
      batches.add(order.subList(start, start + Math.min(batchSize, sampleCount - start)));
    }
    return batches;
  }
}
