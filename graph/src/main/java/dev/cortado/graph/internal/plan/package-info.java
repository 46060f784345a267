/**
 * A captured list of kernels, and the passes that optimize it. Kernels here use buffers:
 * placeholder storages that have a size but no memory until a replay.
 *
 * <p>Start at {@code Plan.optimized}, which runs the passes in order, with {@code PlanVerifier}
 * after each. {@code MapFusion} is the main one; it builds kernels with {@code MapInlining}. {@code
 * MatmulFusion} and {@code ConvFusion} add epilogues, and {@code ConvChaining} joins convolutions.
 * {@code PaddingElimination} comes last, with {@code RowLayout}, {@code RowStep}, {@code ZeroRows},
 * {@code MaskedProgram} and {@code LiveMask}. To add a pass, write a function from plan to plan on
 * a {@code PlanEditor}, and list it there.
 */
@NullMarked
package dev.cortado.graph.internal.plan;

import org.jspecify.annotations.NullMarked;
