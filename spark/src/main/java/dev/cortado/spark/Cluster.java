package dev.cortado.spark;

import dev.cortado.CortadoException;
import dev.cortado.nn.Layer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** Runs each round as a Spark job, which leaves nothing behind and so can be retried freely. */
final class Cluster<M extends Layer, S> implements AutoCloseable {
  /** With more partitions than this, executors join the replies in groups first. */
  private static final int MOST_DIRECT_REPLIES = 8;

  private final JavaSparkContext context;
  private final ShardCache<S> cache;
  private final Broadcast<WorkerPool<M, S>> workers;

  /** Takes over the cache. */
  Cluster(ShardCache<S> cache, Job<M, S> job) {
    this.cache = cache;
    context = JavaSparkContext.fromSparkContext(cache.shards().context());
    workers = context.broadcast(new WorkerPool<>(job));
  }

  /**
   * Runs a round.
   *
   * @param factors what {@link LossCounts#corrections} gave, if anything
   */
  Mean run(Round round, Parcel start, Map<Integer, Map<Integer, Double>> factors) {
    Mean mean = new Mean(Failures.runJob(round.failure(), () -> collect(round, start, factors)));
    Reply totals = mean.totals();
    cache.spreadOverNewExecutors(totals.tasks, totals.executors.size());
    return mean;
  }

  @Override
  public void close() {
    if (!context.sc().isStopped()) {
      workers.destroy(false);
      cache.close();
    }
  }

  private List<Reply> collect(
      Round round, Parcel start, Map<Integer, Map<Integer, Double>> factors) {
    Broadcast<Parcel> shared = context.broadcast(start);
    try {
      JavaRDD<Reply> replies =
          train(cache.shards(), cache.checksums(), workers, round, shared, factors);
      return replies.getNumPartitions() <= MOST_DIRECT_REPLIES
          ? replies.collect()
          : collectInGroups(replies, round);
    } finally {
      shared.destroy(false);
    }
  }

  private static <M extends Layer, S> JavaRDD<Reply> train(
      JavaRDD<Shard<S>> shards,
      long[] checksums,
      Broadcast<WorkerPool<M, S>> workers,
      Round round,
      Broadcast<Parcel> start,
      Map<Integer, Map<Integer, Double>> factors) {
    return shards.flatMap(
        shard -> {
          requireUnchanged(shard, checksums[shard.partition()]);
          List<List<S>> batches = shard.batches(round);
          Map<Integer, Double> own = factors.getOrDefault(shard.partition(), Map.of());
          return batches.isEmpty()
              ? Collections.emptyIterator()
              : List.of(workers.value().run(round, shard.partition(), batches, start.value(), own))
                  .iterator();
        });
  }

  private static void requireUnchanged(Shard<?> shard, long checksum) {
    if (shard.checksum() != checksum) {
      throw new CortadoException(
          ("partition %s was lost and came back with other samples, or unshuffled in another order,"
                  + " so some would be repeated or dropped; make the data deterministic, or"
                  + " checkpoint it in Spark first")
              .formatted(shard.partition()));
    }
  }

  /** Spark's own tree reduction adds in the order of arrival, which would change the rounding. */
  private static List<Reply> collectInGroups(JavaRDD<Reply> replies, Round round) {
    int partitions = replies.getNumPartitions();
    int groupSize = (int) Math.ceil(Math.sqrt(partitions));
    JavaRDD<Reply> joined =
        replies
            .groupBy(reply -> reply.partition / groupSize, Math.ceilDiv(partitions, groupSize))
            .map(
                group -> {
                  try (var _ = TaskResources.open()) {
                    return new Mean(group._2()).toReply(round.groupRounding(group._1()));
                  }
                });
    try {
      return joined.collect();
    } finally {
      // Otherwise every round's files stay on the executors' disks until the driver's next GC.
      joined.rdd().cleanShuffleDependencies(false);
    }
  }
}
