/**
 * The operators of object detectors. {@link NmsOperator} sorts on the device, and leaves the greedy
 * pass, which is sequential, to {@code Suppression} on the host.
 *
 * <p>{@link RoiAlignOperator} averages the taps of each bin of a box, and {@link RoiMaxima} takes
 * the greatest. A {@link RoiLayout} says where the taps are, and is all that a new kind of pooling
 * needs; {@code RoiBatch} groups the boxes that have about as many taps.
 */
@NullMarked
package dev.cortado.ops.internal.detection;

import org.jspecify.annotations.NullMarked;
