package dev.cortado.io.internal.file;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import java.io.Closeable;
import java.io.EOFException;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/**
 * Random access to the bytes of a file, a stream or an array. The size is known from the start, so
 * a decoder can check what a header claims before it allocates anything.
 */
public final class ByteSource implements Closeable {
  /** A longer stream goes through a temporary file, so that it need not fit the heap. */
  private static final int MAX_STREAM_IN_MEMORY =
      Math.clamp(Runtime.getRuntime().maxMemory() / 8, 1 << 20, 16 << 20);

  /** Reads one format. It reports bad content as an IOException whose message is the reason. */
  public interface Decoder<T> {
    T decode(ByteSource source) throws IOException;

    /** Returns whether an empty file is valid in this format. */
    default boolean acceptsEmpty() {
      return false;
    }
  }

  private interface RangeReader {
    void copy(long position, byte[] target, int offset, int length) throws IOException;
  }

  /** Tells a file from one that later takes its name. */
  private record FileVersion(Path path, @Nullable Object key, FileTime modified) {
    static FileVersion of(Path path) throws IOException {
      BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
      return new FileVersion(path, attributes.fileKey(), attributes.lastModifiedTime());
    }
  }

  private final long size;
  private final RangeReader content;
  private final @Nullable FileVersion file;
  private @Nullable ZipFile zip;
  private Closeable resources = () -> {};

  private ByteSource(long size, RangeReader content, @Nullable FileVersion file) {
    this.size = size;
    this.content = content;
    this.file = file;
  }

  /** Decodes a file; {@code what} names the kind of content for messages. */
  public static <T> T read(String what, Path path, Decoder<T> decoder) {
    Arguments.notNull("cannot read " + what, "path", path);
    try {
      return decodeOnce(open(path), decoder);
    } catch (IOException e) {
      throw FileErrors.cannot("read " + what + " from " + path, e);
    }
  }

  public static <T> T read(String what, InputStream stream, Decoder<T> decoder) {
    Arguments.notNull("cannot read " + what, "stream", stream);
    try {
      return decodeOnce(ofStream(stream), decoder);
    } catch (IOException e) {
      throw FileErrors.cannot("read " + what + " from a stream", e);
    }
  }

  public static <T> T read(String what, byte[] bytes, Decoder<T> decoder) {
    Arguments.notNull("cannot read " + what, "bytes", bytes);
    try {
      return decodeOnce(ofBytes(bytes), decoder);
    } catch (IOException e) {
      throw FileErrors.cannot("read " + what + " from " + bytes.length + " bytes", e);
    }
  }

  /** Opens a file, which many threads may read until the caller closes it. */
  public static ByteSource open(Path path) throws IOException {
    BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
    if (attributes.isDirectory()) {
      throw new IOException("it is a folder");
    }
    if (attributes.isRegularFile() && path.getFileSystem().equals(FileSystems.getDefault())) {
      return ofFile(path);
    }
    try (InputStream stream = Files.newInputStream(path)) {
      return ofStream(stream);
    }
  }

  /** Runs a decoder, and reports each of its failures as an IOException. */
  public <T> T decode(Decoder<T> decoder) throws IOException {
    if (size == 0 && !decoder.acceptsEmpty()) {
      throw new IOException("it is empty");
    }
    try {
      return decoder.decode(this);
    } catch (CortadoException e) {
      // An invalid shape or no array memory. Rethrow so that the message names the file.
      throw new IOException(e.getMessage(), e);
    } catch (OutOfMemoryError e) {
      // The decoder's objects are unreachable by now, so the JVM can recover.
      throw new IOException(
          "it needs more than is left of the Java heap of %d MiB; raise -Xmx"
              .formatted(Runtime.getRuntime().maxMemory() >> 20),
          e);
    }
  }

  @Override
  public void close() throws IOException {
    try (var _ = resources) {
      if (zip != null) {
        zip.close();
      }
    }
  }

  public long size() {
    return size;
  }

  /** Throws unless {@code length} bytes (unsigned) exist at a position; {@code part} names them. */
  public void require(long position, long length, String part) throws IOException {
    if (length < 0 || length > size - position) {
      throw new IOException(
          "it is truncated: %s needs %s bytes, but %d are left"
              .formatted(part, Long.toUnsignedString(length), Math.max(0, size - position)));
    }
  }

  /** Throws if any bytes follow a position, which is the end of the named part. */
  public void requireEnd(long position, String part) throws IOException {
    if (position != size) {
      throw new IOException(
          "it has " + (size - position) + " bytes after " + part + "; expected none");
    }
  }

