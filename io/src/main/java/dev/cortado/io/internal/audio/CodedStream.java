package dev.cortado.io.internal.audio;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A run of compressed packets whose framing has been checked, for a {@link ProviderDecoder}. */
interface CodedStream {
  /** A format's names for people and for Java Sound, and the Maven artifact of a provider. */
  record Codec(String name, String encoding, String artifact) {}

  Codec codec();

  int sampleRate();

  int channels();

  /** Returns the next bytes for the provider, or null at the end. */
  byte @Nullable [] next() throws IOException;

  /** Returns how many frames the packets so far decode to. More, from filler, are not sound. */
  long frames();

  /** Returns whether a decoded frame is sound, and not the encoder's delay or padding. */
  boolean isSound(long frame);

  /** After the end, returns the stream that has been joined to this one, if any. */
  @Nullable CodedStream following() throws IOException;
}
