package dev.cortado.models.internal.whisper;

import dev.cortado.models.internal.speech.Segmenter.Piece;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Transcribes one recording of any length, window by window. It is for one thread at a time. */
public final class Dictation {
  /** The words of a recording, and the token of its language or a negative number. */
  public record Text(Passage passage, int language) {}

  private final Windows windows;
  private final Progress progress;

  Dictation(Listener listener, int language) {
    progress = new Progress(new WindowReader(listener, language));
    windows = new Windows(listener.window(), progress::read);
  }

  /** Takes the next samples. */
  public void push(float[] samples) {
    windows.push(samples);
  }

  /** Returns the text as if the recording ended here, and changes nothing. */
  public Text partial() {
    Optional<float[]> whole = windows.whole();
    List<Piece> pieces = windows.pieces();
    if (whole.isPresent() && !pieces.isEmpty()) {
      WindowReader reader = progress.reader.copy();
      Passage passage = reader.readAlone(whole.get());
      // A word in a long pause is invented, and then the speech is heard without its pauses.
      if (passage.words().stream().allMatch(word -> liesInSpeech(word, pieces))) {
        return new Text(passage, reader.language());
      }
    }
    Progress scratch = progress.copy();
    windows.rest().forEach(scratch::read);
    scratch.done.add(scratch.held);
    return new Text(Passage.concat(scratch.done), scratch.reader.language());
  }

  private static boolean liesInSpeech(HeardWord word, List<Piece> pieces) {
    return pieces.stream()
        .anyMatch(piece -> word.end() >= piece.start() && word.start() <= Windows.end(piece));
  }

  /** Returns the words that can no longer change, and leaves them out of later texts. */
  public Text takeFinal() {
    Passage passage = Passage.concat(progress.done);
    progress.done.clear();
    return new Text(passage, progress.reader.language());
  }

  public Text finish() {
    windows.finish();
    return partial();
  }

  /** The text of the windows so far. */
  private static final class Progress {
    final WindowReader reader;
    final List<Passage> done = new ArrayList<>();

    /** The last words, which a window that overlaps their sound may still replace. */
    Passage held = Passage.EMPTY;

    long end;

    Progress(WindowReader reader) {
      this.reader = reader;
    }

    Progress copy() {
      Progress copy = new Progress(reader.copy());
      copy.done.addAll(done);
      copy.held = held;
      copy.end = end;
      return copy;
    }

    void read(Piece window) {
      Passage heard = reader.read(window.samples()).startingAt(window.start());
      Passage joined =
          window.start() < end
              ? held.stitch(heard, window.start(), end)
              : Passage.concat(List.of(held, heard));
      end = Windows.end(window);
      int settled =
          window.overlap() == 0
              ? joined.words().size()
              : joined.wordsBefore(end - window.overlap() - WhisperFeatures.RATE);
      if (settled > 0) {
        done.add(joined.slice(0, settled));
      }
      held = joined.from(settled);
    }
  }
}
