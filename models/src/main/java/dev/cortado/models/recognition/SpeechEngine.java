package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.List;

/**
 * One family of speech models behind {@link SpeechRecognizer}, which has checked the arguments, and
 * has mixed and resampled the sound. An engine is immutable, and safe for many threads.
 */
interface SpeechEngine {
  int sampleRate();

  /** Tells whether words come as their sound does, and not piece by piece. */
  default boolean isStreaming() {
    return false;
  }

  Layer network();

  Decoding decoding();

  SpeechEngine withDecoding(Decoding decoding);

  void save(Path folder);

  /** Starts to transcribe one recording. */
  Session transcribe(List<String> hotwords);

  /** Starts to find the words of a text in one recording. Only its final transcript is read. */
  Session align(String text);

  default SpeechEngine withLanguage(String language) {
    throw new CortadoException(
        "SpeechRecognizer.withLanguage: only a multilingual Whisper model takes a language");
  }

  default SpeechEngine withTranslation(boolean translate) {
    if (translate) {
      throw new CortadoException(
          "SpeechRecognizer.withTranslation: only a multilingual Whisper model translates");
    }
    return this;
  }

  /**
   * One recording, used by one thread at a time. It may be dropped unfinished, and its calls may
   * come from different scopes. The final transcript does not depend on the sizes of the chunks.
   */
  interface Session {
    /** Takes the next finite mono samples at the engine's rate, and keeps no reference to them. */
    void push(float[] samples);

    /** Returns the transcript so far, whose end may still change. */
    Transcript partial();

    /** Returns words that can no longer change, and leaves them out of later transcripts. */
    default Transcript takeFinal() {
      return Transcript.EMPTY;
    }

    Transcript finish();
  }
}
