package dev.cortado.models.recognition;

import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.Map;

/**
 * What the two recognizers share, for code that trains or scores either. A Whisper model has no
 * alphabet or metadata, and throws for those.
 */
public sealed interface Recognizer permits LineRecognizer, SpeechRecognizer {
  /** Returns the transcript of a sample's recording or image. An error names the sample. */
  Transcript recognize(Sample sample);

  /** Returns the network, which shares this recognizer's weights. */
  Layer network();

  /** Returns the network's classes. */
  Alphabet alphabet();

  /** Returns how this decodes. */
  Decoding decoding();

  /** Returns a copy on the same weights that decodes in another way. */
  Recognizer withDecoding(Decoding decoding);

  /** Returns a copy with further classes, from {@link Alphabet#extendedBy}, to fine-tune. */
  Recognizer withAlphabet(Alphabet extended);

  /** Returns the metadata that lets {@code loadFile} open a checkpoint of the network. */
  Map<String, String> metadata();

  /** Writes the current weights, the preprocessing and the decoding to a folder. */
  void save(Path folder);
}
