package dev.cortado.io.internal.audio;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.internal.file.ArrayChunks;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Gathers all of a decoder's blocks in one array, through a small part of the Java heap. */
public final class WholeRecording {
  private static final int PIECE = 1 << 19;

  private WholeRecording() {}

  /** Returns float32 samples of shape (frames, channels). */
  public static NDArray read(AudioDecoder decoder) throws IOException {
    SampleQueue queue = new SampleQueue(decoder::next);
    int channels = decoder.channels();
    if (decoder.knownFrames() >= 0) {
      return ArrayChunks.read(
          Shape.of(decoder.knownFrames(), channels),
          DType.FLOAT32,
          bytes -> bytes.asFloatBuffer().put(queue.take(bytes.remaining() / Float.BYTES)));
    }
    // The length that a compressed file states is not believed, since damage can make it huge.
    try (Scope scope = Scope.open()) {
      int length = Math.max(1, PIECE / channels) * channels;
      List<NDArray> pieces = new ArrayList<>();
      float[] piece;
      do {
        piece = queue.take(length);
        pieces.add(NDArray.of(piece, piece.length / channels, channels));
      } while (piece.length == length);
      return scope.keep(pieces.size() == 1 ? pieces.getFirst() : NDArray.concat(pieces, 0));
    }
  }
}
