package dev.cortado.models.internal.hub;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The content of a file, which the cache stores under its hash.
 *
 * @param hash the SHA-256 of a file in Git LFS, else Git's SHA-1 of the blob, or just a name if the
 *     server gives no hash
 */
record Blob(String hash, long size) {
  static final long MAX_SIZE = 1L << 40;

  /** Returns nothing unless the values, which come from a server or a file, make sense. */
  static Optional<Blob> of(@Nullable Object hash, @Nullable Object size) {
    if (hash instanceof String text
        && (Names.isSha1(text) || Names.isSha256(text))
        && (size instanceof Integer || size instanceof Long)) {
      long bytes = ((Number) size).longValue();
      return bytes < 0 || bytes > MAX_SIZE ? Optional.empty() : Optional.of(new Blob(text, bytes));
    }
    return Optional.empty();
  }

  /**
   * Returns the blob that a server tags. A tag that is no hash, such as a web server's time and
   * size, may be another file's too, so the name includes the file's place.
   */
  static Optional<Blob> ofTag(String tag, long size, String place) {
    if (size > MAX_SIZE) {
      return Optional.empty();
    }
    String bare = tag.replaceAll("^W/|\"", "").toLowerCase(Locale.ROOT);
    byte[] name = (place + "\0" + tag).getBytes(StandardCharsets.UTF_8);
    return of(bare, size)
        .or(() -> Optional.of(new Blob(UUID.nameUUIDFromBytes(name).toString(), size)));
  }

  /** Returns whether the content can be checked by more than its size. */
  boolean isHashed() {
    return Names.isSha1(hash) || Names.isSha256(hash);
  }

  /** Returns a digest that gives the hash once it has taken the content. */
  MessageDigest newDigest() {
    MessageDigest digest = newPlainDigest();
    if (Names.isSha1(hash)) {
      digest.update(("blob " + size + "\0").getBytes(StandardCharsets.US_ASCII));
    }
    return digest;
  }

  /** Returns a digest without Git's header, which some mirrors leave out of a SHA-1. */
  MessageDigest newPlainDigest() {
    try {
      return MessageDigest.getInstance(Names.isSha256(hash) ? "SHA-256" : "SHA-1");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-1 and SHA-256", e);
    }
  }
}
