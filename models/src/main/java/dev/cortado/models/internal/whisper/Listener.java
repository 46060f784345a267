package dev.cortado.models.internal.whisper;

import java.util.List;

/** Runs the network on up to a window of samples. The words' places count from the first. */
interface Listener {
  /**
   * What one pass heard.
   *
   * @param cutShort whether a loop or the decoder's context stopped the text
   * @param language the token of the language that it took the sound to be in
   * @param sure whether the language was given, or is more likely than all others together
   */
  record Heard(Passage passage, boolean cutShort, int language, boolean sure) {}

  /** Returns the samples of a window. */
  int window();

  /** Tells whether words lie where they are said. Those of a translation do so only roughly. */
  boolean isPrecise();

  /**
   * Transcribes the sound, in a language or with {@link Prompt#DETECT}. A language that the caller
   * of the recognizer did not choose gives way if the sound is plainly in another.
   */
  Heard hear(float[] samples, int language);

  /** Tells whether the decoder's context holds these words. */
  boolean fits(List<HeardWord> words);

  /** Gives places and confidences to the known words of the sound, which must fit. */
  Heard place(float[] samples, int language, List<HeardWord> words);
}
