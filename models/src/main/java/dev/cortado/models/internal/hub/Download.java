package dev.cortado.models.internal.hub;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Downloads one blob into a partial file, which takes the blob's name only once it is verified. */
final class Download {
  private static final Pattern RANGE_START = Pattern.compile("bytes (\\d{1,18})-.*");
  private static final int BUFFER_BYTES = 1 << 18;

  /** Opens the file on the hub at an offset. */
  interface Source {
    HubResponse open(long offset) throws IOException;
  }

  private final Blob blob;
  private final Source source;
  private final Retries retries;
  private final LongConsumer progress;
  private MessageDigest digest;
  private long position;

  Download(Blob blob, Source source, Retries retries, LongConsumer progress) {
    this.blob = blob;
    this.source = source;
    this.retries = retries;
    this.progress = progress;
    digest = blob.newDigest();
  }

  /** Puts the blob in the cache, unless another thread or process does so first. */
  void into(ModelCache cache) throws IOException {
    cache.createFolders();
    Path shared = cache.partial(blob);
    try (BlobLock lock = BlobLock.acquire(cache.locks(), blob.hash(), () -> watch(shared))) {
      if (!cache.has(blob)) {
        boolean resumable = lock.isHeld() && (Files.notExists(shared) || Files.isWritable(shared));
        Path partial = resumable ? shared : cache.temporary();
        try {
          complete(partial);
          Files.move(partial, cache.path(blob), StandardCopyOption.ATOMIC_MOVE);
        } finally {
          if (!resumable || ModelCache.size(partial) == 0) {
            Files.deleteIfExists(partial);
          }
        }
      }
    }
    progress.accept(blob.size());
  }

  /** Shows the progress of the download that this one waits for. */
  private void watch(Path partial) {
    report(ModelCache.size(partial));
  }

  private void report(long bytes) {
    if (bytes >= 0 && bytes < blob.size()) {
      progress.accept(bytes);
    }
  }

  private void complete(Path partial) throws IOException {
    try (FileChannel file =
        FileChannel.open(
            partial,
            StandardOpenOption.CREATE,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE)) {
      if (!blob.isHashed()) {
        // Nothing could tell whether a crash has damaged what an earlier run left.
        restart(file);
      }
      hashExisting(file);
      checkSpace(partial);
      // The second round starts from nothing, in case an earlier run left bad bytes.
      for (int round = 0; round < 2; round++) {
        transfer(file);
        if (position == blob.size() && isIntact(file)) {
          file.force(true);
          return;
        }
        restart(file);
      }
    }
    throw new HubException(
        HubException.Kind.PERMANENT,
        "its content does not match the hub's hash, twice; check HF_ENDPOINT, and any proxy in"
            + " between");
  }

  private boolean isIntact(FileChannel file) throws IOException {
    if (!blob.isHashed() || digestMatches()) {
      return true;
    }
    if (!Names.isSha1(blob.hash())) {
      return false;
    }
    position = 0;
    digest = blob.newPlainDigest();
    hashExisting(file.position(0));
    return digestMatches();
  }

  private boolean digestMatches() {
    return HexFormat.of().formatHex(digest.digest()).equals(blob.hash());
  }

  private void hashExisting(FileChannel file) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    while (file.read(buffer.clear()) > 0) {
      position += buffer.position();
      digest.update(buffer.flip());
    }
  }

  private void checkSpace(Path partial) throws IOException {
    long free = usableSpace(partial.resolveSibling("."));
    // Zero is also the answer of a file system that does not know.
    if (free > 0 && free < blob.size() - position) {
      throw new IOException(
          "the file needs %s of space, and %s is free"
              .formatted(
                  ConsoleProgress.amount(blob.size() - position), ConsoleProgress.amount(free)));
    }
  }

  private static long usableSpace(Path folder) {
    try {
      return Files.getFileStore(folder).getUsableSpace();
    } catch (IOException _) {
      return 0;
    }
  }

  private void transfer(FileChannel file) throws IOException {
    long furthest = position;
    while (position < blob.size()) {
      report(position);
      try (HubResponse response = source.open(position)) {
        receive(response, file);
      } catch (HubException e) {
        // Starting over on a server without ranges is not progress, or it could go on forever.
        if (position > furthest) {
          furthest = position;
          retries.madeProgress();
        }
        retries.pauseOrThrow(e);
      }
    }
  }

  private void receive(HubResponse response, FileChannel file) throws IOException {
    if (response.status() == 200) {
      String size = Long.toString(blob.size());
      if (!response.header("Content-Length").orElse(size).equals(size)) {
        throw HubException.malformed(
            "the answer does not have the file's size, " + size + " bytes");
      }
      restart(file);
    } else if (!continuesAtPosition(response)) {
      restart(file);
      throw broken(response);
    }
    while (position < blob.size()) {
      List<ByteBuffer> buffers = response.next();
      if (buffers == null) {
        throw broken(response);
      }
      for (ByteBuffer buffer : buffers) {
        position += buffer.remaining();
        digest.update(buffer.duplicate());
        while (buffer.hasRemaining()) {
          file.write(buffer);
        }
      }
      report(position);
    }
  }

  private boolean continuesAtPosition(HubResponse response) {
    Matcher range = RANGE_START.matcher(response.header("Content-Range").orElse(""));
    return range.matches() && Long.parseLong(range.group(1)) == position;
  }

  private static HubException broken(HubResponse response) {
    return HubException.ofConnection(response.address(), new IOException("incomplete body"));
  }

  private void restart(FileChannel file) throws IOException {
    file.truncate(0);
    position = 0;
    digest = blob.newDigest();
  }
}
