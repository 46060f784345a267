package dev.cortado.ops;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.ops.internal.spatial.AntialiasedResize;
import dev.cortado.ops.internal.spatial.AntialiasedResize.Range;
import dev.cortado.ops.internal.spatial.Resize;
import dev.cortado.ops.internal.spatial.ResizeFilter;
import dev.cortado.ops.internal.spatial.UpsampleOperators;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;

class AntialiasedResizeTest {
  private static NDArray noise(long height, long width) {
    NDArray i = NDArray.arange(height * width);
    NDArray values = i.mul(i).mul(7919).remainder(65521).remainder(256);
    return values.to(DType.UINT8).reshape(1, 1, height, width);
  }

  @Test
  void givesPillowsBytesAndFloats() throws IOException {
    List<String> lines;
    try (InputStream in = getClass().getResourceAsStream("pillow-resize.txt")) {
      lines = new String(in.readAllBytes(), UTF_8).lines().skip(1).toList();
    }
    assertThat(lines).hasSizeGreaterThan(80);
    for (String line : lines) {
      String[] words = line.split(" ", -1);
      long[] n = Arrays.stream(words, 1, 6).mapToLong(Long::parseLong).toArray();
      BiFunction<NDArray, Upsampling.Target, NDArray> resize =
          words[0].equals("cubic") ? Upsampling::antialiasedCubic : Upsampling::antialiasedLinear;
      try (var _ = Scope.open()) {
        NDArray image = noise(n[0], n[1]);
        CRC32 checksum = new CRC32();
        checksum.update(resize.apply(image, Upsampling.size(n[2], n[3])).toByteBuffer());
        assertThat(checksum.getValue()).as(line).isEqualTo(n[4]);
        NDArray floats = resize.apply(image.to(DType.FLOAT32), Upsampling.size(n[2], n[3]));
        assertThat(floats.to(DType.FLOAT64).mul(noise(n[2], n[3])).mean().item() / 255)
            .as(line)
            .isCloseTo(Double.parseDouble(words[6]), within(1e-4));
      }
    }
  }

  @Test
  void aCropEqualsThatPartOfTheWholeResult() {
    Random random = new Random(1);
    for (int trial = 0; trial < 50; trial++) {
      NDArray image = noise(1 + random.nextInt(40), 1 + random.nextInt(12));
      int height = 1 + random.nextInt(40);
      int width = 1 + random.nextInt(12);
      Range rows = range(random, height);
      Range columns = range(random, width);
      var cropped =
          new AntialiasedResize(
              Resize.to(height, width), ResizeFilter.CUBIC, List.of(rows, columns));
      NDArray whole = Upsampling.antialiasedCubic(image, Upsampling.size(height, width));
      NDArray part =
          whole.slice(2, rows.start(), rows.end()).slice(3, columns.start(), columns.end());
      assertThat(UpsampleOperators.ANTIALIASED.apply(cropped, image).toByteBuffer())
          .isEqualTo(part.toByteBuffer());
    }
  }

  private static Range range(Random random, int size) {
    int start = random.nextInt(size);
    return new Range(start, random.nextInt(start, size) + 1);
  }

  @Test
  void anInfinityReachesOnlyItsNeighbors() {
    float infinity = Float.POSITIVE_INFINITY;
    NDArray x = NDArray.of(new float[] {1, 1, 1, 1, 1, 1, 1, infinity}, 1, 1, 8);

    assertThat(Upsampling.antialiasedLinear(x, Upsampling.size(4)).toFloatArray())
        .containsExactly(new float[] {1, 1, 1, infinity}, within(1e-6f));
  }

  @Test
  void temporariesStaySmallBesideTheInput() {
    try (var _ = Scope.open()) {
      NDArray image = NDArray.ones(1, 1, 2000, 2000);
      Memory memory = Memory.of(Device.cpu());
      memory.resetPeakBytes();
      long before = memory.liveBytes();
      NDArray small = Upsampling.antialiasedCubic(image, Upsampling.size(20));
      assertThat(memory.peakBytes() - before).isLessThan(image.size() * Float.BYTES);
      assertThat(small.sub(1).abs().max().item()).isLessThan(1e-5);
    }
  }

  @Test
  void otherIntegersAreRefused() {
    NDArray x = NDArray.of(new int[] {1, 2}, 1, 1, 2);

    assertThatThrownBy(() -> Upsampling.antialiasedCubic(x, Upsampling.size(4)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("upsample_antialiased", "int32", "a float type or uint8");
  }
}
