/**
 * Generates the vectorized inner loops as bytecode at run time, so no source file imports the
 * incubating Vector API. The generated classes are named {@code Kernel_*}.
 *
 * <p>Start at {@code RowKernel}, which compiles an elementwise program: {@code Lowering} rewrites
 * exp, log, tanh, sigmoid and the narrow types as exactly specified operations, and {@code
 * RowLoopEmitter} writes the loop through {@code Lanes}, in scalar or vector form. The other loops
 * are {@code ColumnKernel}, {@code RowReducer}, {@code GemmTile}, {@code DepthwiseLine}, {@code
 * ConvTile}, {@code RunCopier} and {@code Transposer}. To add one, declare an abstract {@code run}
 * method, write its body in an {@code Emitter}, and pass both to {@code Bytecode.implement}.
 *
 * <p>The emitters work around six HotSpot behaviors, each of which costs a factor of two or more:
 *
 * <ul>
 *   <li>Bounds checks stay in loops: {@code Raw} uses one constant segment and masked addresses.
 *   <li>C2 stops inlining in long methods and boxes vectors: {@code Stage} splits long programs.
 *   <li>All kernels share the Vector API's type profiles: {@code VectorLanes.pinClass} adds exact
 *       casts.
 *   <li>C2 hoists loads and spills accumulators: see {@code Emitter.keepOrder}.
 *   <li>C1 can run out of registers and leave a method slow: see {@code Emitter.skipFirstCompiler}.
 *   <li>A method is interpreted for thousands of calls: see {@code WarmUp} and {@code KernelClass}.
 * </ul>
 */
@NullMarked
package dev.cortado.internal.cpu.emit;

import org.jspecify.annotations.NullMarked;
