/**
 * Compares cuBLAS, cuDNN and attention on tensor cores with our plain kernels at run time, so that
 * a faulty or mismatched library is turned off instead of giving wrong results. Start at {@code
 * SelfCheck}.
 */
@NullMarked
package dev.cortado.gpu.internal.selfcheck;

import org.jspecify.annotations.NullMarked;
