package dev.cortado.models.recognition;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import dev.cortado.nn.metrics.ErrorRate;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Compares Whisper with what compare_whisper.py expects. The arguments are its folder and any of
 * the steps "greedy", "joined", "noisy", "long", "hotwords" and "save".
 */
public final class CompareWhisper {
  private static final int RATE = 16_000;

  private record Clip(
      Path path, String text, String greedy, List<String> rare, List<String> hotwords) {}

  private final SpeechRecognizer recognizer;
  private final List<Clip> clips = new ArrayList<>();

  private CompareWhisper(Map<String, Object> expected) {
    recognizer = SpeechRecognizer.load(ModelFiles.resolve((String) expected.get("model")));
    for (Object item : (List<?>) expected.get("files")) {
      Map<?, ?> row = (Map<?, ?>) item;
      clips.add(
          new Clip(
              Path.of((String) row.get("path")),
              (String) row.get("text"),
              (String) row.get("greedy"),
              strings(row.get("rare")),
              strings(row.get("hotwords"))));
    }
  }

  private static List<String> strings(Object list) {
    return ((List<?>) list).stream().map(String::valueOf).toList();
  }

  public static void main(String[] args) throws IOException {
    Path work = Path.of(args[0]);
    var compare = new CompareWhisper(JSON.std.mapFrom(work.resolve("expected.json").toFile()));
    compare.report("transformers", compare.clips.stream().map(Clip::greedy).toList());
    for (String step : List.of(args).subList(1, args.length)) {
      long start = System.nanoTime();
      switch (step) {
        case "greedy" -> compare.greedy();
        case "joined" -> compare.joined(step, 0, 1);
        case "noisy" -> compare.joined(step, 0.001, 1);
        case "long" -> compare.joined(step, 0.001, 10);
        case "hotwords" ->
            compare.report(
                step,
                compare.clips.stream()
                    .map(clip -> compare.recognizer.transcribe(clip.path, clip.hotwords).text())
                    .toList());
        case "save" -> compare.recognizer.save(work.resolve("saved"));
        default -> throw new IllegalArgumentException("unknown step " + step);
      }
      System.out.printf(Locale.ROOT, "%s took %.1f s%n", step, (System.nanoTime() - start) / 1e9);
    }
  }

  private void greedy() {
    List<String> texts =
        clips.stream().map(clip -> recognizer.transcribe(clip.path).text()).toList();
    int same = 0;
    for (int i = 0; i < clips.size(); i++) {
      if (texts.get(i).equals(clips.get(i).greedy)) {
        same++;
      } else {
        System.out.println(texts.get(i) + "\n  and not " + clips.get(i).greedy);
      }
    }
    report(same + " of " + clips.size() + " texts are the same", texts);
  }

  /** Joins the files, some times over, with pauses of 0.3 to 2 seconds of noise. */
  private void joined(String name, double noise, int times) {
    Random random = new Random(0);
    Memory.of(Device.cpu()).resetPeakBytes();
    SpeechRecognizer.Stream stream = recognizer.stream();
    for (int i = 0; i < times * clips.size(); i++) {
      Audio audio = Audio.read(clips.get(i % clips.size()).path);
      stream.push(audio);
      audio.samples().release();
      float[] pause = new float[(int) (RATE * random.nextDouble(0.3, 2))];
      for (int k = 0; k < pause.length; k++) {
        pause[k] = (float) (noise * random.nextGaussian());
      }
      stream.push(pause, RATE);
    }
    String reference = clips.stream().map(clip -> clip.text + " ").collect(Collectors.joining());
    ErrorRate errors =
        ErrorRate.words().add(plain(stream.finish().text()), plain(reference.repeat(times)));
    System.out.printf(
        Locale.ROOT,
        "%s: %.2f%% word errors, and %d MiB of arrays at the peak%n",
        name,
        100 * errors.value(),
        Memory.of(Device.cpu()).peakBytes() >> 20);
  }

  private void report(String name, List<String> texts) {
    ErrorRate errors = ErrorRate.words();
    long rare = 0;
    long missed = 0;
    long inserted = 0;
    for (int i = 0; i < clips.size(); i++) {
      Clip clip = clips.get(i);
      errors.add(plain(texts.get(i)), plain(clip.text));
      List<String> words = List.of(plain(texts.get(i)).split(" "));
      rare += clip.rare.size();
      missed += clip.rare.stream().filter(word -> !words.contains(word)).count();
      inserted +=
          words.stream()
              .filter(word -> clip.hotwords.contains(word) && !clip.rare.contains(word))
              .count();
    }
    System.out.printf(
        Locale.ROOT,
        "%s: %.2f%% word errors, %d of %d rare words missed, %d distractors written%n",
        name,
        100 * errors.value(),
        missed,
        rare,
        inserted);
  }

  private static String plain(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}']+", " ").strip();
  }
}
