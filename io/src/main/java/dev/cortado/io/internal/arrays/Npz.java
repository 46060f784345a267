package dev.cortado.io.internal.arrays;

import dev.cortado.NDArray;
import dev.cortado.io.internal.file.ArrayChunks;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.file.Utf8;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** NumPy's .npz format: a zip file of .npy files. */
final class Npz implements ArrayFormat {
  private static final String MEMBER_SUFFIX = ".npy";
  private static final int MAX_NAME_BYTES = 65_535 - MEMBER_SUFFIX.length();

  /** A fixed timestamp makes the output reproducible. */
  private static final LocalDateTime FIXED_TIME = LocalDateTime.of(1980, 1, 2, 0, 0);

  @Override
  public String extension() {
    return ".npz";
  }

  @Override
  public boolean recognises(ByteSource source) throws IOException {
    // The first entry's header, or the end record of an empty zip file.
    return source.has(0, "PK\3\4") || source.has(0, "PK\5\6");
  }

  @Override
  public ArrayIndex index(ByteSource source) throws IOException {
    ZipArchive archive = new ZipArchive(source);
    List<? extends ZipEntry> members = archive.entries();
    List<StoredArray> arrays = new ArrayList<>();
    for (ZipEntry member : members) {
      if (!member.getName().endsWith("/")) {
        arrays.add(arrayIn(member, archive));
      }
    }
    return ArrayIndex.of(arrays);
  }

  private static StoredArray arrayIn(ZipEntry member, ZipArchive archive) throws IOException {
    String file = member.getName();
    String name =
        file.endsWith(MEMBER_SUFFIX)
            ? file.substring(0, file.length() - MEMBER_SUFFIX.length())
            : file;
    NpyHeader header;
    try (InputStream stream = archive.open(member)) {
      header = NpyHeader.read(stream, member.getSize(), StoredArray.describe(name));
    }
    if (header.totalBytes() != member.getSize()) {
      throw new IOException(
          "member %s has %d bytes after its array; expected none"
              .formatted(FileErrors.quote(file), member.getSize() - header.totalBytes()));
    }
    return new StoredArray(
        name,
        header.layout(),
        () -> {
          InputStream stream = archive.open(member);
          stream.skipNBytes(header.length());
          return stream;
        });
  }

  /** Weights hardly compress, so entries are stored uncompressed, as {@code numpy.savez} does. */
  @Override
  public void write(OutputStream out, Map<String, NDArray> arrays, Map<String, String> metadata)
      throws IOException {
    try (ZipOutputStream zip = new ZipOutputStream(out)) {
      for (Map.Entry<String, NDArray> named : arrays.entrySet()) {
        String name = named.getKey();
        NDArray array = named.getValue();
        checkName(name);
        byte[] header = Npy.headerFor(name, array, this);
        ZipEntry entry = new ZipEntry(name + MEMBER_SUFFIX);
        entry.setMethod(ZipEntry.STORED);
        entry.setTimeLocal(FIXED_TIME);
        entry.setSize(header.length + ArrayChunks.bytes(array));
        entry.setCrc(ArrayChunks.checksum(header, array));
        zip.putNextEntry(entry);
        zip.write(header);
        ArrayChunks.write(array, zip);
        zip.closeEntry();
      }
    }
  }

  private static void checkName(String name) throws IOException {
    int bytes = Utf8.encode(name, "a name").length;
    FileErrors.checkLimit("the number of bytes in a name", bytes, MAX_NAME_BYTES);
    if (name.indexOf(0) >= 0) {
      throw new IOException(
          StoredArray.describe(name) + " has a zero character, where NumPy would end its name");
    }
  }
}
