/**
 * {@code cortado bench}: end-to-end workloads, timed in Cortado and optionally in its peers.
 *
 * <p>Start with {@code BenchCommand}. It times each {@code Workload} with a {@code Stopwatch}, has
 * {@code Peer} time it in PyTorch and ONNX Runtime, and prints both in a {@code ResultTable}.
 * {@code SweepCase} provides the single-operator workloads of {@code --sweep}, and {@code
 * RealModels} and {@code LargeOperators} those of {@code --large}. For {@code --cold}, {@code
 * ColdTable} starts a {@code ColdRun} in a new JVM.
 *
 * <p>To add a workload, follow {@code TrainingWorkloads}, list it in {@code Workload}, and
 * implement it under the same name in the resource {@code peer.py}. For a real architecture, those
 * are {@code RealModels} and {@code models.py}.
 */
@NullMarked
package dev.cortado.tools.bench;

import org.jspecify.annotations.NullMarked;
