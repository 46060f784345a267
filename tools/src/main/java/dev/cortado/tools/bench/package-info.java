/**
 * {@code cortado bench}: end-to-end workloads, timed in Cortado and optionally in PyTorch.
 *
 * <p>Start with {@code BenchCommand}. It times each {@code Workload} with a {@code Stopwatch}, has
 * {@code Peer} time the PyTorch version, and prints both in a {@code ResultTable}. {@code
 * SweepCase} provides the single-operator workloads of {@code --sweep}, and {@code LargeModels} and
 * {@code LargeOperators} those of {@code --large}.
 *
 * <p>To add a workload, follow {@code TrainingWorkloads}, list it in {@code Workload}, and
 * implement it under the same name in the resource {@code peer.py}.
 */
@NullMarked
package dev.cortado.tools.bench;

import org.jspecify.annotations.NullMarked;
