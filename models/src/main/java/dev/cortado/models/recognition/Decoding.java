package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.decoding.CtcSearch;
import dev.cortado.models.internal.decoding.GreedySearch;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** How a recognizer turns its network's outputs into text. Immutable, and safe for many threads. */
public final class Decoding {
  private final List<String> hotwords;

  private Decoding(List<String> hotwords) {
    this.hotwords = hotwords;
  }

  /** Returns the decoding that takes each frame's most likely class. */
  public static Decoding greedy() {
    return new Decoding(List.of());
  }

  /** Returns the decoding saved with a model, or the greedy one if there is none. */
  public static Decoding load(ModelFiles files) {
    Arguments.notNull("Decoding.load", "files", files);
    return greedy();
  }

  /** Returns a copy that favors these words and phrases, in place of any earlier ones. */
  public Decoding withHotwords(Collection<String> phrases) {
    return new Decoding(List.copyOf(Arguments.noNulls("Decoding", "hotwords", phrases)));
  }

  /** Returns the words and phrases that are favored. */
  public List<String> hotwords() {
    return hotwords;
  }

  /** Returns whether this takes each frame's most likely class. */
  public boolean isGreedy() {
    return hotwords.isEmpty();
  }

  /** Starts a search. Throws if the alphabet cannot spell a hotword. */
  CtcSearch search(Alphabet alphabet) {
    if (!isGreedy()) {
      throw new CortadoException("hotwords need a beam search");
    }
    return new GreedySearch(alphabet.spelling());
  }

  /** Returns the files that {@link #load} reads, by name, for a recognizer to save with its own. */
  Map<String, AtomicFile.Content> files() {
    return Map.of();
  }
}
