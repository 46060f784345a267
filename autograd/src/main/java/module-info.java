/** The tape and the backward pass. */
module dev.cortado.autograd {
  requires transitive dev.cortado.core;
  requires static org.jspecify;

  exports dev.cortado.autograd;
}
