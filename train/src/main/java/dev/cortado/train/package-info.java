/**
 * What training programs repeat. A {@link dev.cortado.train.Trainer} runs the whole loop, and a
 * {@link dev.cortado.train.TrainingRun} does the bookkeeping beside a loop of your own. Both give a
 * {@link dev.cortado.train.History}, which a {@link dev.cortado.train.Report} draws.
 */
@NullMarked
package dev.cortado.train;

import org.jspecify.annotations.NullMarked;
