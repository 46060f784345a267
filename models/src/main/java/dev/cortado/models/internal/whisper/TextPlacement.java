package dev.cortado.models.internal.whisper;

import dev.cortado.CortadoException;
import dev.cortado.models.internal.speech.Segmenter.Piece;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the words of a known text in a recording of any length. Each window is first transcribed,
 * to see how much of the text it holds, and the decoder then reads that part.
 */
public final class TextPlacement {
  private final Listener listener;
  private final WindowReader reader;
  private final List<HeardWord> words;
  private final Windows windows;
  private final List<Passage> done = new ArrayList<>();

  /** The latest window, which has to take all the words that are left if no other follows. */
  private @Nullable Piece latest;

  private int placed;

  TextPlacement(Listener listener, int language, String text) {
    this.listener = listener;
    reader = new WindowReader(listener, language);
    words = TokenWords.split(text);
    windows = new Windows(listener.window(), this::take);
  }

  /** Takes the next samples. */
  public void push(float[] samples) {
    windows.push(samples);
  }

  public Dictation.Text finish() {
    windows.finish();
    Optional<float[]> whole = windows.whole().filter(samples -> samples.length > 0);
    if (whole.isPresent()) {
      latest = new Piece(0, whole.get(), 0);
    } else {
      windows.rest().forEach(this::take);
    }
    if (latest != null) {
      place(latest, words.size() - placed);
    }
    if (placed < words.size()) {
      throw new CortadoException(
          "SpeechRecognizer.align: the recording has no speech for the last %d of the text's %d words; check that the two belong together"
              .formatted(words.size() - placed, words.size()));
    }
    return new Dictation.Text(Passage.concat(done), reader.language());
  }

  private void take(Piece next) {
    long cut = next.start();
    if (latest != null && placed < words.size()) {
      List<HeardWord> heard = heard(latest);
      if (next.start() < Windows.end(latest)) {
        // The two overlap, and are made to meet between two words instead.
        long middle = (next.start() + Windows.end(latest)) / 2;
        int count = (int) heard.stream().takeWhile(word -> word.middle() < middle).count();
        long latestCut = Math.min(Windows.end(latest), Windows.end(next) - 1);
        cut = count == 0 ? cut : Math.clamp(between(heard, count), cut, latestCut);
        heard = heard.subList(0, count);
      }
      place(part(latest, latest.start(), Math.min(cut, Windows.end(latest))), matching(heard));
    }
    latest = part(next, cut, Windows.end(next));
  }

  /** Returns the sample between some first words and the rest. */
  private static long between(List<HeardWord> heard, int count) {
    long end = heard.get(count - 1).end();
    return count < heard.size() ? (end + heard.get(count).start()) / 2 : end;
  }

  private List<HeardWord> heard(Piece piece) {
    return reader.read(piece.samples()).startingAt(piece.start()).words();
  }

  private static Piece part(Piece piece, long from, long to) {
    return new Piece(
        from,
        Arrays.copyOfRange(
            piece.samples(), (int) (from - piece.start()), (int) (to - piece.start())),
        0);
  }

  /** Places the next words. Where they take more tokens than a window has, it is halved. */
  private void place(Piece piece, int count) {
    List<HeardWord> next = words.subList(placed, placed + count);
    if (count > 0 && listener.fits(next)) {
      done.add(reader.place(piece.samples(), next).startingAt(piece.start()));
      placed += count;
    } else if (count > 0 && piece.samples().length > listener.window() / WindowReader.MOST_PARTS) {
      List<HeardWord> heard = heard(piece);
      if (heard.size() > 1) {
        int goal = placed + count;
        List<HeardWord> half = heard.subList(0, heard.size() / 2);
        long cut = between(heard, half.size());
        if (cut > piece.start() && cut < Windows.end(piece)) {
          place(part(piece, piece.start(), cut), Math.min(count, matching(half)));
          place(part(piece, cut, Windows.end(piece)), goal - placed);
        }
      }
    }
  }

  /** Returns how many of the next words are nearest to those heard, in edits of letters. */
  private int matching(List<HeardWord> heard) {
    String letters =
        heard.stream().map(word -> HeardWord.letters(word.text())).collect(Collectors.joining());
    int[] edits = new int[letters.length() + 1];
    Arrays.setAll(edits, i -> i);
    int least = letters.length();
    int best = 0;
    for (int i = placed; i < words.size() && edits[0] <= 2 * letters.length(); i++) {
      for (char letter : HeardWord.letters(words.get(i).text()).toCharArray()) {
        int diagonal = edits[0]++;
        for (int j = 1; j < edits.length; j++) {
          int replaced = diagonal + (letters.charAt(j - 1) == letter ? 0 : 1);
          diagonal = edits[j];
          edits[j] = Math.min(replaced, 1 + Math.min(edits[j], edits[j - 1]));
        }
      }
      // On a tie, the last word heard is more likely to be the text's next one than an extra.
      if (edits[letters.length()] <= least) {
        least = edits[letters.length()];
        best = i + 1 - placed;
      }
    }
    return best;
  }
}
