/**
 * Trains a model on the partitions of a Spark RDD or {@code Dataset}, and runs one over a table.
 *
 * <p>The functions that these classes take are sent to the executors, so all that they capture must
 * be serializable. Layers and arrays are not: build them inside the functions.
 */
@NullMarked
package dev.cortado.spark;

import org.jspecify.annotations.NullMarked;
