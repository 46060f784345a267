package dev.cortado.spark;

import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** One session in local mode for all tests, with two threads and one retry for each task. */
final class LocalSpark {
  private LocalSpark() {}

  static SparkSession session() {
    return SparkSession.builder().config(onLoopback("local[2,2]")).getOrCreate();
  }

  static JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(session().sparkContext());
  }

  static JavaRDD<Point> points(int... partitionSizes) {
    return Point.toRdd(context(), Point.partitions(partitionSizes));
  }

  /** Makes way for another context, since a JVM can have only one. */
  static void stop() {
    if (SparkSession.getDefaultSession().isDefined()) {
      session().stop();
    }
  }

  static SparkConf onLoopback(String master) {
    return new SparkConf()
        .setMaster(master)
        .setAppName("test")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.driver.bindAddress", "127.0.0.1")
        .set("spark.ui.enabled", "false");
  }
}
