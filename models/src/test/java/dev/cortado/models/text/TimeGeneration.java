package dev.cortado.models.text;

import dev.cortado.models.ModelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Times greedy decoding. Its arguments are a folder or a hub name, and the prompt's length (8). */
final class TimeGeneration {
  private TimeGeneration() {}

  static void main(String[] arguments) throws IOException {
    Path folder = Path.of(arguments[0]);
    ModelFiles files =
        Files.isDirectory(folder) ? ModelFiles.of(folder) : ModelFiles.fetch(arguments[0]);
    TextGenerator generator = TextGenerator.load(files).withMaxTokens(64);
    int length = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 8;
    String text = "The history of coffee begins in the highlands of Ethiopia. ".repeat(length);
    int[] prompt = Arrays.copyOf(generator.tokenizer().encode(text).ids(), length);
    for (int round = 0; round < 6; round++) {
      long start = System.nanoTime();
      int count = generator.generate(prompt).ids().length;
      IO.println(
          length + " + " + count + " tokens: " + (System.nanoTime() - start) / 1_000_000 + " ms");
    }
    Path status = Path.of("/proc/self/status");
    if (Files.exists(status)) {
      Files.readAllLines(status).stream().filter(s -> s.startsWith("VmHWM")).forEach(IO::println);
    }
  }
}
