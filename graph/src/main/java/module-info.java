/** Capture, fusion and replay of array functions. */
module dev.cortado.graph {
  requires transitive dev.cortado.core;
  requires dev.cortado.autograd;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.cortado.graph;
}
