package dev.cortado.examples.data;

import dev.cortado.models.recognition.Corpus;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The command-line options for reading transcripts and manifests. */
public final class ManifestOptions extends TableOptions {
  @Option(
      names = "--manifest-columns",
      paramLabel = "FILE,TEXT",
      description = "A manifest's columns of files and of transcripts.")
  private @Nullable String manifestColumns;

  /** Returns a reader of corpora with these settings. */
  public Corpus.Reader corpusReader() {
    Corpus.Reader corpus = Corpus.reader().charset(charset()).table(reader());
    if (manifestColumns == null) {
      return corpus;
    }
    String[] names = manifestColumns.split(",", -1);
    require(names.length == 2, "--manifest-columns takes two names, as in path,text");
    return corpus.manifestColumns(names[0].strip(), names[1].strip());
  }
}
