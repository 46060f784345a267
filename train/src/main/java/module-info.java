/** An optional trainer: progress, checkpoints, early stopping and reports. */
@SuppressWarnings("requires-automatic") // Protobuf has a module name, but no descriptor.
module dev.cortado.train {
  requires transitive dev.cortado.io;
  requires dev.cortado.graph;
  requires com.google.protobuf;
  requires static org.jspecify;

  exports dev.cortado.train;
}
