/**
 * Reads arrays between their elements. Start at {@link Taps}, which turns positions on an axis into
 * the neighbors to read and their weights. {@link WeightedRows} sums those, with its gradients, in
 * tiles that fit the cache. {@link GridOperators}, resizing and RoI align are built on the two, so
 * a new kind of interpolation only has to compute its positions.
 */
@NullMarked
package dev.cortado.ops.internal.sampling;

import org.jspecify.annotations.NullMarked;
