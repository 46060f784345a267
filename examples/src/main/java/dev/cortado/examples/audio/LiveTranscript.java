package dev.cortado.examples.audio;

import dev.cortado.Scope;
import dev.cortado.examples.run.Commands;
import dev.cortado.io.Audio;
import dev.cortado.io.AudioReader;
import dev.cortado.models.recognition.SpeechRecognizer;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;

/** Streams a file in chunks as a microphone would, and prints each addition to the transcript. */
public final class LiveTranscript {
  /** Longer chunks would only take memory. */
  private static final int MAX_CHUNK_MILLIS = 600_000;

  private LiveTranscript() {}

  /**
   * Prints the time and the new text after each chunk that has some, and returns the whole text.
   */
  public static String print(SpeechRecognizer model, Path file, int chunkMillis, PrintWriter log) {
    SpeechRecognizer.Stream stream = model.stream();
    try (AudioReader reader = AudioReader.open(file)) {
      long rate = reader.sampleRate();
      int frames =
          Math.toIntExact(Math.ceilDiv(rate * Math.min(chunkMillis, MAX_CHUNK_MILLIS), 1000));
      String shown = "";
      for (long heard = 0; ; ) {
        try (var _ = Scope.open()) {
          Audio chunk = reader.read(frames);
          if (chunk.frames() == 0) {
            return stream.finish().text();
          }
          heard += chunk.frames();
          String text = stream.push(chunk).partial().text();
          if (!shown.startsWith(text)) {
            String added = Commands.oneLine(text.substring(startOfChange(shown, text)));
            log.printf(Locale.ROOT, "%.2f s\t%s%n", (double) heard / rate, added);
            shown = text;
          }
        }
      }
    }
  }

  /** A beam search may take back what it gave, and then the words are shown again from there. */
  private static int startOfChange(String shown, String text) {
    return text.startsWith(shown)
        ? shown.length()
        : text.lastIndexOf(' ', Arrays.mismatch(shown.toCharArray(), text.toCharArray()) - 1) + 1;
  }
}
