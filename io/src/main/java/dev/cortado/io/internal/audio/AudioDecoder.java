package dev.cortado.io.internal.audio;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Decodes one recording, block by block. Bad content is an IOException that gives the reason. */
public interface AudioDecoder {
  int sampleRate();

  int channels();

  /**
   * Returns the next frames, interleaved and with full scale at 1, or null at the end. A block has
   * a few megabytes at most, and may be empty.
   */
  float @Nullable [] next() throws IOException;

  /** Returns the number of frames if the file's size vouches for it, and otherwise -1. */
  default long knownFrames() {
    return -1;
  }
}
