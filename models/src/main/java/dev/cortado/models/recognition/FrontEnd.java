package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.models.internal.speech.Downmix;

/** A recognizer's preprocessing, in two stages so that training can augment between them. */
interface FrontEnd {
  /** Reads a sample as mono sound at the model's rate, or as an image of the model's height. */
  NDArray input(Sample sample);

  /** Returns the features (steps, size) of an input. */
  NDArray features(NDArray input);

  /** Returns the steps of those features, without computing them. */
  long steps(NDArray input);

  /** Returns the size of a step. */
  int size();

  static FrontEnd of(SpeechFeatures features) {
    return new Speech(features);
  }

  /** The front end of speech. That of lines is {@link LineFeatures}. */
  record Speech(SpeechFeatures heard) implements FrontEnd {
    @Override
    public NDArray input(Sample sample) {
      NDArray sound = Downmix.of(sample.audio(), heard.sampleRate());
      if (sound.size() == 0) {
        throw new CortadoException("it holds no sound");
      }
      if (sound.isFinite().all().item() == 0) {
        throw new CortadoException("it holds values that are not finite numbers");
      }
      return sound;
    }

    @Override
    public NDArray features(NDArray sound) {
      return heard.apply(sound);
    }

    @Override
    public long steps(NDArray sound) {
      return heard.steps(sound.size());
    }

    @Override
    public int size() {
      return heard.size();
    }
  }
}
