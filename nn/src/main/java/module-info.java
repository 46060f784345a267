/** Layers, optimizers, loss scaling, data loading and metrics. */
@SuppressWarnings("module") // The module that the internals are exported to is built later.
module dev.cortado.nn {
  requires transitive dev.cortado.autograd;
  requires transitive dev.cortado.core;
  requires transitive dev.cortado.ops;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.cortado.nn;
  exports dev.cortado.nn.data;
  exports dev.cortado.nn.internal to
      dev.cortado.io,
      dev.cortado.models,
      dev.cortado.train;
  exports dev.cortado.nn.internal.training to
      dev.cortado.train;
  exports dev.cortado.nn.metrics;
  exports dev.cortado.nn.optim;

  // A compiled graph finds the user's layers inside containers, and watches loaders and metrics.
  opens dev.cortado.nn to
      dev.cortado.graph;
  opens dev.cortado.nn.data to
      dev.cortado.graph;
  opens dev.cortado.nn.internal to
      dev.cortado.graph;
  opens dev.cortado.nn.metrics to
      dev.cortado.graph;
  opens dev.cortado.nn.optim to
      dev.cortado.graph;
}
