package dev.cortado.io;

import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.summary.Summarizer;
import java.io.InputStream;
import java.nio.file.Path;

/**
 * Describes an array file, a checkpoint, an MXNet symbol or an ONNX model, as {@code cortado
 * inspect} does. The text is for people, and its layout may change. Arrays are streamed, so the
 * file may be of any size.
 */
public final class FileSummary {
  private static final String WHAT = "arrays or a model";

  private FileSummary() {}

  /** Returns lines that give the names, types, shapes and statistics of what a file holds. */
  public static String of(Path path) {
    return ByteSource.read(WHAT, path, source -> Summarizer.describe(source, path));
  }

  /** Like {@link #of(Path)}, from a stream that is read to its end and left open. */
  public static String of(InputStream stream) {
    return ByteSource.read(WHAT, stream, source -> Summarizer.describe(source, null));
  }

  /** Like {@link #of(Path)}, from a file's bytes. */
  public static String of(byte[] bytes) {
    return ByteSource.read(WHAT, bytes, source -> Summarizer.describe(source, null));
  }
}
