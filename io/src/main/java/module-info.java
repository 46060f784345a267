/** Array files, checkpoints, model formats, audio, images, tables and text. */
// The modules that the internals are exported to are built later, and Protobuf and TwelveMonkeys
// have no descriptors.
@SuppressWarnings({"module", "requires-automatic"})
module dev.cortado.io {
  requires transitive dev.cortado.core;
  requires transitive dev.cortado.nn;
  requires com.fasterxml.jackson.core;
  requires de.siegmar.fastcsv;
  requires org.apache.commons.io;
  requires com.google.protobuf;
  requires com.twelvemonkeys.common.io;
  requires com.twelvemonkeys.imageio.core;
  requires com.twelvemonkeys.imageio.jpeg;
  requires com.twelvemonkeys.imageio.metadata;
  requires com.twelvemonkeys.imageio.tiff;
  requires java.desktop;
  requires static org.jspecify;

  exports dev.cortado.io;
  exports dev.cortado.io.internal.arrays to
      dev.cortado.models;
  exports dev.cortado.io.internal.audio to
      dev.cortado.models;
  exports dev.cortado.io.internal.file to
      dev.cortado.models,
      dev.cortado.train;
  exports dev.cortado.io.internal.protobuf to
      dev.cortado.train;

  // A compiled graph finds the user's operators inside an imported model.
  opens dev.cortado.io to
      dev.cortado.graph;

  uses javax.imageio.spi.ImageReaderSpi;
  uses javax.sound.sampled.spi.AudioFileReader;
  uses javax.sound.sampled.spi.FormatConversionProvider;
}
