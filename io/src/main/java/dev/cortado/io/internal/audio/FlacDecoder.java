package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A FLAC stream, by RFC 9639: its metadata, and the order, number and MD5 of its samples. */
final class FlacDecoder implements AudioDecoder {
  private static final int STREAMINFO_BYTES = 34;
  private static final int MD5_BYTES = 16;
  private static final int FORBIDDEN_BLOCK = 127;

  private final AudioInput input;
  private final int sampleRate;
  private final int channels;
  private final int depth;

  /** Zero if the encoder did not know it. */
  private final long statedFrames;

  private final byte[] statedMd5 = new byte[MD5_BYTES];
  private final @Nullable MessageDigest md5;
  private final FlacFrame frame;
  private long decoded;
  private boolean finished;

  FlacDecoder(AudioInput input) throws IOException {
    this.input = input;
    input.discard("fLaC".length(), "its signature");
    int header = input.take(Integer.BYTES, "its metadata").getInt();
    if ((header & Integer.MAX_VALUE) != STREAMINFO_BYTES) {
      throw new IOException("it is damaged: its metadata does not start with STREAMINFO");
    }
    ByteBuffer info = input.take(STREAMINFO_BYTES, "its metadata");
    long packed = info.getLong(10);
    sampleRate = (int) (packed >>> 44);
    channels = (int) (packed >>> 41 & 7) + 1;
    depth = (int) (packed >>> 36 & 31) + 1;
    statedFrames = packed & ((1L << 36) - 1);
    info.get(STREAMINFO_BYTES - MD5_BYTES, statedMd5);
    if (sampleRate == 0 || depth < 4) {
      throw new IOException(
          "it is damaged: it states %d bits at %d Hz".formatted(depth, sampleRate));
    }
    // The top bit marks the last block.
    while (header >= 0) {
      header = input.take(Integer.BYTES, "its metadata").getInt();
      if ((header >>> 24 & 0x7F) == FORBIDDEN_BLOCK) {
        throw new IOException("it is damaged: its metadata has no end");
      }
      input.discard(header & 0xFF_FFFF, "its metadata");
    }
    md5 = Arrays.equals(statedMd5, new byte[MD5_BYTES]) ? null : newMd5();
    frame = new FlacFrame(input, sampleRate, channels, depth);
  }

  @Override
  public int sampleRate() {
    return sampleRate;
  }

  @Override
  public int channels() {
    return channels;
  }

  @Override
  public float @Nullable [] next() throws IOException {
    if (finished || !FlacFrame.startsAt(input)) {
      finish();
      return null;
    }
    long lastNumber = frame.number();
    int lastSize = frame.size();
    frame.decode();
    // Frames are numbered by count or by sample. Old encoders do not say which.
    long step = frame.number() - lastNumber;
    if (decoded > 0 && step != 1 && step != lastSize) {
      throw frame.damaged("is out of order");
    }
    decoded += frame.size();
    float[] block = interleave();
    if (statedFrames > 0 && decoded >= statedFrames) {
      // A caller that stops at the last sample must still hear of a wrong MD5.
      finish();
    }
    return block;
  }

  private float[] interleave() throws IOException {
    int size = frame.size();
    int width = Math.ceilDiv(depth, Byte.SIZE);
    float scale = Math.scalb(1f, 1 - depth);
    float[] block = new float[size * channels];
    ByteBuffer hashed = ByteBuffer.allocate(block.length * width + Integer.BYTES);
    hashed.order(ByteOrder.LITTLE_ENDIAN);
    long overflow = 0;
    for (int i = 0, at = 0; i < size; i++) {
      for (int channel = 0; channel < channels; channel++, at++) {
        long sample = frame.samples(channel)[i];
        overflow |= (sample + (1L << (depth - 1))) >> depth;
        block[at] = (int) sample * scale;
        // The next sample overwrites the bytes beyond the width.
        hashed.putInt(at * width, (int) sample);
      }
    }
    if (overflow != 0) {
      throw frame.damaged("has samples of over " + depth + " bits");
    }
    if (md5 != null) {
      md5.update(hashed.array(), 0, block.length * width);
    }
    return block;
  }

  private void finish() throws IOException {
    if (finished) {
      return;
    }
    finished = true;
    long end = input.position();
    AudioTags.skip(input);
    if (input.has(0, "fLaC")) {
      throw new IOException(
          "a second FLAC file starts at byte %d; join recordings with an audio tool, such as sox"
              .formatted(input.position()));
    }
    if (statedFrames > 0 && (decoded > statedFrames || FlacFrame.startsAt(input))) {
      throw new IOException(
          "it is damaged: it has more than the %d samples that it states".formatted(statedFrames));
    }
    // Other bytes may follow only if the count of samples shows that they are not sound.
    if (!input.atEnd() && (statedFrames == 0 || decoded < statedFrames)) {
      throw new IOException("it is damaged: there is no frame at byte " + end);
    }
    if (decoded < statedFrames) {
      throw new IOException(
          "it is truncated: it has %d of its %d samples".formatted(decoded, statedFrames));
    }
    if (md5 != null && !Arrays.equals(md5.digest(), statedMd5)) {
      throw new IOException("it is truncated or damaged: its samples do not match its MD5");
    }
  }

  private static @Nullable MessageDigest newMd5() {
    try {
      return MessageDigest.getInstance("MD5");
    } catch (NoSuchAlgorithmException _) {
      // A JVM in FIPS mode. Each frame still has its CRC.
      return null;
    }
  }
}
