package dev.cortado.models.recognition;

import static java.util.stream.Collectors.groupingBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/**
 * Finds the copies of validation and test files. Only files of equal text and size are read, and
 * those by their checksums first, as a corpus of commands has thousands.
 */
final class HeldOutFiles {
  private record Key(String text, long size) {}

  private final Map<Key, List<Sample>> alike;
  private final Map<Key, Map<Long, List<Sample>>> byChecksum = new HashMap<>();

  HeldOutFiles(Stream<Sample> samples) {
    alike = samples.collect(groupingBy(HeldOutFiles::key));
  }

  /** Returns a held-out sample that has the same text, and a file of the same bytes. */
  Optional<Sample> originalOf(Sample sample) {
    if (alike.isEmpty()) {
      return Optional.empty();
    }
    Key key = key(sample);
    List<Sample> candidates = alike.get(key);
    if (key.size == 0 || candidates == null) {
      return Optional.empty();
    }
    return byChecksum
        .computeIfAbsent(key, _ -> candidates.stream().collect(groupingBy(HeldOutFiles::checksum)))
        .getOrDefault(checksum(sample), List.of())
        .stream()
        .filter(held -> areEqual(held, sample))
        .findFirst();
  }

  // Here and below, a file that cannot be read is no copy. It is reported when it is decoded.
  private static Key key(Sample sample) {
    try {
      Optional<Path> file = sample.file();
      return new Key(sample.text(), file.isPresent() ? Files.size(file.get()) : 0);
    } catch (IOException _) {
      return new Key(sample.text(), 0);
    }
  }

  private static long checksum(Sample sample) {
    CRC32C checksum = new CRC32C();
    try (InputStream in = Files.newInputStream(sample.file().orElseThrow())) {
      new CheckedInputStream(in, checksum).transferTo(OutputStream.nullOutputStream());
      return checksum.getValue();
    } catch (IOException _) {
      return -1;
    }
  }

  private static boolean areEqual(Sample one, Sample other) {
    try {
      return Files.mismatch(one.file().orElseThrow(), other.file().orElseThrow()) < 0;
    } catch (IOException _) {
      return false;
    }
  }
}
