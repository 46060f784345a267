/**
 * Runs a graph that another framework saved, whatever its file format.
 *
 * <p>Start at {@link LoadedGraph}. A parser turns a file into an {@link ImportedGraph}. Loading
 * looks each node up in an {@link OperatorTable}, whose entry reads the node's {@link Attributes}
 * once and returns a {@link Translation}: the roles of its inputs, and a body of ordinary array
 * operations. So an imported model differentiates, autocasts and compiles like any other code.
 * {@link LoadProblems} collects all that is unsupported into one error. {@link GraphRun} calls each
 * body with a {@link NodeCall}, and releases each value after its last use.
 *
 * <p>Small constants and shapes are {@link HostValue}s. The {@link HostEvaluator} computes and
 * caches the nodes that depend on those alone, at loading for a {@link StepList} or else in a run,
 * so that no device waits for them and no compiled graph contains them.
 *
 * <p>To add an importer, as {@code internal.mxnet} is one: write a parser, fill a table, and write
 * a public layer that keeps the weights as parameters and passes them with the inputs to {@link
 * LoadedGraph#run}. Subclass {@code Attributes} only if the format does not store typed values. For
 * {@code cortado inspect}, add a branch to {@code Summarizer.describe}.
 *
 * <p>To add an operator: add a function from attributes to a translation to the importer's table,
 * once for each version that changed its meaning. Read every attribute before returning, outside
 * the body: one that was not read is reported as unsupported.
 */
@NullMarked
package dev.cortado.io.internal.imported;

import org.jspecify.annotations.NullMarked;
