package dev.cortado.io;

import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.Messages;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** A list of recordings or images with their transcripts, from a {@link Table}. */
public final class Manifest {
  private static final List<String> FILE_COLUMNS =
      List.of(
          "path",
          "file",
          "filename",
          "file_name",
          "filepath",
          "file_path",
          "audio",
          "audio_path",
          "audio_filepath",
          "wav",
          "wav_filename",
          "image",
          "image_path");
  private static final List<String> TEXT_COLUMNS =
      List.of("text", "transcript", "transcription", "sentence", "label");

  private final List<Entry> entries;

  private Manifest(List<Entry> entries) {
    this.entries = entries;
  }

  /**
   * Reads a CSV, TSV or JSON Lines file whose columns have usual names, such as {@code path},
   * {@code audio} or {@code image}, and {@code text} or {@code transcript}. Relative paths start
   * from its folder.
   */
  public static Manifest read(Path path) {
    Table table =
        Table.reader()
            .header(row -> names(row, FILE_COLUMNS) && names(row, TEXT_COLUMNS))
            .read(path);
    if (table.hasColumn("offset")
        && Arrays.stream(table.numbers("offset").toDoubleArray()).anyMatch(start -> start > 0)) {
      throw table.failure("its column 'offset' selects parts of files; expected whole files");
    }
    return of(
        table,
        onlyColumn(table, FILE_COLUMNS),
        onlyColumn(table, TEXT_COLUMNS),
        path.resolveSibling(""));
  }

  /** Takes the given columns of a table. Relative paths start from {@code folder}. */
  public static Manifest of(Table table, String fileColumn, String textColumn, Path folder) {
    Arguments.notNull("Manifest.of", "table", table);
    Arguments.notNull("Manifest.of", "fileColumn", fileColumn);
    Arguments.notNull("Manifest.of", "textColumn", textColumn);
    Arguments.notNull("Manifest.of", "folder", folder);
    int file = table.indexOf(fileColumn);
    int text = table.indexOf(textColumn);
    return new Manifest(
        table.rows().stream()
            .map(
                row ->
                    new Entry(
                        fileOf(table, row, file, folder),
                        Texts.normalize(cellOf(table, row, text))))
            .toList());
  }

  /** Returns the entries in the table's order. Their files have not been opened. */
  public List<Entry> entries() {
    return entries;
  }

  private static boolean names(Row row, List<String> usualNames) {
    return row.cells().stream()
        .anyMatch(cell -> usualNames.stream().anyMatch(cell::equalsIgnoreCase));
  }

  /** JSON can hold what other formats cannot, and none of it would do as a name or a transcript. */
  private static String cellOf(Table table, Row row, int column) {
    String found =
        switch (row.kind(column)) {
          case NOTHING -> "no value";
          case NESTED -> "an object or an array";
          case TEXT, NUMBER -> Texts.hasControl(row.cell(column)) ? "a control character" : null;
        };
    if (found != null) {
      throw table.failure(
          "line %d has %s for %s; expected text"
              .formatted(row.line(), found, Messages.quote(table.columns().get(column))));
    }
    return row.cell(column);
  }

  private static String onlyColumn(Table table, List<String> usualNames) {
    List<String> found = usualNames.stream().filter(table::hasColumn).toList();
    if (found.size() != 1) {
      throw table.failure(
          "its columns are %s; expected just one named %s, or a choice made with Manifest.of"
              .formatted(
                  table.describeColumns(),
                  String.join(" or ", found.isEmpty() ? usualNames : found)));
    }
    return found.getFirst();
  }

  // A name is not normalised: file systems tell the forms of an accented letter apart.
  private static Path fileOf(Table table, Row row, int column, Path folder) {
    String name = cellOf(table, row, column);
    if (name.isEmpty()) {
      throw table.failure("line " + row.line() + " names no file");
    }
    try {
      return folder.resolve(name.replace('\\', '/'));
    } catch (InvalidPathException e) {
      throw table.failure(
          "line %d names the file %s: %s"
              .formatted(row.line(), Messages.quote(name), e.getReason()));
    }
  }

  /** A recording or an image, and what it says. */
  public static final class Entry {
    private final Path file;
    private final String text;

    private Entry(Path file, String text) {
      this.file = file;
      this.text = text;
    }

    /** Returns the file. */
    public Path file() {
      return file;
    }

    /** Returns the transcript, {@linkplain Texts#normalize normalised}. It may be empty. */
    public String text() {
      return text;
    }

    @Override
    public String toString() {
      return file + ": " + text;
    }
  }
}
