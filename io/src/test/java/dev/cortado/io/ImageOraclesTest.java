package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Reads the files of write_images.py, which also holds what Pillow and tifffile make of them. */
class ImageOraclesTest {
  private static final Map<String, NDArray> ARRAYS =
      ArrayFiles.read(Fixtures.resource("images.npz"));

  /** Returns each image file by its name. */
  static Map<String, byte[]> files() {
    Map<String, byte[]> files = new LinkedHashMap<>();
    ARRAYS.forEach(
        (name, array) -> {
          if (!name.endsWith(".rgb")) {
            ByteBuffer bytes = ByteBuffer.allocate((int) array.size());
            array.copyTo(bytes);
            files.put(name, bytes.array());
          }
        });
    return files;
  }

  @TestFactory
  Stream<DynamicTest> eachFileGivesTheOraclesPixels() {
    return files().entrySet().stream()
        .map(
            file ->
                DynamicTest.dynamicTest(
                    file.getKey(), () -> check(file.getKey(), file.getValue())));
  }

  private static void check(String name, byte[] file) {
    // Pillow rounds each step of a colour conversion to 8 bits, and a step of Lab is three of RGB.
    float steps =
        name.equals("lab.tif") ? 3 : name.matches(".*(jpg|jpeg|packbits|ycbcr).*") ? 1 : 0;
    float tolerance = steps / 255 + 1e-6f;
    try (Scope _ = Scope.open()) {
      NDArray expected = ARRAYS.get(name + ".rgb");
      NDArray rgb = Images.readRgb(file);
      assertThat(rgb.shape()).isEqualTo(expected.shape());
      assertThat(rgb.toFloatArray()).containsExactly(expected.toFloatArray(), within(tolerance));
      NDArray luma = expected.mul(NDArray.of(new float[] {0.299f, 0.587f, 0.114f}, 3, 1, 1)).sum(0);
      assertThat(Images.readGray(file).toFloatArray())
          .containsExactly(luma.toFloatArray(), within(tolerance));
    }
  }

  @Test
  void damageGivesClearErrors() {
    files().values().forEach(file -> Fixtures.assertSurvivesDamage(file, 60, Images::readRgb));
  }
}
