package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.ops.Functional;
import java.util.List;

/** The step from a CTC network's logits to a {@link Transcript}, for speech and for lines. */
record CtcTranscriber(Alphabet alphabet, Decoding decoding) {
  /** Decodes logits (frames, classes), for an input that ends at {@code end} seconds or columns. */
  Transcript decode(NDArray logits, double unitsPerFrame, double end, List<String> hotwords) {
    return readWhole(search(unitsPerFrame, hotwords, false), logits, end);
  }

  /** Like {@link #decode}, for a text that is known. */
  Transcript align(NDArray logits, double unitsPerFrame, double end, String text) {
    return readWhole(alignment(unitsPerFrame, text), logits, end);
  }

  /** Starts a search, with hotwords besides those of the decoding. */
  FrameReader search(double unitsPerFrame, List<String> hotwords, boolean cleansUp) {
    Decoding options = decoding.withMoreHotwords(hotwords);
    return FrameReader.searching(
        alphabet.spelling(), unitsPerFrame, options.search(alphabet), cleansUp);
  }

  FrameReader alignment(double unitsPerFrame, String text) {
    return FrameReader.aligning(alphabet.spelling(), unitsPerFrame, text);
  }

  /** Returns the log-softmax of logits (frames, classes), in row-major order. */
  float[] logProbabilities(NDArray logits) {
    if (logits.rank() != 2 || logits.size(1) != alphabet.classes()) {
      throw new CortadoException(
          "the network gave a sequence the logits %s; expected (frames, %d), for the alphabet's classes"
              .formatted(logits.shape(), alphabet.classes()));
    }
    try (var _ = Scope.open()) {
      float[] values = Functional.logSoftmax(logits.detach().to(DType.FLOAT32), 1).toFloatArray();
      for (float value : values) {
        if (Float.isNaN(value)) {
          throw new CortadoException(
              "the network's output is not finite; check its weights, or use float32");
        }
      }
      return values;
    }
  }

  private Transcript readWhole(FrameReader reader, NDArray logits, double end) {
    reader.startAt(0);
    reader.push(logProbabilities(logits), end);
    return reader.transcript();
  }
}
