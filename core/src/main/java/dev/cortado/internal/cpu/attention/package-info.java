/**
 * Blockwise attention with an online softmax, as in FlashAttention. {@code CpuAttention} gives each
 * thread an {@code AttentionForward} or {@code AttentionBackward}, which works through {@code
 * ScoreBlocks} of 192 keys by 96 queries with {@code SoftmaxLoops}. Only two numbers per query are
 * saved for the backward pass, which recomputes the scores and the dropout mask. A step of decoding
 * runs as {@code FewQueries}, after {@code SharedKeys} has joined grouped heads.
 */
@NullMarked
package dev.cortado.internal.cpu.attention;

import org.jspecify.annotations.NullMarked;
