/**
 * The implementation of NDArray, and the per-thread state around it. Start at {@code Array}. For
 * how an array's memory is freed, see {@link dev.cortado.internal.memory}.
 *
 * <ul>
 *   <li>{@code Factories} and {@code Transfers} create arrays and copy them to and from the host.
 *       {@code Launch} runs kernels on them, on the backend that {@code Backends} finds. During a
 *       capture, {@code DeferredKernels} may hold them back.
 *   <li>{@code ThreadState} has a thread's scope, modes and hooks. {@code ModeBlock} changes the
 *       modes, and {@code MissedModes} detects work that escaped a block on another thread.
 *   <li>Other modules plug in through three hooks: {@code Tape} for autograd, {@code Tracer} for
 *       graph capture and export, and {@code Observer} for profiling and debugging.
 * </ul>
 */
@NullMarked
package dev.cortado.internal.array;

import org.jspecify.annotations.NullMarked;
