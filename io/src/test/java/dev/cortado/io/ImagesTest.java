package dev.cortado.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.function.IntBinaryOperator;
import java.util.zip.CRC32;
import java.util.zip.DeflaterOutputStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImagesTest {
  /** Writes a PNG byte by byte, so that the stored values owe nothing to ImageIO. */
  private static byte[] png(
      int width, int height, int type, int bits, String row, String palette, String transparency)
      throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    HexFormat hex = HexFormat.of();
    file.write(hex.parseHex("89504e470d0a1a0a"));
    ByteBuffer header = ByteBuffer.allocate(13).putInt(width).putInt(height);
    chunk(file, "IHDR", header.put((byte) bits).put((byte) type).array());
    if (palette != null) {
      chunk(file, "PLTE", hex.parseHex(palette));
    }
    if (transparency != null) {
      chunk(file, "tRNS", hex.parseHex(transparency));
    }
    ByteArrayOutputStream data = new ByteArrayOutputStream();
    try (DeflaterOutputStream deflater = new DeflaterOutputStream(data)) {
      deflater.write(hex.parseHex("00" + row));
    }
    chunk(file, "IDAT", data.toByteArray());
    chunk(file, "IEND", new byte[0]);
    return file.toByteArray();
  }

  private static void chunk(ByteArrayOutputStream file, String name, byte[] content) {
    ByteBuffer chunk = ByteBuffer.allocate(12 + content.length);
    chunk.putInt(content.length).put(name.getBytes(US_ASCII)).put(content);
    CRC32 crc = new CRC32();
    crc.update(chunk.array(), 4, 4 + content.length);
    file.writeBytes(chunk.putInt((int) crc.getValue()).array());
  }

  @ParameterizedTest
  @ValueSource(strings = {"<a tiff:Orientation=\"6\"/>", "<tiff:Orientation>6</tiff:Orientation>"})
  void anOrientationInXmpAloneIsApplied(String xmp) throws IOException {
    byte[] plain = png(2, 1, 0, 8, "00ff", null, null);
    int afterHeader = 33;
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    file.write(plain, 0, afterHeader);
    chunk(file, "iTXt", "Comment\0\0\0\0\0tiff:Orientation>3".getBytes(US_ASCII));
    chunk(file, "iTXt", ("XML:com.adobe.xmp\0\0\0\0\0" + xmp).getBytes(US_ASCII));
    file.write(plain, afterHeader, plain.length - afterHeader);
    NDArray upright = Images.readGray(file.toByteArray());
    assertThat(upright.shape()).isEqualTo(Shape.of(2, 1));
    assertThat(upright.toFloatArray()).containsExactly(0, 1);

    byte[] jpeg = encode("jpeg", 16, 8, (_, _) -> 0);
    byte[] packet = ("http://ns.adobe.com/xap/1.0/\0" + xmp).getBytes(US_ASCII);
    ByteBuffer tagged = ByteBuffer.allocate(jpeg.length + 4 + packet.length).put(jpeg, 0, 2);
    tagged.putChar((char) 0xffe1).putChar((char) (2 + packet.length)).put(packet);
    tagged.put(jpeg, 2, jpeg.length - 2);
    assertThat(Images.readGray(tagged.array()).shape()).isEqualTo(Shape.of(16, 8));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "2-bit gray,           0, 2,  60,               ,             ,     55aa55aa55aa",
    "16-bit gray,          0, 16, 00817f80,         ,             ,     017f017f017f",
    "a transparent gray,   0, 8,  3380,             ,             0033, 338033803380",
    "gray and alpha,       4, 8,  33000780,         ,             ,     330733073307",
    "colours and alpha,    6, 8,  01020300fdfeff80, ,             ,     01fd02fe03ff",
    "a palette with alpha, 3, 8,  0001,             010203040506, 0080, 010402050306",
  })
  void bytesAreTheStoredColoursWithoutTransparency(
      String name,
      int type,
      int bits,
      String row,
      String palette,
      String transparency,
      String planes)
      throws IOException {
    NDArray image = Images.readRgbBytes(png(2, 1, type, bits, row, palette, transparency));

    assertThat(image.dtype()).isEqualTo(DType.UINT8);
    assertThat(image.shape()).isEqualTo(Shape.of(3, 1, 2));
    assertThat(image.toByteBuffer()).isEqualTo(ByteBuffer.wrap(HexFormat.of().parseHex(planes)));
  }

  private static byte[] encode(String format, int width, int height, IntBinaryOperator rgbAt)
      throws IOException {
    BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    for (int i = 0; i < width * height; i++) {
      image.setRGB(i % width, i / width, rgbAt.applyAsInt(i % width, i / width));
    }
    return encode(format, image);
  }

  private static byte[] encode(String format, BufferedImage image) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThat(ImageIO.write(image, format, out)).isTrue();
    return out.toByteArray();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "1-bit gray,            0, 1,  40,               ,             ,             0, 1",
    "2-bit gray,            0, 2,  60,               ,             ,             0.333333, 0.666667",
    "4-bit gray,            0, 4,  3c,               ,             ,             0.2, 0.8",
    "8-bit gray,            0, 8,  3380,             ,             ,             0.2, 0.501961",
    "16-bit gray,           0, 16, 00018000,         ,             ,             0.0000153, 0.500008",
    "gray and alpha,        4, 8,  33ff0033,         ,             ,             0.2, 0.8",
    "16-bit gray and alpha, 4, 16, 3333ffff00003333, ,             ,             0.2, 0.8",
    "transparent gray,      0, 8,  3300,             ,             0000,         0.2, 1",
    "transparent 16 bits,   0, 16, 33330001,         ,             0001,         0.2, 1",
    "transparent 4 bits,    0, 4,  30,               ,             0000,         0.2, 1",
    "transparent mid-gray,  0, 4,  37,               ,             0007,         0.2, 1",
    "transparent 2 bits,    0, 2,  90,               ,             0001,         0.666667, 1",
    "transparent 1 bit,     0, 1,  40,               ,             0001,         0, 1",
    "RGB,                   2, 8,  ff00000000ff,     ,             ,             0.299, 0.114",
    "transparent RGB,       2, 8,  00ff00010203,     ,             000100020003, 0.587, 1",
    "16-bit RGB,            2, 16, 800080008000ffff00000000, ,     ,             0.500008, 0.299",
    "RGB and alpha,         6, 8,  0000000000ff0033, ,             ,             1, 0.9174",
    "palette,               3, 8,  0100,             ff0000333333, ,             0.2, 0.299",
    "palette and alpha,     3, 1,  40,               000000000000, 33,           0.8, 0"
  })
  void readsEveryKindOfPng(
      String kind,
      int type,
      int bits,
      String row,
      String palette,
      String transparency,
      float left,
      float right)
      throws IOException {
    NDArray gray = Images.readGray(png(2, 1, type, bits, row, palette, transparency));
    assertThat(gray.shape()).isEqualTo(Shape.of(1, 2));
    assertThat(gray.dtype()).isSameAs(DType.FLOAT32);
    assertThat(gray.toFloatArray())
        .as(kind)
        .containsExactly(new float[] {left, right}, within(1e-6f));
  }

  @ParameterizedTest
  @ValueSource(strings = {"png", "bmp", "gif", "tiff"})
  void colourComesInPlanesWhateverTheFileIsCalled(String format, @TempDir Path folder)
      throws IOException {
    byte[] file = encode(format, 2, 5, (x, y) -> (255 * x) << 16 | (51 * y) << 8 | 102);
    NDArray rgb = Images.readRgb(Files.write(folder.resolve("image.jpg"), file));
    assertThat(rgb.shape()).isEqualTo(Shape.of(3, 5, 2));
    assertThat(rgb.get(0).toFloatArray()).containsExactly(0, 1, 0, 1, 0, 1, 0, 1, 0, 1);
    assertThat(rgb.get(1).select(1, 0).toFloatArray()).containsExactly(0, 0.2f, 0.4f, 0.6f, 0.8f);
    assertThat(rgb.get(2).toFloatArray()).containsOnly(0.4f);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jpeg", "png", "bmp", "tiff"})
  void grayGetsNoGammaCurve(String format) throws IOException {
    BufferedImage image = new BufferedImage(1, 1, BufferedImage.TYPE_BYTE_GRAY);
    image.getRaster().setSample(0, 0, 0, 128);
    byte[] file = encode(format, image);
    assertThat(Images.readGray(new ByteArrayInputStream(file)).toFloatArray())
        .containsExactly(128 / 255f);
    assertThat(Images.readRgb(file).toFloatArray()).hasSize(3).containsOnly(128 / 255f);
  }

  @Test
  void cmykMatchesPillow() {
    NDArray pixel = Images.readRgb(Fixtures.resource("cmyk.jpg")).select(2, 0).select(1, 0);
    assertThat(pixel.mul(255).toFloatArray())
        .containsExactly(new float[] {163, 122, 41}, within(1f));
  }

  @Test
  void aLargeImageKeepsItsLayout() throws IOException {
    int width = 701;
    int height = 401;
    float[] expected = new float[width * height];
    for (int i = 0; i < expected.length; i++) {
      expected[i] = (i % 251) / 255f;
    }
    byte[] file = encode("bmp", width, height, (x, y) -> 0x010101 * ((y * width + x) % 251));
    assertThat(Images.readGray(file).toFloatArray()).isEqualTo(expected);
    assertThat(Images.readRgb(file).get(2).toFloatArray()).isEqualTo(expected);
  }

  @Test
  void anUnreadableFileIsNamed(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("page.png"), "<html>Not found</html>");
    assertThatThrownBy(() -> Images.readGray(file))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll(file.toString(), "not a PNG");
  }

  @Test
  void aHeaderThatClaimsTooManyPixelsIsRefused() throws IOException {
    byte[] file = png(40_000, 40_000, 0, 8, "00", null, null);
    assertThatThrownBy(() -> Images.readGray(file)).hasMessageContaining("40000 x 40000 pixels");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jpeg", "png", "bmp", "gif", "tiff"})
  void truncationAndDamageGiveClearErrors(String format) throws IOException {
    byte[] file = encode(format, 12, 12, (x, y) -> (x * 7919 + y * 104_729) * 31);
    // The last bytes of some formats hold no pixels.
    Fixtures.assertRefusesPrefixes(file, file.length - 30, Images::readGray);
    Fixtures.assertSurvivesDamage(file, 200, Images::readRgb);
  }

  @Test
  void aSizeThatTheFileCannotHoldIsRefusedBeforeDecoding() throws IOException {
    byte[] file = png(9000, 9000, 2, 8, "00", null, null);
    assertThatThrownBy(() -> Images.readGray(file))
        .hasMessageContaining("cannot hold 9000 x 9000 pixels");
  }

  @ParameterizedTest
  @ValueSource(strings = {"png", "gif", "jpeg"})
  void aBlankPageCompressesWithinTheLimit(String format) throws IOException {
    byte[] file = encode(format, new BufferedImage(2000, 2000, BufferedImage.TYPE_BYTE_GRAY));
    assertThat(Images.readGray(file).max().item()).isZero();
  }

  @Test
  void aPngMustMatchItsChecksums() throws IOException {
    byte[] file = png(2, 1, 3, 8, "0100", "ff0000333333", null);
    file[new String(file, ISO_8859_1).indexOf("PLTE") + 4]++;
    assertThatThrownBy(() -> Images.readGray(file))
        .hasMessageContaining("PLTE chunk does not match");
  }

  @Test
  void aGifWhoseDataEndsEarlyIsRefused() throws IOException {
    byte[] file = encode("gif", 3, 2, (x, _) -> x);
    file[new String(file, ISO_8859_1).indexOf(",\0\0\0\0") + 7] = 3;
    assertThatThrownBy(() -> Images.readGray(file)).hasMessageContaining("2 of its 3 rows");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "padding,         32, 0, 0xFF0000, 0xFF00, 0xFF, 0xFF000000, 0x00333333, 0.2",
    "alpha,           32, 3, 0xFF0000, 0xFF00, 0xFF, 0xFF000000, 0x33000000, 0.8",
    "alpha of 4 bits, 16, 3, 0xF00,    0xF0,   0xF,  0xF000,     0x3000,     0.8",
    "5-6-5,           16, 3, 0xF800,   0x7E0,  0x1F, 0,          0x7E0,      0.587"
  })
  void aBmpHasAlphaOnlyInBitFields(
      String kind,
      short depth,
      int compression,
      int red,
      int green,
      int blue,
      long alpha,
      int pixel,
      float gray) {
    ByteBuffer file = ByteBuffer.allocate(126).order(ByteOrder.LITTLE_ENDIAN);
    file.put("BM".getBytes(US_ASCII)).putInt(126).putInt(0).putInt(122);
    file.putInt(108).putInt(1).putInt(1).putShort((short) 1).putShort(depth).putInt(compression);
    file.position(54).putInt(red).putInt(green).putInt(blue).putInt((int) alpha).putInt(122, pixel);
    assertThat(Images.readGray(file.array()).toFloatArray())
        .as(kind)
        .containsExactly(new float[] {gray}, within(1e-6f));
  }

  @Test
  void aTiffDepthThatIsNotReadIsNamed() throws IOException {
    byte[] file = encode("tiff", new BufferedImage(2, 2, BufferedImage.TYPE_BYTE_GRAY));
    // The entry of tag 258, with one short.
    int entry = new String(file, ISO_8859_1).indexOf("\1\2\0\3\0\0\0\1");
    file[entry + 9] = 29;
    assertThatThrownBy(() -> Images.readGray(file)).hasMessageContaining("29 bits a sample");
  }
}
