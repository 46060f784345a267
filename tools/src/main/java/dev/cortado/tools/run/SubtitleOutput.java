package dev.cortado.tools.run;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.recognition.Transcript;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sends subtitles to standard output, or to a file in a folder for each recording. */
record SubtitleOutput(boolean srt, @Nullable Path folder) {
  /** Fails before the work begins if a result would be lost. */
  void prepare(List<String> inputs) {
    if (folder == null || inputs.isEmpty()) {
      return;
    }
    Map<String, String> byName = new HashMap<>();
    for (String input : inputs) {
      // Some file systems ignore case.
      String other = byName.put(name(input).toLowerCase(Locale.ROOT), input);
      if (other != null && !other.equals(input)) {
        throw new CortadoException(
            "%s and %s would both be written to %s; run them with different --output folders"
                .formatted(other, input, folder.resolve(name(input))));
      }
    }
    try {
      Files.createDirectories(folder);
      AtomicFile.checkWritable(folder.resolve(name("-")));
    } catch (IOException e) {
      throw FileErrors.cannot("write subtitles to " + folder, e);
    }
  }

  void write(String input, Transcript transcript, ResultPrinter printer) {
    String text = srt ? transcript.toSrt() : transcript.toWebVtt();
    if (folder == null) {
      printer.document(text);
      return;
    }
    Path file = folder.resolve(name(input));
    try {
      AtomicFile.write(file, out -> out.write(text.getBytes(StandardCharsets.UTF_8)));
    } catch (IOException e) {
      throw FileErrors.cannot("write subtitles to " + file, e);
    }
    printer.written(input, transcript, file);
  }

  private String name(String input) {
    String name = input.equals("-") ? "stdin" : new File(input).getName();
    // Only what looks like an extension goes, so "talk 1.2" and "talk 1.3" stay apart.
    return name.replaceFirst("(?<=.)\\.\\p{Alpha}\\p{Alnum}{1,3}$", "") + (srt ? ".srt" : ".vtt");
  }
}
