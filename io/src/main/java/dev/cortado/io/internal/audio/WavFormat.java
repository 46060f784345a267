package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;

/** A WAV file's "fmt " chunk, and the decoder for the encoding that it names. */
record WavFormat(int encoding, int channels, int sampleRate, int sampleBytes) {
  /** The length of the longest format chunk, the extensible one. */
  static final int MAX_BYTES = 40;

  private static final int MIN_BYTES = 16;
  static final int PCM = 1;
  static final int FLOAT = 3;
  static final int A_LAW = 6;
  static final int MU_LAW = 7;
  private static final int EXTENSIBLE = 0xFFFE;
  private static final Map<Integer, String> COMPRESSED =
      Map.of(0x02, "Microsoft ADPCM", 0x11, "IMA ADPCM", 0x31, "GSM", 0x55, "MP3");

  static WavFormat parse(ByteBuffer chunk) throws IOException {
    requireLength(chunk, MIN_BYTES);
    int encoding = chunk.getChar(0);
    int channels = chunk.getChar(2);
    int sampleRate = chunk.getInt(4);
    int frameBytes = chunk.getChar(12);
    int bits = chunk.getChar(14);
    if (encoding == EXTENSIBLE) {
      requireLength(chunk, MAX_BYTES);
      // The code is the GUID's first int, but in RIFX sox writes it as a short and two zeros.
      encoding = chunk.getInt(24);
      encoding = (encoding & 0xFFFF) == 0 ? encoding >>> Short.SIZE : encoding;
    }
    if (encoding != PCM && encoding != FLOAT && encoding != A_LAW && encoding != MU_LAW) {
      throw new IOException(
          "its encoding is 0x%04X (%s); expected PCM, float, A-law or mu-law, so %s"
              .formatted(
                  encoding, COMPRESSED.getOrDefault(encoding, "unknown"), OtherAudio.CONVERT));
    }
    if (channels == 0 || sampleRate <= 0) {
      throw new IOException(
          "it has %d channels at %d Hz; expected both above 0".formatted(channels, sampleRate));
    }
    int sampleBytes = frameBytes / channels;
    boolean possible =
        switch (encoding) {
          case PCM -> sampleBytes <= Long.BYTES && bits > 0 && bits <= sampleBytes * Byte.SIZE;
          case FLOAT -> (bits == 32 || bits == 64) && bits == sampleBytes * Byte.SIZE;
          default -> sampleBytes == 1;
        };
    if (!possible || frameBytes % channels != 0) {
      throw new IOException(
          "its format is inconsistent: %d channels of %d bits in frames of %d bytes"
              .formatted(channels, bits, frameBytes));
    }
    return new WavFormat(encoding, channels, sampleRate, sampleBytes);
  }

  private static void requireLength(ByteBuffer chunk, int bytes) throws IOException {
    if (chunk.limit() < bytes) {
      throw new IOException("its format has " + chunk.limit() + " bytes; expected " + bytes);
    }
  }

  int frameBytes() {
    return channels * sampleBytes;
  }

  /** Decodes all the stored samples to float32. */
  float[] decode(ByteBuffer stored) {
    float[] floats = new float[stored.remaining() / sampleBytes];
    for (int i = 0; i < floats.length; i++) {
      floats[i] =
          switch (encoding) {
            case PCM -> integer(stored);
            case FLOAT ->
                sampleBytes == Float.BYTES ? stored.getFloat() : (float) stored.getDouble();
            case A_LAW -> aLaw(stored.get()) * 0x1p-15f;
            default -> muLaw(stored.get()) * 0x1p-15f;
          };
    }
    return floats;
  }

  /** PCM samples are left-justified in their bytes, so the bit depth does not affect the scale. */
  private float integer(ByteBuffer stored) {
    if (sampleBytes == 1) {
      return (Byte.toUnsignedInt(stored.get()) - 128) * 0x1p-7f;
    }
    if (sampleBytes == Short.BYTES) {
      return stored.getShort() * 0x1p-15f;
    }
    boolean bigEndian = stored.order().equals(ByteOrder.BIG_ENDIAN);
    long value = 0;
    for (int i = 0; i < sampleBytes; i++) {
      int fromTop = bigEndian ? i : sampleBytes - 1 - i;
      value |= Byte.toUnsignedLong(stored.get()) << (56 - Byte.SIZE * fromTop);
    }
    return (float) value * 0x1p-63f;
  }

  /** Expands to 16 bits by ITU-T G.711: a sign, 3 bits of exponent and 4 of mantissa. */
  private static int aLaw(byte code) {
    int bits = code ^ 0x55;
    int exponent = (bits >> 4) & 7;
    int mantissa = ((bits & 15) << 4) + 8;
    int magnitude = exponent == 0 ? mantissa : (mantissa + 256) << (exponent - 1);
    return bits < 0 ? magnitude : -magnitude;
  }

  private static int muLaw(byte code) {
    int bits = ~code;
    int magnitude = ((((bits & 15) << 3) + 132) << ((bits >> 4) & 7)) - 132;
    return bits < 0 ? -magnitude : magnitude;
  }
}
