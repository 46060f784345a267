/** Arrays, the dispatcher and the CPU backend. */
@SuppressWarnings("module") // The modules that the internals are exported to are built later.
module dev.cortado.core {
  requires org.slf4j;
  requires jdk.management;
  requires static org.jspecify;

  exports dev.cortado;
  exports dev.cortado.internal.array to
      dev.cortado.autograd,
      dev.cortado.graph,
      dev.cortado.io,
      dev.cortado.nn,
      dev.cortado.ops;
  exports dev.cortado.internal.check to
      dev.cortado.autograd,
      dev.cortado.graph,
      dev.cortado.io,
      dev.cortado.models,
      dev.cortado.nn,
      dev.cortado.ops,
      dev.cortado.train;
  exports dev.cortado.internal.ir to
      dev.cortado.autograd,
      dev.cortado.graph,
      dev.cortado.io,
      dev.cortado.nn,
      dev.cortado.ops;
  exports dev.cortado.internal.kernel to
      dev.cortado.autograd,
      dev.cortado.graph,
      dev.cortado.io,
      dev.cortado.models,
      dev.cortado.nn,
      dev.cortado.ops;
  exports dev.cortado.internal.memory to
      dev.cortado.autograd,
      dev.cortado.graph,
      dev.cortado.io,
      dev.cortado.nn,
      dev.cortado.ops;
  exports dev.cortado.internal.op to
      dev.cortado.graph,
      dev.cortado.io,
      dev.cortado.ops;
  exports dev.cortado.internal.operators to
      dev.cortado.io,
      dev.cortado.nn,
      dev.cortado.ops;
  exports dev.cortado.internal.watch to
      dev.cortado.io;

  // A compiled graph finds the user's code inside a custom operator.
  opens dev.cortado.internal.op to
      dev.cortado.graph;

  uses dev.cortado.internal.kernel.BackendProvider;
  uses dev.cortado.internal.kernel.HostBlas;
}
