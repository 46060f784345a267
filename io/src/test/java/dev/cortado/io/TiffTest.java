package dev.cortado.io;

import static dev.cortado.io.TiffFile.BANDS;
import static dev.cortado.io.TiffFile.COMPRESSION;
import static dev.cortado.io.TiffFile.EXTRA_SAMPLES;
import static dev.cortado.io.TiffFile.ORIENTATION;
import static dev.cortado.io.TiffFile.PHOTOMETRIC;
import static dev.cortado.io.TiffFile.PLANAR;
import static dev.cortado.io.TiffFile.PREDICTOR;
import static dev.cortado.io.TiffFile.SAMPLE_FORMAT;
import static dev.cortado.io.TiffFile.SUBSAMPLING;
import static dev.cortado.io.TiffFile.TILE_HEIGHT;
import static dev.cortado.io.TiffFile.TILE_WIDTH;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TiffTest {
  private static final int[] DEPTHS = {1, 2, 3, 4, 6, 7, 8, 10, 12, 14, 15, 16, 32, 64};

  /** The photometric interpretation, and its bands: both kinds of gray, RGB and CMYK. */
  private static final int[][] COLOURS = {{0, 1}, {1, 1}, {2, 3}, {5, 4}};

  /** No extra band, alpha, one that is not alpha, and mixtures. */
  private static final int[][] EXTRAS = {{}, {2}, {0}, {0, 0}, {2, 0}, {0, 2}};

  @Test
  void everyLayoutGivesTheSamplesOverTheirFullScale() {
    for (int seed = 0; seed < 400; seed++) {
      checkRandomFile(seed);
    }
  }

  private static void checkRandomFile(int seed) {
    var random = new SplittableRandom(seed);
    int width = random.nextInt(1, 20);
    int height = random.nextInt(1, 20);
    int bits = DEPTHS[random.nextInt(DEPTHS.length)];
    int[] colours = COLOURS[random.nextInt(COLOURS.length)];
    int[] extras = EXTRAS[random.nextInt(EXTRAS.length)];
    int bands = colours[1] + extras.length;
    int planes = random.nextBoolean() ? bands : 1;
    boolean signed = bits >= 8 && random.nextBoolean();
    ByteOrder order = random.nextBoolean() ? BIG_ENDIAN : LITTLE_ENDIAN;
    TiffFile file =
        new TiffFile(width, height, bits)
            .tag(PHOTOMETRIC, colours[0])
            .tag(BANDS, bands)
            .tag(PLANAR, planes > 1 ? 2 : 1)
            .tag(SAMPLE_FORMAT, signed ? 2 : 1);
    if (extras.length > 0) {
      file.tag(EXTRA_SAMPLES, extras);
    }
    boolean tiled = random.nextBoolean();
    int tileWidth = tiled ? 16 : width;
    int tileHeight = tiled ? 16 : height;
    if (tiled) {
      file.tag(TILE_WIDTH, tileWidth).tag(TILE_HEIGHT, tileHeight);
    }
    int valueBits = signed ? bits - 1 : bits;
    double[][][] values = new double[32][32][bands];
    int inTile = bands / planes;
    int rowBytes = (tileWidth * inTile * bits + 7) / 8;
    for (int plane = 0; plane < planes; plane++) {
      for (int top = 0; top < height; top += tileHeight) {
        for (int left = 0; left < width; left += tileWidth) {
          byte[] tile = new byte[rowBytes * tileHeight];
          for (int y = 0; y < tileHeight; y++) {
            for (int i = 0; i < tileWidth * inTile; i++) {
              long sample = random.nextLong() >>> (Long.SIZE - valueBits);
              values[top + y][left + i / inTile][plane + i % inTile] =
                  Double.parseDouble(Long.toUnsignedString(sample)) / (Math.pow(2, valueBits) - 1);
              pack(tile, 8 * y * rowBytes + i * bits, sample, bits, order);
            }
          }
          file.data(tile);
        }
      }
    }
    int alpha = Arrays.stream(extras).boxed().toList().indexOf(2);
    float[] expected = new float[3 * height * width];
    for (int i = 0; i < expected.length; i++) {
      double[] pixel = values[i / width % height][i % width];
      int channel = i / (width * height);
      double colour =
          switch (colours[0]) {
            case 0 -> 1 - pixel[0];
            case 1 -> pixel[0];
            case 2 -> pixel[channel];
            default -> (1 - pixel[channel]) * (1 - pixel[3]);
          };
      double opacity = alpha < 0 ? 1 : pixel[colours[1] + alpha];
      expected[i] = (float) (colour * opacity + 1 - opacity);
    }
    assertThat(Images.readRgb(file.bytes(order)).toFloatArray())
        .as("seed %d", seed)
        .containsExactly(expected, within(1e-6f));
  }

  private static void pack(byte[] tile, int start, long sample, int bits, ByteOrder order) {
    boolean swapped = bits % 8 == 0 && order.equals(LITTLE_ENDIAN);
    long stored = swapped ? Long.reverseBytes(sample) >>> (Long.SIZE - bits) : sample;
    for (int bit = 0; bit < bits; bit++) {
      int at = start + bit;
      tile[at / 8] |= (byte) (((stored >>> (bits - 1 - bit)) & 1) << (7 - at % 8));
    }
  }

  @Test
  void premultipliedAlphaIsNotAppliedTwice() {
    TiffFile file = new TiffFile(2, 1, 8).tag(BANDS, 2).tag(EXTRA_SAMPLES, 1);
    assertThat(
            Images.readGray(file.data(new byte[] {51, 102, 0, 0}).bytes(BIG_ENDIAN)).toFloatArray())
        .containsExactly(new float[] {0.8f, 1}, within(1e-6f));
  }

  @Test
  void subsampledChromaIsSharedByItsBlock() {
    // Two blocks of 2 x 2, of which the second is cut by the image's edge and is 28 redder.
    byte[] blocks = HexFormat.of().parseHex("0a141e288080" + "32003c008094");
    TiffFile file = new TiffFile(3, 2, 8).tag(PHOTOMETRIC, 6).tag(BANDS, 3).tag(SUBSAMPLING, 2, 2);
    assertThat(Images.readRgb(file.data(blocks).bytes(BIG_ENDIAN)).get(0).mul(255).toFloatArray())
        .containsExactly(new float[] {10, 20, 78, 30, 40, 88}, within(1e-4f));
  }

  @ParameterizedTest
  @CsvSource({"40000, 2", "2, 40000", "300, 200"})
  void anImageOfManyBlocksIsTurnedAsAWhole(int width, int height) {
    byte[] stored = new byte[width * height];
    new SplittableRandom(1).nextBytes(stored);
    float[] expected = new float[stored.length];
    for (int i = 0; i < stored.length; i++) {
      // Orientation 7 mirrors across the diagonal from the top right corner.
      expected[(width - 1 - i % width) * height + height - 1 - i / width] =
          (stored[i] & 255) / 255f;
    }
    TiffFile file = new TiffFile(width, height, 8).tag(ORIENTATION, 7).data(stored);
    NDArray gray = Images.readGray(file.bytes(LITTLE_ENDIAN));
    assertThat(gray.shape()).isEqualTo(Shape.of(width, height));
    assertThat(gray.toFloatArray()).isEqualTo(expected);
  }

  @Test
  void aBlankFaxPageIsReadHoweverSmallItsFile() {
    // In group 4, a single 1 says that a row is like the one above.
    byte[] rows = new byte[500];
    Arrays.fill(rows, (byte) 0xFF);
    TiffFile file = new TiffFile(2400, 4000, 1).tag(PHOTOMETRIC, 0).tag(COMPRESSION, 4).data(rows);
    assertThat(Images.readGray(file.bytes(BIG_ENDIAN)).min().item()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({
    "32, 3, 437f0000, a sample of 255.0; expected floats from 0 to 1",
    "32, 3, 7fc00000, a sample of NaN",
    "16, 3, b800,     a sample of -0.5",
    "16, 2, fc00,     a sample of -1024; expected integers of 0 or more",
    "8,  2, ff,       a sample of -1",
    "64, 6, 00,       complex",
    "24, 1, 000000,   24 bits a sample"
  })
  void samplesThatHaveNoPlaceFromBlackToWhiteAreRefused(
      int bits, int format, String data, String cause) {
    assertRefused(
        new TiffFile(1, 1, bits).tag(SAMPLE_FORMAT, format).data(HexFormat.of().parseHex(data)),
        cause);
  }

  @Test
  void whatIsNotReadIsNamed() {
    assertRefused(pixel().tag(COMPRESSION, 50000), "Zstandard");
    assertRefused(pixel().tag(COMPRESSION, 32773).tag(PREDICTOR, 2), "predictor with PackBits");
    assertRefused(pixel().tag(PHOTOMETRIC, 32803), "photometric interpretation is 32803");
    assertRefused(pixel().tag(PHOTOMETRIC, 2), "it has 1 bands, and its colours need 3");
    assertRefused(pixel().tag(BANDS, 2).tag(PLANAR, 2), "it lacks strip or tile 2 of 2");
  }

  private static TiffFile pixel() {
    return new TiffFile(1, 1, 8).data(new byte[2]);
  }

  private static void assertRefused(TiffFile file, String cause) {
    assertThatThrownBy(() -> Images.readGray(file.bytes(BIG_ENDIAN)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(cause);
  }
}
