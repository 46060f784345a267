/** All of Cortado that runs on the CPU. Requiring this module reads each of the others. */
module dev.cortado {
  requires transitive dev.cortado.autograd;
  requires transitive dev.cortado.core;
  requires transitive dev.cortado.graph;
  requires transitive dev.cortado.io;
  requires transitive dev.cortado.models;
  requires transitive dev.cortado.nn;
  requires transitive dev.cortado.ops;
  requires transitive dev.cortado.train;
}
