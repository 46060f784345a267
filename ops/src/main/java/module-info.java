/** Neural network operators, linear algebra, random numbers, autocast and the registry. */
// The modules that the internals are exported to are built later, and jblas has no descriptor.
@SuppressWarnings({"module", "requires-automatic"})
module dev.cortado.ops {
  requires transitive dev.cortado.core;
  requires jblas;
  requires static org.jspecify;

  exports dev.cortado.ops;
  exports dev.cortado.ops.internal.attention to
      dev.cortado.io,
      dev.cortado.nn;
  exports dev.cortado.ops.internal.detection to
      dev.cortado.io;
  exports dev.cortado.ops.internal.layer to
      dev.cortado.io;
  exports dev.cortado.ops.internal.norm to
      dev.cortado.io;
  exports dev.cortado.ops.internal.random to
      dev.cortado.io;
  exports dev.cortado.ops.internal.quantized to
      dev.cortado.io,
      dev.cortado.models,
      dev.cortado.nn;
  exports dev.cortado.ops.internal.rnn to
      dev.cortado.io,
      dev.cortado.nn;
  exports dev.cortado.ops.internal.sampling to
      dev.cortado.io;
  exports dev.cortado.ops.internal.signal to
      dev.cortado.io;
  exports dev.cortado.ops.internal.softmax to
      dev.cortado.io;
  exports dev.cortado.ops.internal.spatial to
      dev.cortado.io,
      dev.cortado.models,
      dev.cortado.nn;

  // A compiled graph finds the user's code inside a custom operator.
  opens dev.cortado.ops to
      dev.cortado.graph;
  opens dev.cortado.ops.internal.custom to
      dev.cortado.graph;

  provides dev.cortado.internal.kernel.HostBlas with
      dev.cortado.ops.internal.linalg.JblasProducts;
}
