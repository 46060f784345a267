/** Programs that train on Apache Spark, in its local mode or under spark-submit. */
@NullMarked
package dev.cortado.examples.spark;

import org.jspecify.annotations.NullMarked;
