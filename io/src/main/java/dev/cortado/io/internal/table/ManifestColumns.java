package dev.cortado.io.internal.table;

import static dev.cortado.io.internal.table.TextSetting.COLUMNS;
import static dev.cortado.io.internal.table.TextSetting.HEADER_LINE;
import static dev.cortado.io.internal.table.TextSetting.MANIFEST_COLUMNS;

import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds a manifest's columns in a table, and reads its entries from them.
 *
 * @param fileNames the names that the column of files may have
 * @param textNames the names that the column of transcripts may have
 */
public record ManifestColumns(List<String> fileNames, List<String> textNames) {
  public static final ManifestColumns USUAL =
      new ManifestColumns(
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
              "image_path"),
          List.of("text", "transcript", "transcription", "sentence", "label"));

  private static final List<String> SPLIT_NAMES = List.of("split", "subset", "set", "partition");
  private static final List<String> SPEAKER_NAMES =
      List.of("speaker", "speaker_id", "client_id", "writer", "writer_id");

  /** Makes the public class's entry, which this package must not depend on. */
  public interface EntryFactory<E> {
    E create(Path file, String text, String split, String speaker);
  }

  public boolean isHeader(Row row) {
    return hasAny(row, fileNames) && hasAny(row, textNames);
  }

  /** Returns the one of the names that a column has, or throws. */
  public static String onlyColumn(Grid grid, List<String> names) throws IOException {
    List<String> found = names.stream().filter(grid::hasColumn).toList();
    if (found.size() != 1) {
      String problem =
          "its columns are %s; expected just one named %s"
              .formatted(
                  grid.describeColumns(), String.join(" or ", found.isEmpty() ? names : found));
      throw found.isEmpty()
          ? new AmbiguityException(problem, MANIFEST_COLUMNS, HEADER_LINE, COLUMNS)
          : new AmbiguityException(problem, MANIFEST_COLUMNS);
    }
    return found.getFirst();
  }

  /** Returns an entry for each row. Relative paths are resolved against {@code folder}. */
  public static <E> List<E> entries(
      Grid grid, String fileColumn, String textColumn, Path folder, EntryFactory<E> factory)
      throws IOException {
    int file = grid.indexOf(fileColumn);
    int text = grid.indexOf(textColumn);
    int split = firstColumn(grid, SPLIT_NAMES);
    int speaker = firstColumn(grid, SPEAKER_NAMES);
    List<E> entries = new ArrayList<>();
    for (Row row : grid.rows()) {
      // Skip a spreadsheet's blank rows, and headers repeated where files were concatenated.
      boolean blank = row.isBlank() && row.kind(file) != Row.Kind.NULL;
      boolean header =
          row.cell(file).equals(grid.names().get(file))
              && row.cell(text).equals(grid.names().get(text));
      if (!blank && !header) {
        entries.add(
            factory.create(
                fileOf(grid, row, file, folder),
                TextDecoder.normalize(textOf(grid, row, text)),
                split < 0 ? "" : row.cell(split),
                speaker < 0 || row.kind(speaker) == Row.Kind.NULL ? "" : row.cell(speaker)));
      }
    }
    return List.copyOf(entries);
  }

  /** Returns the index of the first of the names that a column has, or -1. */
  private static int firstColumn(Grid grid, List<String> names) throws IOException {
    Optional<String> name = names.stream().filter(grid::hasColumn).findFirst();
    return name.isPresent() ? grid.indexOf(name.get()) : -1;
  }

  private static boolean hasAny(Row row, List<String> names) {
    return row.cells().stream().anyMatch(cell -> names.stream().anyMatch(cell::equalsIgnoreCase));
  }

  /** Rejects what only JSON can put in a cell: null, nested values and control characters. */
  private static String textOf(Grid grid, Row row, int column) throws IOException {
    String found =
        switch (row.kind(column)) {
          case NULL -> "no value";
          case NESTED -> "an object or an array";
          case TEXT, QUOTED, NUMBER ->
              TextDecoder.hasControl(row.cell(column)) ? "a control character" : null;
        };
    if (found != null) {
      throw new IOException(
          "line %d has %s for %s; expected text"
              .formatted(row.line(), found, FileErrors.quote(grid.names().get(column))));
    }
    return row.cell(column);
  }

  /** File names are not normalized, since file systems distinguish NFC from NFD. */
  private static Path fileOf(Grid grid, Row row, int column, Path folder) throws IOException {
    String name = textOf(grid, row, column);
    if (name.isEmpty()) {
      throw new IOException("line " + row.line() + " names no file");
    }
    try {
      return folder.resolve(name.replace('\\', '/'));
    } catch (InvalidPathException e) {
      throw new IOException(
          "line %d names the file %s: %s"
              .formatted(row.line(), FileErrors.quote(name), e.getReason()),
          e);
    }
  }
}
