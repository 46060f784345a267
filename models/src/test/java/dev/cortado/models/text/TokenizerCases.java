package dev.cortado.models.text;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks a tokenizer against the lines of JSON that tokenizer_cases.py writes: one that names the
 * tokenizer, and then its cases. As a program, it checks the file of compare_tokenizers.py.
 */
final class TokenizerCases {
  private final String name;
  private final Tokenizer tokenizer;
  private final List<String> differences = new ArrayList<>();
  private int count;
  private int failed;

  TokenizerCases(Config header, Path folder) {
    name = header.string("name");
    tokenizer = Tokenizer.load(ModelFiles.of(folder));
    compare(header, "size", tokenizer.vocabularySize());
    compare(header, "maxLength", tokenizer.maxLength());
    Encoding one = tokenizer.encode("a");
    if (header.has("padsLeft") && one.size() > 0) {
      compare(
          header,
          "padsLeft",
          tokenizer.pad(List.of(one), one.size() + 1).mask().toLongArray()[0] == 0);
    }
    Config roles = header.object("roles");
    for (String role : roles.keys()) {
      OptionalInt id = tokenizer.specialId(role);
      compare(roles, role, id.orElse(-1));
    }
  }

  public static void main(String[] args) throws IOException {
    TokenizerCases cases = null;
    boolean same = true;
    try (Stream<String> lines = Files.lines(Path.of(args[0]))) {
      for (String text : (Iterable<String>) lines::iterator) {
        Config line = parse(text);
        if (line.has("name")) {
          same &= cases == null || cases.report();
          cases = new TokenizerCases(line, Path.of(line.string("folder")));
        } else if (line.has("timing")) {
          Objects.requireNonNull(cases).time(line);
        } else {
          Objects.requireNonNull(cases).check(line);
        }
      }
    }
    same &= cases != null && cases.report();
    System.exit(same ? 0 : 1);
  }

  static Config parse(String line) throws IOException {
    return Config.of("a case", JSON.std.mapFrom(line));
  }

  /** Returns the first few differences. */
  List<String> differences() {
    return differences;
  }

  void check(Config line) {
    count++;
    if (line.has("windows")) {
      Encoding whole = tokenizer.encode(line.string("text"));
      List<Encoding> windows =
          tokenizer.windows(whole, line.integer("max"), line.integer("stride"));
      compare(line, "windows", windows.stream().map(window -> boxed(window.ids())).toList());
    } else if (line.has("starts")) {
      Encoding encoding = encode(line);
      boolean _ =
          compare(line, "ids", boxed(encoding.ids()))
              && compare(line, "starts", boxed(encoding.starts()))
              && compare(line, "ends", boxed(encoding.ends()))
              && compare(line, "types", boxed(encoding.typeIds()))
              && compare(line, "words", boxed(encoding.wordIndices()));
    }
    if (line.has("decoded")) {
      int[] ids = line.integers("ids");
      DecodeStream stream = tokenizer.decodeStream();
      String pieces = Arrays.stream(ids).mapToObj(stream::add).collect(Collectors.joining());
      boolean _ =
          compare(line, "decoded", tokenizer.decode(ids))
              && compare(line, "decoded", pieces + stream.finish())
              && compare(line, "all", tokenizer.decodeWithSpecialTokens(ids));
    }
  }

  private Encoding encode(Config line) {
    if (line.has("list")) {
      return tokenizer.encodeWords(line.strings("list"));
    }
    Tokenizer chosen = tokenizer;
    if (line.has("plain")) {
      chosen = chosen.withoutSpecialTokens().withSpecialTokensAsText();
    }
    if (line.has("max")) {
      chosen =
          chosen
              .withTruncation(line.integer("max"), line.string("strategy"))
              .withTruncationSide(line.string("side"));
    }
    String text = line.string("text");
    return line.has("pair") ? chosen.encode(text, line.string("pair")) : chosen.encode(text);
  }

  private boolean compare(Config line, String key, Object actual) {
    boolean same = actual.equals(Objects.requireNonNullElse(line.value(key), -1));
    if (!same && failed++ < 3) {
      String expected = String.valueOf(line.value(key));
      String found = String.valueOf(actual);
      int from = Math.max(0, Arrays.mismatch(expected.toCharArray(), found.toCharArray()) - 30);
      differences.add(
          "%s of %s, from character %d: expected %s but got %s"
              .formatted(
                  key,
                  escape(line.string("text", "")),
                  from,
                  escape(expected.substring(from)),
                  escape(found.substring(from))));
    }
    return same;
  }

  private void time(Config line) {
    List<String> texts = line.strings("texts");
    double seconds = Double.MAX_VALUE;
    for (int round = 0; round < 40; round++) {
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      texts.forEach(tokenizer::encode);
      long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      seconds = Math.min(seconds, (end - start) / 1e9);
    }
    double millions = texts.stream().mapToInt(String::length).sum() / 1e6;
    double reference = line.number("seconds", Double.NaN);
    System.out.printf(
        "%s, %s text: %.1f million characters a second; tokenizers %.1f; %.1f times as fast%n",
        name, line.string("timing"), millions / seconds, millions / reference, reference / seconds);
  }

  private boolean report() {
    System.out.printf("%s: %d cases, %d differences%n", name, count, failed);
    differences.forEach(difference -> System.out.println("  " + difference));
    return failed == 0;
  }

  private static List<Integer> boxed(int[] values) {
    return Arrays.stream(values).boxed().toList();
  }

  private static String escape(String text) {
    return text.codePoints()
        .limit(100)
        .mapToObj(c -> c >= ' ' && c < 0x7F ? Character.toString(c) : "<%X>".formatted(c))
        .collect(Collectors.joining("", "\"", "\""));
  }
}
