package dev.cortado.io.internal.arrays;

import dev.cortado.io.internal.file.BlockStream;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/**
 * A {@link ZipFile} with the checks that it leaves to its caller: each entry's name, position,
 * length and CRC-32.
 */
final class ZipArchive {
  /** Deflate's best ratio: its longest match, of 258 bytes, takes at least 2 bits. */
  private static final int MAX_INFLATION = 1032;

  private static final int SEARCH_BYTES = 512;
  private static final Pattern BAD_METHOD = Pattern.compile("compression method: (\\d+)");

  private final ZipFile zip;
  private final ByteSource source;
  private final Map<String, Long> positions = new HashMap<>();

  ZipArchive(ByteSource source) throws IOException {
    this.source = source;
    try {
      zip = source.openZip();
    } catch (ZipException | EOFException e) {
      throw badDirectory(e);
    }
  }

  /** Returns the entries, whose sizes are then safe to allocate by. */
  List<? extends ZipEntry> entries() throws IOException {
    FileErrors.checkLimit("the number of members", zip.size(), StoredArray.MAX_COUNT);
    FileErrors.checkHeap("members", zip.size());
    List<? extends ZipEntry> entries = zip.stream().toList();
    checkLocalHeaders(entries);
    for (ZipEntry entry : entries) {
      long size = entry.getSize();
      long stored = entry.getCompressedSize();
      if (entry.getMethod() == ZipEntry.STORED ? size != stored : size / MAX_INFLATION > stored) {
        throw damaged(entry, "cannot have %d bytes, as it is stored in %d".formatted(size, stored));
      }
    }
    return entries;
  }

  /**
   * Checks that each entry has a local header of its name, and bytes of its own after that. No
   * checksum covers a name, and a zip bomb's entries share their bytes.
   */
  private void checkLocalHeaders(List<? extends ZipEntry> entries) throws IOException {
    SequencedMap<String, ZipEntry> unseen = new LinkedHashMap<>();
    for (ZipEntry entry : entries) {
      if (unseen.put(entry.getName(), entry) != null) {
        throw new IOException("two members are named " + FileErrors.quote(entry.getName()));
      }
    }
    long directory = source.size() - ZipFile.CENHDR - ZipFile.ENDHDR;
    long position = 0;
    while (!unseen.isEmpty()) {
      position = findHeader(position, directory);
      if (position < 0) {
        throw damaged(unseen.firstEntry().getValue(), "is missing, or overlaps another");
      }
      ByteBuffer header = source.bytes(position, ZipFile.LOCHDR, "a zip header");
      int nameBytes = header.getChar(ZipFile.LOCNAM);
      ByteBuffer name = source.bytes(position + ZipFile.LOCHDR, nameBytes, "a member's name");
      position += ZipFile.LOCHDR + nameBytes + header.getChar(ZipFile.LOCEXT);
      // A tool may remove a member from the directory and leave its bytes in the file.
      ZipEntry entry = unseen.remove(StandardCharsets.UTF_8.decode(name).toString());
      if (entry != null) {
        if (entry.getCompressedSize() > directory - position) {
          throw damaged(entry, "overlaps what follows it");
        }
        positions.put(entry.getName(), position);
        position += entry.getCompressedSize();
      }
    }
  }

  /** Returns the position of the first local header in a range, or -1. */
  private long findHeader(long start, long end) throws IOException {
    for (long position = start; position < end; position += SEARCH_BYTES) {
      // Three more bytes, for a signature that spans two blocks.
      int length = (int) Math.min(SEARCH_BYTES + 3, end - position);
      byte[] block = source.bytes(position, length, "a zip header").array();
      int index = new String(block, StandardCharsets.ISO_8859_1).indexOf("PK\3\4");
      if (index >= 0) {
        return position + index;
      }
    }
    return -1;
  }

  /** Returns whether any entry's name ends so, without checking the entries. */
  boolean hasSuffix(String suffix) {
    return zip.stream().anyMatch(entry -> entry.getName().endsWith(suffix));
  }

  /**
   * Opens a range of one of the {@link #entries}, unchecked. A deflated one is read up to there.
   */
  InputStream open(ZipEntry entry, long start, long length) throws IOException {
    if (entry.getMethod() == ZipEntry.STORED) {
      return source.stream(Objects.requireNonNull(positions.get(entry.getName())) + start, length);
    }
    InputStream stream = open(entry);
    stream.skipNBytes(start);
    return stream;
  }

  /** Opens one of the {@link #entries}. Reading its last byte checks its length and checksum. */
  InputStream open(ZipEntry entry) throws IOException {
    InputStream content = zip.getInputStream(entry);
    CRC32 actual = new CRC32();
    return new BlockStream(entry.getSize()) {
      @Override
      protected void fill(long position, byte[] target, int offset, int length) throws IOException {
        boolean last = position + length == entry.getSize();
        try {
          if (content.readNBytes(target, offset, length) < length
              || (last && content.read() >= 0)) {
            throw damaged(entry, "does not have the " + entry.getSize() + " bytes that it claims");
          }
        } catch (ZipException | EOFException e) {
          // ZipFile reads an entry's local header ("LOC") only with its first bytes.
          throw e.getMessage() == null || e.getMessage().contains("LOC")
              ? badDirectory(e)
              : damaged(entry, "cannot be inflated: " + e.getMessage());
        }
        actual.update(target, offset, length);
        if (last && actual.getValue() != entry.getCrc()) {
          throw damaged(entry, "does not match its checksum");
        }
      }

      @Override
      public void close() throws IOException {
        content.close();
      }
    };
  }

  private static IOException damaged(ZipEntry entry, String fault) {
    return new IOException(
        "it is damaged: member " + FileErrors.quote(entry.getName()) + " " + fault);
  }

  /** Rewords ZipFile's messages, such as "invalid CEN header (encrypted entry)", for users. */
  private static IOException badDirectory(IOException cause) {
    String detail = FileErrors.reason(cause);
    Matcher method = BAD_METHOD.matcher(detail);
    String reason =
        "it is truncated or damaged: the zip directory is missing or does not match the members";
    if (detail.contains("encrypted")) {
      reason = "a member is encrypted";
    } else if (method.find()) {
      reason = "a member has compression method " + method.group(1) + "; expected none or deflate";
    }
    return new IOException(reason, cause);
  }
}
