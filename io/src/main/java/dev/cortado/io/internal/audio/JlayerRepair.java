package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Corrects two numbers in JLayer, the decoder behind MP3SPI. One is its full scale. And at 24 kHz,
 * the rate of much synthetic speech, it starts a scale factor band at line 330 where encoders start
 * it at 332, and so turns the lines above into noise. The table belongs to one decoder, so no other
 * user is affected.
 */
final class JlayerRepair {
  static final int SAMPLE_RATE = 24_000;

  private static final String STREAM_CLASS = "DecodedMpegAudioInputStream";
  private static final int TABLE = 1;
  private static final int BAND = 18;

  private JlayerRepair() {}

  /** Returns the 16-bit value that stands for 1 in a provider's output. */
  static float fullScale(InputStream decoded) {
    return isJlayer(decoded) ? 32_700 : 32_768;
  }

  static boolean isNeeded(InputStream decoded, int sampleRate) {
    return sampleRate == SAMPLE_RATE && isJlayer(decoded);
  }

  private static boolean isJlayer(InputStream decoded) {
    return decoded.getClass().getSimpleName().equals(STREAM_CLASS);
  }

  /** Returns false if it is too early: the table is made when the first frame is decoded. */
  static boolean apply(InputStream decoded) throws IOException {
    try {
      Object layer3 = field(field(decoded, "m_decoder"), "l3decoder");
      if (layer3 == null) {
        return false;
      }
      Object[] tables = (Object[]) Objects.requireNonNull(field(layer3, "sfBandIndex"));
      int[] starts = (int[]) Objects.requireNonNull(field(tables[TABLE], "l"));
      if (starts[BAND] == 330) {
        starts[BAND] = 332;
      }
      return true;
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new IOException(
          "this version of JLayer may garble MP3 at 24 kHz; use com.googlecode.soundlibs:jlayer:1.0.1.4",
          e);
    }
  }

  private static @Nullable Object field(@Nullable Object owner, String name)
      throws ReflectiveOperationException {
    Field field = Objects.requireNonNull(owner).getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }
}
