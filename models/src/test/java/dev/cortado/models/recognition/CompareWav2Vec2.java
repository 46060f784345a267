package dev.cortado.models.recognition;

import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.io.AudioReader;
import dev.cortado.io.Texts;
import dev.cortado.models.ModelFiles;
import dev.cortado.nn.metrics.ErrorRate;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * Cortado's side of {@code compare_wav2vec2.py}. Takes the folder that the script wrote, and steps:
 * {@code separate}, {@code silence}, {@code noise}, {@code memory} and {@code save}.
 */
public final class CompareWav2Vec2 {
  private static final int RATE = 16_000;
  private static final double FAINT = 1e-3;

  private final Path work;
  private final SpeechRecognizer recognizer;

  /** Each file's path, true text, and text from transformers. */
  private final List<String[]> rows;

  private CompareWav2Vec2(Path work) {
    this.work = work;
    recognizer =
        SpeechRecognizer.load(ModelFiles.resolve(Texts.read(work.resolve("model.txt")).strip()));
    rows = Texts.read(work.resolve("files.tsv")).lines().map(row -> row.split("\t", -1)).toList();
  }

  public static void main(String[] args) throws IOException {
    CompareWav2Vec2 comparison = new CompareWav2Vec2(Path.of(args[0]));
    for (String step : List.of(args).subList(1, args.length)) {
      switch (step) {
        case "separate" -> comparison.separate();
        case "silence" -> comparison.joined(0, 1);
        case "noise" -> comparison.joined(FAINT, 1);
        case "memory" -> {
          comparison.joined(FAINT, 1);
          comparison.joined(FAINT, 10);
        }
        case "save" -> comparison.save();
        default -> throw new IllegalArgumentException("unknown step " + step);
      }
    }
  }

  private void separate() {
    ErrorRate errors = ErrorRate.words();
    int equal = 0;
    long start = System.nanoTime();
    for (String[] row : rows) {
      String text = recognizer.transcribe(Path.of(row[0])).text();
      errors.add(text.toLowerCase(Locale.ROOT), row[1]);
      equal += text.equals(row[2]) ? 1 : 0;
    }
    System.out.printf(
        Locale.ROOT,
        "separate: %d of %d texts equal, word errors %.2f%% of %d, %.1f s%n",
        equal,
        rows.size(),
        100 * errors.value(),
        errors.referenceLength(),
        (System.nanoTime() - start) / 1e9);
  }

  private void joined(double noise, int times) throws IOException {
    Path file = work.resolve("joined.wav");
    writeJoined(file, noise, times);
    Memory memory = Memory.of(Device.cpu());
    memory.trim();
    memory.resetPeakBytes();
    long start = System.nanoTime();
    String text = recognizer.transcribe(file).text().toLowerCase(Locale.ROOT);
    double seconds = (System.nanoTime() - start) / 1e9;
    String truth = String.join(" ", rows.stream().map(row -> row[1]).toList());
    System.gc();
    System.out.printf(
        Locale.ROOT,
        "joined %d times, noise %s: word errors %.2f%%, %.1f s, peak %d MB, reserved %d MB, heap %d MB%n",
        times,
        noise,
        100
            * ErrorRate.words()
                .add(text, String.join(" ", Collections.nCopies(times, truth)))
                .value(),
        seconds,
        memory.peakBytes() >> 20,
        memory.reservedBytes() >> 20,
        (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20);
    Files.delete(file);
  }

  /** Writes the files with pauses of 0.3 to 2 s, as 16-bit WAV, without holding more than one. */
  private void writeJoined(Path file, double noise, int times) throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      // Sizes of -1 say that the samples run to the end of the file.
      ByteBuffer header = ByteBuffer.allocate(44).order(ByteOrder.LITTLE_ENDIAN);
      header.put(ascii("RIFF")).putInt(-1).put(ascii("WAVEfmt ")).putInt(16);
      header.putShort((short) 1).putShort((short) 1).putInt(RATE).putInt(2 * RATE);
      out.write(
          header.putShort((short) 2).putShort((short) 16).put(ascii("data")).putInt(-1).array());
      for (int i = 0; i < times; i++) {
        Random random = new Random(1);
        for (String[] row : rows) {
          try (AudioReader reader = AudioReader.open(Path.of(row[0]))) {
            out.write(shorts(reader.readMono(60 * RATE, RATE)));
          }
          float[] pause = new float[(int) (RATE * random.nextDouble(0.3, 2))];
          for (int at = 0; at < pause.length; at++) {
            pause[at] = (float) (noise * random.nextGaussian());
          }
          out.write(shorts(pause));
        }
      }
    }
  }

  /** Saves the model as it is, and with new characters, which must not change the text. */
  private void save() {
    recognizer.save(work.resolve("saved"));
    recognizer
        .withAlphabet(recognizer.alphabet().extendedBy(List.of("Ä.")))
        .save(work.resolve("grown"));
  }

  private static byte[] ascii(String text) {
    return text.getBytes(StandardCharsets.US_ASCII);
  }

  private static byte[] shorts(float[] samples) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * samples.length).order(ByteOrder.LITTLE_ENDIAN);
    for (float sample : samples) {
      bytes.putShort((short) Math.clamp(Math.round(sample * 32768), -32768, 32767));
    }
    return bytes.array();
  }
}
