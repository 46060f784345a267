package dev.cortado.spark;

import dev.cortado.NDArray;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** A sample of a small regression problem. */
record Point(int id, float x0, float x1, float x2, float y) implements Serializable {
  /** Returns partitions of the given sizes, whose points are numbered from 0. */
  static List<List<Point>> partitions(int... sizes) {
    Random random = new Random(7);
    List<List<Point>> partitions = new ArrayList<>();
    int id = 0;
    for (int size : sizes) {
      List<Point> points = new ArrayList<>();
      while (points.size() < size) {
        float x0 = (float) random.nextGaussian();
        float x1 = (float) random.nextGaussian();
        float x2 = (float) random.nextGaussian();
        points.add(new Point(id++, x0, x1, x2, x0 * x1 - x2 / 2));
      }
      partitions.add(points);
    }
    return partitions;
  }

  static JavaRDD<Point> toRdd(JavaSparkContext context, List<List<Point>> partitions) {
    // The points go in the closure, because Kryo, which one test uses, cannot send records.
    List<Integer> indices = IntStream.range(0, partitions.size()).boxed().toList();
    return context.parallelize(indices, indices.size()).flatMap(i -> partitions.get(i).iterator());
  }

  static NDArray inputs(List<Point> batch) {
    return NDArray.stack(
        batch.stream().map(p -> NDArray.of(new float[] {p.x0, p.x1, p.x2})).toList(), 0);
  }

  static NDArray targets(List<Point> batch) {
    return NDArray.stack(batch.stream().map(p -> NDArray.of(new float[] {p.y})).toList(), 0);
  }
}
