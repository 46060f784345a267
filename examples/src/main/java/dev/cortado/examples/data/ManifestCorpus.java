package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.Listing.Entry;
import dev.cortado.io.Manifest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;

/** A CSV, TSV or JSON Lines file that lists images or recordings with their transcripts. */
public final class ManifestCorpus {
  private ManifestCorpus() {}

  /**
   * Lists the files, in the subsets that a column or else their folders name. If none is for
   * testing, the first and every tenth after it are.
   */
  public static Listing list(Path manifest, ManifestOptions options) {
    List<Manifest.Entry> entries = options.read(manifest).entries();
    List<Entry> usable = new ArrayList<>();
    IdentityHashMap<Entry, Subset> subsets = new IdentityHashMap<>();
    List<String> leftOut = new ArrayList<>();
    int shared = sharedFolders(entries);
    for (Manifest.Entry entry : entries) {
      if (entry.text().isEmpty()) {
        leftOut.add(entry.file() + " has an empty transcript");
        continue;
      }
      Path file = absolute(entry);
      int folders = file.getNameCount() - 1;
      Path below = folders > shared ? file.subpath(shared, folders) : Path.of("");
      usable.add(new Entry(entry.file(), entry.text()));
      subsets.put(
          usable.getLast(),
          Subset.named(entry.split()).or(() -> Subset.of(below)).orElse(Subset.TRAINING));
    }
    if (usable.isEmpty()) {
      throw new CortadoException(manifest + " lists no file with a transcript");
    }
    return Listing.split(
        manifest, usable, entry -> Objects.requireNonNull(subsets.get(entry)), leftOut);
  }

  /** Counts the folders that all files lie under, as /home/dev, which tell nothing of their use. */
  private static int sharedFolders(List<Manifest.Entry> entries) {
    int shared = Integer.MAX_VALUE;
    for (Manifest.Entry entry : entries) {
      Path first = absolute(entries.getFirst());
      Path file = absolute(entry);
      shared = Math.min(shared, file.getNameCount() - 1);
      while (shared > 0 && !file.subpath(0, shared).equals(first.subpath(0, shared))) {
        shared--;
      }
    }
    return Math.max(shared, 0);
  }

  private static Path absolute(Manifest.Entry entry) {
    return entry.file().toAbsolutePath().normalize();
  }
}
