package dev.cortado.models.internal.hub;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The content of a file, which the cache stores under its hash.
 *
 * @param hash the SHA-256 of a file in Git LFS, or else Git's SHA-1 of the blob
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

  /** Returns a digest that gives the hash once it has taken the content. */
  MessageDigest newDigest() {
    try {
      if (Names.isSha256(hash)) {
        return MessageDigest.getInstance("SHA-256");
      }
      MessageDigest digest = MessageDigest.getInstance("SHA-1");
      digest.update(("blob " + size + "\0").getBytes(StandardCharsets.US_ASCII));
      return digest;
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-1 and SHA-256", e);
    }
  }
}
