/**
 * The parts of {@code Lora}. Start with {@link LowRankAdapter}, which a {@code Linear} holds.
 *
 * <ul>
 *   <li>{@link Selection} chooses the layers that get an adapter, and the heads that train in full.
 *       An architecture must give each random layer to {@link Origins#markNewHead}.
 *   <li>{@link FrozenBase} freezes the rest, and undoes that.
 *   <li>{@link AdapterFolder} reads and writes PEFT's files. To support another of its options,
 *       take it out of those that are refused there.
 *   <li>{@link MergedState} gives the weights that a task saves while adapters are attached.
 * </ul>
 */
@NullMarked
package dev.cortado.models.internal.lora;

import org.jspecify.annotations.NullMarked;
