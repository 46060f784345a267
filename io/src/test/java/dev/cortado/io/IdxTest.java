package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdxTest {
  private static List<byte[]> plainAndGzipped(String hex) throws IOException {
    byte[] plain = HexFormat.of().parseHex(hex.replace(" ", ""));
    ByteArrayOutputStream gzipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(gzipped)) {
      out.write(plain);
    }
    return List.of(plain, gzipped.toByteArray());
  }

  @ParameterizedTest
  @CsvSource({
    "08, 7b fe, uint8, 123, 254",
    "09, 01 fe, int8, 1, -2",
    "0b, 0100 fffe, int32, 256, -2",
    "0c, 00010000 fffffffe, int32, 65536, -2",
    "0d, 3fc00000 c0000000, float32, 1.5, -2",
    "0e, 3ff8000000000000 c000000000000000, float64, 1.5, -2"
  })
  void readsEveryType(String code, String values, String type, double first, double second)
      throws IOException {
    for (byte[] file : plainAndGzipped("0000" + code + "01 00000002" + values)) {
      NDArray array = ArrayFiles.read(file).get("arr_0");
      assertThat(array.dtype()).hasToString(type);
      assertThat(array.toDoubleArray()).containsExactly(first, second);
      Fixtures.assertRefusesPrefixes(file, file.length - 1, ArrayFiles::read);
      Fixtures.assertSurvivesDamage(file, 100, ArrayFiles::read);
    }
  }

  @Test
  void readsImagesRowByRow() throws IOException {
    for (byte[] file : plainAndGzipped("00000803 00000001 00000002 00000003 010203040506")) {
      NDArray images = ArrayFiles.read(file).get("arr_0");
      assertThat(images.shape()).isEqualTo(Shape.of(1, 2, 3));
      assertThat(images.dtype()).isEqualTo(DType.UINT8);
      assertThat(images.get(0).get(1).toLongArray()).containsExactly(4, 5, 6);
    }
  }

  @Test
  void refusesARunOfEmptyGzipMembers() throws IOException {
    byte[] member = plainAndGzipped("").getLast();
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    for (int i = 0; i < 50_000; i++) {
      file.write(member);
    }
    assertThatThrownBy(() -> ArrayFiles.read(file.toByteArray()))
        .isInstanceOf(CortadoException.class);
  }

  @Test
  void checksTheSizesBeforeAllocating() throws IOException {
    for (byte[] file : plainAndGzipped("00000802 7fffffff 00ffffff 01")) {
      assertThatThrownBy(() -> ArrayFiles.read(file)).hasMessageContaining("truncated");
    }
    for (byte[] file : plainAndGzipped("00000801 00000001 0102")) {
      assertThatThrownBy(() -> ArrayFiles.read(file)).hasMessageContaining("after the values");
    }
    byte[] text = plainAndGzipped("612c620a").getLast();
    assertThatThrownBy(() -> ArrayFiles.read(text)).hasMessageContaining("no IDX file");
  }
}
