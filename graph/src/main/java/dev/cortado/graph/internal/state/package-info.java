/**
 * Guards on the Java state of a compiled function. A replay runs no Java code, so it is right only
 * while every field, array element and collection that the function can use is as it was.
 *
 * <p>Start at {@link dev.cortado.graph.internal.state.JavaState}, the snapshot that a replay
 * checks. {@code Reachability} fills it by walking the function's bytecode and objects together.
 * {@code ClassSummary} lists what each method refers to, {@code LambdaBodies} finds the method
 * behind a lambda, {@code CodeOrigin} says whose code a class is, and {@code JdkModel} says which
 * parts of the JDK are known to hide no state.
 */
@NullMarked
package dev.cortado.graph.internal.state;

import org.jspecify.annotations.NullMarked;
