package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.io.Manifest;
import dev.cortado.io.Subset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A CSV, TSV or JSON Lines file that lists images or recordings with their transcripts. */
final class ManifestCorpus {
  private ManifestCorpus() {}

  /** Lists the files. The split column decides their subsets, or else their folder names do. */
  static Corpus list(Path manifest, List<Manifest.Entry> entries) {
    CorpusListing usable = new CorpusListing();
    List<String> leftOut = new ArrayList<>();
    List<Path> files = entries.stream().map(entry -> absolute(entry.file())).toList();
    int filesDepth = commonDepth(files);
    int manifestDepth =
        commonDepth(Stream.concat(files.stream(), Stream.of(absolute(manifest))).toList());
    for (Manifest.Entry entry : entries) {
      if (entry.text().isEmpty()) {
        leftOut.add(entry.file() + " has an empty transcript");
        continue;
      }
      Path file = absolute(entry.file());
      // Folders common to all files, such as /home/dev, are only a fallback. Those that also
      // contain the manifest are ignored, because the user chose to train on them.
      Subset subset =
          Subset.named(entry.split())
              .or(() -> subsetBelowDepth(filesDepth, file))
              .or(() -> subsetBelowDepth(manifestDepth, file))
              .orElse(Subset.TRAINING);
      usable.add(subset, Sample.of(entry.file(), entry.text()).withSpeaker(entry.speaker()));
    }
    if (usable.isEmpty()) {
      throw new CortadoException(manifest + " lists no file with a transcript");
    }
    return usable.toCorpus(leftOut);
  }

  private static Optional<Subset> subsetBelowDepth(int depth, Path file) {
    int folders = file.getNameCount() - 1;
    return folders > depth ? Subset.of(file.subpath(depth, folders)) : Optional.empty();
  }

  /** Returns the depth of the files' common parent folder. */
  private static int commonDepth(List<Path> files) {
    int depth = Integer.MAX_VALUE;
    for (Path file : files) {
      depth = Math.min(depth, file.getNameCount() - 1);
      while (depth > 0 && !file.subpath(0, depth).equals(files.getFirst().subpath(0, depth))) {
        depth--;
      }
    }
    return Math.max(depth, 0);
  }

  private static Path absolute(Path file) {
    return file.toAbsolutePath().normalize();
  }
}
