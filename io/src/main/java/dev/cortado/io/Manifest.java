package dev.cortado.io;

import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.table.ManifestColumns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** A list of recordings or images with their transcripts, from a {@link Table}. */
public final class Manifest {

  private final List<Entry> entries;

  private Manifest(List<Entry> entries) {
    this.entries = entries;
  }

  /**
   * Reads a CSV, TSV or JSON Lines file whose columns have common names, such as {@code path},
   * {@code audio} or {@code image}, and {@code text} or {@code transcript}. Relative paths are
   * resolved against its folder.
   */
  public static Manifest read(Path path) {
    return read(path, Table.reader());
  }

  /** Like {@link #read(Path)}, with explicit settings for the table. */
  public static Manifest read(Path path, Table.Reader reader) {
    return read(path, reader, ManifestColumns.USUAL);
  }

  /** Like {@link #read(Path, Table.Reader)}, with the columns of the files and the transcripts. */
  public static Manifest read(
      Path path, Table.Reader reader, String fileColumn, String textColumn) {
    Arguments.notNull("Manifest.read", "fileColumn", fileColumn);
    Arguments.notNull("Manifest.read", "textColumn", textColumn);
    return read(path, reader, new ManifestColumns(List.of(fileColumn), List.of(textColumn)));
  }

  private static Manifest read(Path path, Table.Reader reader, ManifestColumns columns) {
    Arguments.notNull("Manifest.read", "reader", reader);
    Table table = reader.read(path, columns::isHeader);
    return table.extract(
        () -> {
          if (table.hasColumn("offset")
              && Arrays.stream(table.numbers("offset").toDoubleArray())
                  .anyMatch(start -> start > 0)) {
            throw new IOException(
                "its column 'offset' selects parts of files; expected whole files");
          }
          String file = ManifestColumns.onlyColumn(table.grid(), columns.fileNames());
          String text = ManifestColumns.onlyColumn(table.grid(), columns.textNames());
          return of(table, file, text, path.resolveSibling(""));
        });
  }

  /** Takes the given columns of a table. Relative paths are resolved against {@code folder}. */
  public static Manifest of(Table table, String fileColumn, String textColumn, Path folder) {
    Arguments.notNull("Manifest.of", "table", table);
    Arguments.notNull("Manifest.of", "fileColumn", fileColumn);
    Arguments.notNull("Manifest.of", "textColumn", textColumn);
    Arguments.notNull("Manifest.of", "folder", folder);
    return new Manifest(
        table.extract(
            () ->
                ManifestColumns.entries(table.grid(), fileColumn, textColumn, folder, Entry::new)));
  }

  /** Returns the entries in the table's order. Their files have not been opened. */
  public List<Entry> entries() {
    return entries;
  }

  /** A recording or an image with its transcript. */
  public static final class Entry {
    private final Path file;
    private final String text;
    private final String split;
    private final String speaker;

    private Entry(Path file, String text, String split, String speaker) {
      this.speaker = speaker;
      this.split = split;
      this.file = file;
      this.text = text;
    }

    /** Returns the file. */
    public Path file() {
      return file;
    }

    /** Returns the transcript, {@linkplain Texts#normalize normalized}. It may be empty. */
    public String text() {
      return text;
    }

    /**
     * Returns the cell of the column {@code split}, {@code subset}, {@code set} or {@code
     * partition}, such as "test". It is empty if there is none.
     */
    public String split() {
      return split;
    }

    /**
     * Returns the cell of the column {@code speaker}, {@code speaker_id}, {@code client_id}, {@code
     * writer} or {@code writer_id}. It is empty if there is none.
     */
    public String speaker() {
      return speaker;
    }

    @Override
    public String toString() {
      return file + ": " + text;
    }
  }
}
