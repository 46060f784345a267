package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Every part and setting, on the tiny tokenizers and the results of write_tokenizers.py. */
class TokenizerReferenceTest {
  @TestFactory
  Stream<DynamicTest> givesWhatAutoTokenizerGives(@TempDir Path scratch) throws IOException {
    List<List<Config>> groups = new ArrayList<>();
    Path file = TinyTokenizers.FOLDER.resolve("cases.jsonl.gz");
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
      for (String text : new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().toList()) {
        Config line = TokenizerCases.parse(text);
        if (line.has("name")) {
          groups.add(new ArrayList<>());
        }
        groups.getLast().add(line);
      }
    }
    assertThat(groups).hasSizeGreaterThan(50);
    return groups.stream()
        .map(
            lines ->
                DynamicTest.dynamicTest(
                    lines.getFirst().string("name"), () -> check(lines, scratch)));
  }

  private static void check(List<Config> lines, Path scratch) throws IOException {
    Path folder = Files.createTempDirectory(scratch, "tokenizer");
    Config files = lines.getFirst().object("files");
    for (String name : files.keys()) {
      Files.writeString(folder.resolve(name), files.string(name));
    }
    TokenizerCases cases = new TokenizerCases(lines.getFirst(), folder);
    lines.stream().skip(1).forEach(cases::check);
    assertThat(cases.differences()).isEmpty();
  }
}
