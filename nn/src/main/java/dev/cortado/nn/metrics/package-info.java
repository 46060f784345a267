/**
 * Evaluation metrics that accumulate over batches. {@link Accuracy}, {@link F1}, {@link MeanError}
 * and {@link Perplexity} take arrays and implement {@link Metric}, as a metric of your own can.
 * {@link ErrorRate} compares transcripts, and {@link EntityF1} sentences of tags.
 */
@NullMarked
package dev.cortado.nn.metrics;

import org.jspecify.annotations.NullMarked;
