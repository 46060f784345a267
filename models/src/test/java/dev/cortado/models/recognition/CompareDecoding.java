package dev.cortado.models.recognition;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Texts;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Cortado's side of compare_decoding.py. Runs the job in a JSON file, and prints lines of JSON. */
final class CompareDecoding {
  private CompareDecoding() {}

  static void main(String[] arguments) throws IOException {
    Config job = Config.read(Path.of(arguments[0]));
    Path arpa = Path.of(job.string("arpa"));
    if (job.has("estimate")) {
      NgramModel.estimate(lines(job.string("estimate")), job.integer("order")).write(arpa);
    }
    NgramModel model = NgramModel.read(arpa);
    if (job.has("score")) {
      print(lines(job.string("score")).stream().map(model::score).toList());
    }
    for (Config run : job.objects("runs")) {
      decode(job, run, model);
    }
  }

  private static void decode(Config job, Config run, NgramModel model) throws IOException {
    List<String> tokens = job.strings("tokens");
    Alphabet alphabet =
        Alphabet.ofTokens(tokens, 0)
            .withWordDelimiter("|")
            .withSpecialTokens(tokens.stream().filter(token -> token.startsWith("<")).toList());
    List<Config> samples = job.objects("samples");
    List<NDArray> frames =
        samples.stream()
            .flatMap(sample -> ArrayFiles.read(Path.of(sample.string("path"))).values().stream())
            .toList();
    Decoding decoding = decoding(run, model);
    List<String> texts = new ArrayList<>();
    long fastest = Long.MAX_VALUE;
    for (int round = 0; round < run.integer("rounds", 1); round++) {
      texts.clear();
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      for (int i = 0; i < samples.size(); i++) {
        List<String> hotwords =
            run.has("hotwords") ? samples.get(i).strings(run.string("hotwords")) : List.of();
        texts.add(decoding.withHotwords(hotwords).decode(alphabet, frames.get(i)).text());
      }
      fastest =
          Math.min(fastest, ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start);
    }
    print(Map.of("texts", texts, "seconds", fastest / 1e9));
  }

  private static Decoding decoding(Config run, NgramModel model) {
    Decoding base =
        run.has("width") ? Decoding.beamSearch(run.integer("width")) : Decoding.greedy();
    base = run.flag("model", false) ? base.withLanguageModel(model) : base;
    base = run.has("words") ? base.withWordList(run.strings("words")) : base;
    return base.withLanguageModelWeight(run.number("weight", base.languageModelWeight()))
        .withWordBonus(run.number("bonus", base.wordBonus()))
        .withUnknownWordPenalty(run.number("penalty", base.unknownWordPenalty()))
        .withHotwordBoost(run.number("boost", base.hotwordBoost()));
  }

  private static List<String> lines(String file) {
    return Texts.read(Path.of(file)).lines().toList();
  }

  private static void print(Object value) throws IOException {
    IO.println(JSON.std.asString(value));
  }
}
