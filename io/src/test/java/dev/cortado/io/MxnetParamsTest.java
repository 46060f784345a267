package dev.cortado.io;

import static dev.cortado.io.Fixtures.assertRefused;
import static dev.cortado.io.Forged.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MxnetParamsTest {
  private static final int V1 = 0xF993FAC8;
  private static final int V2 = 0xF993FAC9;
  private static final int V3 = 0xF993FACA;

  /** Two float32 values that were saved from the second GPU. */
  private static final byte[] VALUES = bytes(2, 1, 0, 1.5f, -2f);

  private static final byte[] ARRAY = bytes(V2, 0, 2, 2L, 1L, VALUES);

  private static byte[] params(long count, Object... rest) {
    return bytes(0x112L, 0L, count, bytes(rest));
  }

  @Test
  void allFourVersionsRead() {
    for (byte[] shape :
        List.of(
            bytes(2, 2, 1),
            bytes(V1, 2, 2L, 1L),
            bytes(V2, 0, 2, 2L, 1L),
            bytes(V3, 0, 2, 2L, 1L))) {
      NDArray array = ArrayFiles.read(params(1, shape, VALUES, 1L, 5L, "arg:w")).get("arg:w");
      assertThat(array.shape()).isEqualTo(Shape.of(2, 1));
      assertThat(array.toFloatArray()).containsExactly(1.5f, -2f);
    }
  }

  @Test
  void arraysWithoutNamesAreNumberedAndThoseWithoutShapesAreEmpty() {
    Map<String, NDArray> arrays = ArrayFiles.read(params(3, V2, 0, 0, V3, 0, -1, ARRAY, 0L));
    assertThat(arrays.keySet()).containsExactly("arr_0", "arr_1", "arr_2");
    assertThat(arrays.values()).extracting(NDArray::size).containsExactly(0L, 0L, 2L);
  }

  /** MXNet 1.9 wrote this file. */
  @Test
  void writesTheSameBytesAsMxnet(@TempDir Path folder) {
    Path file = folder.resolve("dtypes.params");
    ArrayFiles.write(file, ArrayFiles.read(Fixtures.resource("dtypes.params")));
    assertThat(file).hasBinaryContent(Fixtures.resource("dtypes.params"));
  }

  /** MXNet 1.9.1's nd.load reads these bytes, as the shapes (1) and (2, 0). */
  @Test
  void scalarsAndEmptyArraysAreWrittenInVersion2(@TempDir Path folder) {
    Map<String, NDArray> arrays = new TreeMap<>();
    arrays.put("a", NDArray.scalar(7L));
    arrays.put("b", NDArray.zeros(2, 0));
    Path file = folder.resolve("odd.params");
    ArrayFiles.write(file, arrays);
    byte[] scalar = bytes(V2, 0, 1, 1L, 1, 0x306421, 6, 7L);
    byte[] empty = bytes(V2, 0, 2, 2L, 0L, 1, 0, 0);
    assertThat(file).hasBinaryContent(params(2, scalar, empty, 2L, 1L, "a", 1L, "b"));
    assertThat(ArrayFiles.read(file).values())
        .extracting(NDArray::shape)
        .containsExactly(Shape.of(), Shape.of(2, 0));
  }

  /** MXNet 1.9 wrote this file in its NumPy mode. */
  @Test
  void scalarsOfVersion3Read() {
    assertThat(ArrayFiles.read(Fixtures.resource("np-shape.params")).values())
        .extracting(NDArray::shape)
        .contains(Shape.of());
  }

  @Test
  void whatIsInconsistentIsRefusedByName() {
    assertRefused(params(-1), "18446744073709551615; expected 1000000 at most");
    assertRefused(params(1, V2, 1), "array 1 of 1 is sparse (row_sparse)");
    assertRefused(params(2, ARRAY, V3, 2), "array 2 of 2 is sparse (csr)");
    assertRefused(params(1, V2, 9), "storage type 9");
    assertRefused(params(1, 65), "65; expected 64 at most");
    assertRefused(params(1, V1, 1, -3L, VALUES), "negative size");
    assertRefused(params(1, V1, 1, 1L << 40, VALUES), "needs 4398046511104 bytes, but 8 are left");
    assertRefused(params(1, V1, 1, 1L, 1, 0, -1), "type code -1");
    assertRefused(params(1, ARRAY, 2L), "it has 2 names");
    assertRefused(params(1, ARRAY, 1L, 1L << 32), "expected 65535 at most");
    assertRefused(params(1, ARRAY, 1L, 1L, "\u00ff"), "not valid UTF-8");
    assertRefused(params(2, ARRAY, ARRAY, 2L, 1L, "w", 1L, "w"), "two arrays are named 'w'");
    assertRefused(params(1, ARRAY, 0L, 0), "4 bytes after its names");
    byte[] file = Fixtures.resource("dtypes.params");
    Fixtures.assertRefusesPrefixes(file, file.length - 1, ArrayFiles::read);
  }
}