  /** Returns an unbuffered stream over a range that {@link #require} has checked. */
  public InputStream stream(long start, long length) {
    return new BlockStream(length) {
      @Override
      protected void fill(long position, byte[] target, int offset, int count) throws IOException {
        content.copy(start + position, target, offset, count);
      }

      @Override
      public long skip(long count) {
        return advance(count);
      }
    };
  }

  /** Returns a range as a little-endian buffer. */
  public ByteBuffer bytes(long position, int length, String part) throws IOException {
    require(position, length, part);
    byte[] bytes = new byte[length];
    content.copy(position, bytes, 0, length);
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns whether the bytes at a position are these Latin-1 characters. */
  public boolean has(long position, String text) throws IOException {
    return text.length() <= size - position
        && bytes(position, text.length(), text).equals(StandardCharsets.ISO_8859_1.encode(text));
  }

  /** Opens the content as a zip file, which stays open as long as this source. */
  public ZipFile openZip() throws IOException {
    if (zip != null) {
      return zip;
    }
    if (file != null) {
      zip = new ZipFile(file.path.toFile());
      if (file.equals(FileVersion.of(file.path))) {
        return zip;
      }
      // A writer has replaced the file since it was opened, so copy what was opened.
      zip.close();
    }
    // ZipFile reads only files, and ZipInputStream fails on what NumPy writes to a pipe.
    InputStream bytes = stream(0, size);
    File copy = spool(bytes.readNBytes(ArrayChunks.BYTES), bytes, "a zip file in memory").toFile();
    try {
      zip = new ZipFile(copy, ZipFile.OPEN_READ | ZipFile.OPEN_DELETE);
      return zip;
    } finally {
      copy.delete();
    }
  }

  private static ByteSource ofFile(Path path) throws IOException {
    FileVersion version = FileVersion.of(path);
    // Unlike a channel, this is not closed when its thread is interrupted.
    RandomAccessFile file = new RandomAccessFile(path.toFile(), "r");
    RangeReader content =
        (position, target, offset, length) -> {
          synchronized (file) {
            file.seek(position);
            try {
              file.readFully(target, offset, length);
            } catch (EOFException e) {
              throw new IOException("it was truncated after it had been opened", e);
            }
          }
        };
    try {
      ByteSource source = new ByteSource(file.length(), content, version);
      source.resources = file;
      return source;
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  private static ByteSource ofStream(InputStream stream) throws IOException {
    byte[] buffer = stream.readNBytes(MAX_STREAM_IN_MEMORY);
    if (buffer.length < MAX_STREAM_IN_MEMORY) {
      return ofBytes(buffer);
    }
    Path copy = spool(buffer, stream, "a stream of " + (buffer.length >> 20) + " MiB or more");
    try {
      ByteSource source = ofFile(copy);
      Closeable file = source.resources;
      source.resources =
          () -> {
            file.close();
            Files.deleteIfExists(copy);
          };
      return source;
    } catch (Throwable e) {
      Files.deleteIfExists(copy);
      throw e;
    }
  }

  /** Copies a filled buffer and the rest of a stream to a file, which the caller must delete. */
  private static Path spool(byte[] buffer, InputStream rest, String what) throws IOException {
    Path copy;
    try {
      copy = Files.createTempFile("cortado-", ".tmp");
    } catch (IOException e) {
      throw noTemporaryFile(what, e);
    }
    try {
      for (int n = buffer.length; n > 0; n = rest.readNBytes(buffer, 0, buffer.length)) {
        // Only a failure to write is blamed on the temporary folder.
        try (OutputStream out = new FileOutputStream(copy.toFile(), /* append= */ true)) {
          out.write(buffer, 0, n);
        } catch (IOException e) {
          throw noTemporaryFile(what, e);
        }
      }
      return copy;
    } catch (Throwable e) {
      Files.deleteIfExists(copy);
      throw e;
    }
  }

  private static IOException noTemporaryFile(String what, IOException cause) {
    return new IOException(
        "%s needs a temporary file, which cannot be written in %s: %s; set java.io.tmpdir to a writable folder with room, or read from a Path"
            .formatted(what, System.getProperty("java.io.tmpdir"), FileErrors.reason(cause)),
        cause);
  }

  private static ByteSource ofBytes(byte[] bytes) {
    RangeReader content =
        (position, target, offset, length) ->
            System.arraycopy(bytes, (int) position, target, offset, length);
    return new ByteSource(bytes.length, content, null);
  }

  private static <T> T decodeOnce(ByteSource source, Decoder<T> decoder) throws IOException {
    try (source) {
      return source.decode(decoder);
    }
  }
}
