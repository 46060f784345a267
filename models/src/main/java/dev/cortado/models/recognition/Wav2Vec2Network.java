package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.wav2vec2.Wav2Vec2;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Linear;
import java.util.Arrays;

/** wav2vec2 or HuBERT with a linear head, under the names that {@code transformers} gives them. */
final class Wav2Vec2Network extends CtcNetwork {
  private static final String NAME = "SpeechRecognizer.network";

  final Wav2Vec2 encoder;
  final Linear head;
  private final Dropout dropout;

  Wav2Vec2Network(Config config, Wav2Vec2 encoder, Linear head) {
    super((int) head.weight().data().size(0), encoder.stride());
    this.encoder = child(config.string("model_type"), encoder);
    dropout = child("dropout", Wav2Vec2.dropout(config, "final_dropout", 0.1));
    this.head = child("lm_head", head);
  }

  @Override
  public long frameCount(long steps) {
    return encoder.frameCount(steps);
  }

  @Override
  public NDArray forward(NDArray features, NDArray lengths) {
    Arguments.notNull(NAME, "features", features);
    Arguments.notNull(NAME, "lengths", lengths);
    Arguments.require(
        features.rank() == 3 && features.size(2) == 1 && features.dtype().isFloat(),
        NAME,
        "the input",
        features.dtype() + " " + features.shape(),
        "floats (samples, N, 1), as from Padded.timeMajor");
    long count = features.size(1);
    Arguments.require(
        !lengths.dtype().isFloat()
            && lengths.shape().equals(Shape.of(count))
            && Arrays.stream(lengths.toLongArray()).allMatch(n -> n >= 0 && n <= features.size(0)),
        NAME,
        "lengths",
        lengths.dtype() + " " + lengths.shape(),
        "%d integers from 0 to %d".formatted(count, features.size(0)));
    long frames = frameCount(features.size(0));
    if (frames == 0 || count == 0) {
      return NDArray.zeros(Shape.of(frames, count, classes()), head.weight().data().dtype())
          .to(features.device());
    }
    try (Scope scope = Scope.open()) {
      NDArray x = encoder.forward(features.squeeze(2).transpose(0, 1), lengths.toLongArray());
      return scope.keep(head.forward(dropout.forward(x)).transpose(0, 1));
    }
  }
}
