/** Array files, checkpoints, model formats, audio, images, tables and text. */
// The module that the internals are exported to is built later, and Protobuf has no descriptor.
@SuppressWarnings({"module", "requires-automatic"})
module dev.cortado.io {
  requires transitive dev.cortado.core;
  requires transitive dev.cortado.nn;
  requires com.fasterxml.jackson.core;
  requires de.siegmar.fastcsv;
  requires com.google.protobuf;
  requires java.desktop;
  requires static org.jspecify;

  exports dev.cortado.io;
  exports dev.cortado.io.internal to
      dev.cortado.train;
}
