package dev.cortado.io.internal.arrays;

import dev.cortado.io.internal.arrays.PytorchTensors.Block;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.pickle.Pickled;
import dev.cortado.io.internal.pickle.Pickled.Sequence;
import dev.cortado.io.internal.pickle.Pickled.Storage;
import dev.cortado.io.internal.pickle.Unpickler;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.ZipEntry;

/**
 * What {@code torch.save} writes: a pickle that describes tensors, and the blocks of bytes that
 * they are views of. Since PyTorch 1.6 these are members of a zip file; before, they followed each
 * other.
 */
final class PytorchFile implements ArrayReader {
  private static final String PICKLE = "/data.pkl";

  /** The start of the old format's first pickle, which is a ten-byte number. */
  private static final String OLD_MAGIC = "\u008a\nl\u00fc\u009cF\u00f9 j";

  private static final long OLD_VERSION = 1001;

  @Override
  public String name() {
    return "PyTorch";
  }

  @Override
  public boolean recognises(ByteSource source) throws IOException {
    // The length of a safetensors header can start as a zip file does.
    return isOld(source)
        || (source.has(0, "PK\3\4")
            && !source.has(Long.BYTES, "{")
            && new ZipArchive(source).hasSuffix(PICKLE));
  }

  @Override
  public ArrayIndex index(ByteSource source) throws IOException {
    return isOld(source) ? indexOld(source) : indexZip(source);
  }

  /** The number follows the protocol, and from protocol 4 the length of a frame. */
  private static boolean isOld(ByteSource source) throws IOException {
    return source.has(0, "\u0080") && (source.has(2, OLD_MAGIC) || source.has(11, OLD_MAGIC));
  }

  private static ArrayIndex indexZip(ByteSource source) throws IOException {
    ZipArchive archive = new ZipArchive(source);
    Map<String, ZipEntry> members = new HashMap<>();
    archive.entries().forEach(entry -> members.put(entry.getName(), entry));
    List<ZipEntry> pickles =
        members.values().stream().filter(entry -> entry.getName().endsWith(PICKLE)).toList();
    if (pickles.size() > 1) {
      throw new IOException("it is a zip file of several PyTorch files; unpack it first");
    }
    ZipEntry pickle = pickles.getFirst();
    String folder = pickle.getName().substring(0, pickle.getName().lastIndexOf('/') + 1);
    if (members.containsKey(folder + "constants.pkl")) {
      throw new IOException(
          "it is a TorchScript program, whose code is never run; in Python, save only the tensors, with torch.save(torch.jit.load(path).state_dict(), other)");
    }
    // Damage must not be mistaken for a name that is not allowed.
    verify(archive, pickle);
    try (InputStream stream = archive.open(pickle, 0, pickle.getSize())) {
      Unpickler unpickler = new Unpickler(stream, pickle.getSize());
      Object root = unpickler.next();
      Map<String, Block> blocks = new HashMap<>();
      for (Storage storage : unpickler.storages()) {
        ZipEntry member = members.get(folder + "data/" + storage.key());
        if (member == null) {
          throw missing(storage.key());
        }
        blocks.computeIfAbsent(storage.key(), _ -> blockOf(archive, member));
      }
      ZipEntry order = members.get(folder + "byteorder");
      return new PytorchTensors(
              blocks, order == null ? ByteOrder.LITTLE_ENDIAN : byteOrder(archive, order), source)
          .index(root, unpickler.position());
    }
  }

  private static Block blockOf(ZipArchive archive, ZipEntry member) {
    AtomicBoolean verified = new AtomicBoolean();
    return new Block(
        member.getSize(),
        member.getMethod() == ZipEntry.STORED,
        (start, length) -> {
          if (length == member.getSize() && hasChecksum(member)) {
            return archive.open(member);
          }
          // The checksum covers the whole block, so it is read once for all the views of its parts.
          if (!verified.get()) {
            verify(archive, member);
            verified.set(true);
          }
          return archive.open(member, start, length);
        });
  }

  /** PyTorch can be told to write zeros in place of checksums. */
  private static boolean hasChecksum(ZipEntry member) {
    return member.getCrc() != 0;
  }

  private static void verify(ZipArchive archive, ZipEntry member) throws IOException {
    if (hasChecksum(member)) {
      try (InputStream stream = archive.open(member)) {
        stream.transferTo(OutputStream.nullOutputStream());
      }
    }
  }

  private static ByteOrder byteOrder(ZipArchive archive, ZipEntry member) throws IOException {
    try (InputStream stream = archive.open(member, 0, member.getSize())) {
      String order = new String(stream.readNBytes(16), StandardCharsets.UTF_8);
      return switch (order) {
        case "little" -> ByteOrder.LITTLE_ENDIAN;
        case "big" -> ByteOrder.BIG_ENDIAN;
        default ->
            throw new IOException(
                "its byte order is " + FileErrors.quote(order) + "; expected little or big");
      };
    }
  }

  /**
   * Reads five pickles: the magic number, the version, the writer's system, the content, and the
   * storages' keys. Each storage then follows, little-endian, after the number of its values.
   */
  private static ArrayIndex indexOld(ByteSource source) throws IOException {
    Unpickler unpickler = new Unpickler(source.stream(0, source.size()), source.size());
    var _ = unpickler.next();
    if (!unpickler.next().equals(OLD_VERSION)) {
      throw new IOException("it is a PyTorch file of an unknown version; expected " + OLD_VERSION);
    }
    var _ = unpickler.next();
    Object root = unpickler.next();
    List<Object> keys = Pickled.as(Sequence.class, unpickler.next(), "the list of storages").items;
    Map<String, Storage> storages = new HashMap<>();
    unpickler.storages().forEach(storage -> storages.putIfAbsent(storage.key(), storage));
    Map<String, Block> blocks = new HashMap<>();
    long position = unpickler.position();
    for (Object item : keys) {
      String key = Pickled.as(String.class, item, "a storage's key");
      String part = "storage " + FileErrors.quote(key);
      Storage storage = storages.remove(key);
      if (storage == null
          || source.bytes(position, Long.BYTES, part).getLong() != storage.count()) {
        throw new IOException("it is damaged: " + part + " is not as its pickle describes it");
      }
      long start = position + Long.BYTES;
      long bytes = PytorchTensors.bytesOf(storage);
      source.require(start, bytes, part);
      blocks.put(
          key, new Block(bytes, true, (skip, length) -> source.stream(start + skip, length)));
      position = start + bytes;
    }
    if (!storages.isEmpty()) {
      throw missing(storages.keySet().iterator().next());
    }
    source.requireEnd(position, "its last storage");
    return new PytorchTensors(blocks, ByteOrder.LITTLE_ENDIAN, source)
        .index(root, unpickler.position());
  }

  private static IOException missing(String key) {
    return new IOException("it is damaged: storage " + FileErrors.quote(key) + " is missing");
  }
}
