/**
 * The parts of text generation, in the order in which a token passes them.
 *
 * <ul>
 *   <li>{@link Stepper} runs the network on a growing cache, and gives the next logits.
 *   <li>{@link GenerationConfig} holds the model's own options, and penalizes or bans tokens.
 *   <li>{@link Sampling} picks a token.
 *   <li>{@link StopFilter} holds back text that may begin a stop sequence.
 * </ul>
 */
@NullMarked
package dev.cortado.models.internal.generation;

import org.jspecify.annotations.NullMarked;
