/**
 * The data and the metrics of the example {@code fine-tune}. Start with {@link TuningOptions},
 * which reads the files into a {@link Split} and loads a {@link Task}: a {@link TextTask} for a
 * table, which {@link LabeledText} reads, or a {@link TaggingTask} for a CoNLL file or for {@link
 * SyntheticSentences}. Each gives {@link Scores}. To add a kind of data, write another task.
 */
@NullMarked
package dev.cortado.examples.tuning;

import org.jspecify.annotations.NullMarked;
