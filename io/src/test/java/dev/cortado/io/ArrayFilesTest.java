package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.internal.file.ArrayChunks;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArrayFilesTest {
  private static final byte[] FROM_PYTHON = Fixtures.resource("all-types.safetensors");

  @TempDir Path folder;

  private Map<String, NDArray> roundTrip(Map<String, NDArray> arrays) {
    return roundTrip(arrays, ".safetensors");
  }

  private Map<String, NDArray> roundTrip(Map<String, NDArray> arrays, String extension) {
    Path file = folder.resolve("arrays" + extension);
    ArrayFiles.write(file, arrays);
    return ArrayFiles.read(file);
  }

  private Path file() {
    return folder.resolve("arrays.safetensors");
  }

  @Test
  void readsWhatPythonWrote() {
    Map<String, NDArray> arrays = ArrayFiles.read(FROM_PYTHON);
    for (DType type : DType.all()) {
      NDArray array = arrays.get(type.name());
      assertThat(array.dtype()).isSameAs(type);
      if (type.isFloat()) {
        assertThat(array.shape()).isEqualTo(Shape.of(2, 3));
        assertThat(array.toDoubleArray())
            .containsExactly(1.5, -2, 0.25, Double.POSITIVE_INFINITY, 0, 96);
      }
    }
    assertThat(arrays.get("int8").toLongArray()).containsExactly(-128, 1, 127);
    assertThat(arrays.get("uint8").toLongArray()).containsExactly(0, 1, 255);
    assertThat(arrays.get("int32").toIntArray())
        .containsExactly(Integer.MIN_VALUE, 1, Integer.MAX_VALUE);
    assertThat(arrays.get("int64").toLongArray())
        .containsExactly(Long.MIN_VALUE, 1, Long.MAX_VALUE);
    assertThat(arrays.get("bool").toLongArray()).containsExactly(1, 0, 1);
    assertThat(arrays.get("scalar").shape()).isEqualTo(Shape.of());
    assertThat(arrays.get("scalar").item()).isEqualTo(7);
    assertThat(arrays.get("empty").shape()).isEqualTo(Shape.of(2, 0));
    assertThat(ArrayFiles.metadata(FROM_PYTHON)).isEqualTo(Map.of("alphabet", "aä\"\\\n字😀"));
  }

  @Test
  void writesTheSameBytesAsPython() {
    ArrayFiles.write(file(), ArrayFiles.read(FROM_PYTHON), ArrayFiles.metadata(FROM_PYTHON));
    assertThat(file()).hasBinaryContent(FROM_PYTHON);
  }

  @Property(tries = 200, seed = "1", edgeCases = EdgeCasesMode.NONE)
  void everyBitSurvives(
      @ForAll @IntRange(max = 8) int typeIndex,
      @ForAll @IntRange(max = 3) int formatIndex,
      @ForAll @Size(max = 4) List<@LongRange(max = 5) Long> sizes,
      @ForAll String text,
      @ForAll long seed)
      throws IOException {
    DType type = DType.all().get(typeIndex);
    Shape shape = Shape.of(sizes.stream().mapToLong(Long::longValue).toArray());
    byte[] bytes = new byte[(int) shape.size() * type.bytes()];
    SplittableRandom random = new SplittableRandom(seed);
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) random.nextInt(type == DType.BOOL ? 2 : 256);
    }
    NDArray array = NDArray.of(ByteBuffer.wrap(bytes), shape, type);
    List<String> extensions = List.of(".safetensors", ".npy", ".npz", ".params");
    String extension = extensions.get(type == DType.BFLOAT16 ? 0 : formatIndex);
    String name = extension.equals(".npz") ? text.replace('\0', '0') : text;
    Map<String, String> metadata = extension.equals(".safetensors") ? Map.of(text, text) : Map.of();
    Path path = Files.createTempFile("cortado", extension);
    try {
      ArrayFiles.write(path, Map.of(name, array), metadata);
      NDArray read = ArrayFiles.read(path).get(extension.equals(".npy") ? "arr_0" : name);
      assertThat(read.shape()).isEqualTo(shape);
      assertThat(read.dtype()).isSameAs(type);
      ByteBuffer readBytes = ByteBuffer.allocate(bytes.length);
      read.copyTo(readBytes);
      assertThat(readBytes.array()).isEqualTo(bytes);
      assertThat(ArrayFiles.metadata(path)).isEqualTo(metadata);
    } finally {
      Files.delete(path);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".safetensors", ".npz", ".params"})
  void keepsTheOrderOfNames(String extension) {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    arrays.put("z", NDArray.of(new byte[] {1, 2, 3}));
    arrays.put("a", NDArray.of(new double[] {4}));
    arrays.put("m", NDArray.of(new float[] {5}));
    Map<String, NDArray> read = roundTrip(arrays, extension);
    assertThat(read.keySet()).containsExactly("z", "a", "m");
    assertThat(read.get("z").toIntArray()).containsExactly(1, 2, 3);
    assertThat(read.get("a").item()).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(strings = {".safetensors", ".npz", ".params"})
  void aFileMayHoldNothing(String extension) {
    assertThat(roundTrip(Map.of(), extension)).isEmpty();
    assertThat(ArrayFiles.metadata(folder.resolve("arrays" + extension))).isEmpty();
  }

  @Test
  void viewsLargerThanTheBufferAreWrittenInRowMajorOrder() {
    int rows = 300_001;
    long[] read =
        roundTrip(Map.of("t", NDArray.arange(2L * rows).reshape(rows, 2).transpose()))
            .get("t")
            .toLongArray();
    long[] expected = new long[2 * rows];
    for (int i = 0; i < expected.length; i++) {
      expected[i] = 2L * (i % rows) + i / rows;
    }
    assertThat(read).isEqualTo(expected);
  }

  @Test
  @Tag("slow")
  void anArrayOfOverTwoGibibytesSurvives() {
    assertLargeArraySurvives(2050, ".safetensors");
  }

  /** Only beyond 4 GiB does a zip file need 64-bit sizes. */
  @ParameterizedTest
  @CsvSource({"2050, .npy", "2050, .params", "4100, .npz"})
  @EnabledIfSystemProperty(named = "cortado.largeFiles", matches = "true")
  void largeArraysSurviveInTheOtherFormats(int rows, String extension) {
    assertLargeArraySurvives(rows, extension);
  }

  private void assertLargeArraySurvives(int rows, String extension) {
    int columns = (1 << 17) + 1;
    Memory memory = Memory.of(Device.cpu());
    try (Scope _ = Scope.open()) {
      NDArray column = NDArray.arange(rows).reshape(rows, 1);
      NDArray large = column.broadcastTo(Shape.of(rows, columns));
      // The pool rounds a block up by a quarter at most, which leaves no room for a second copy.
      memory.setLimit(memory.liveBytes() + ArrayChunks.bytes(large) * 3 / 2);
      NDArray read = roundTrip(Map.of("arr_0", large), extension).get("arr_0");
      assertThat(read.shape()).isEqualTo(Shape.of(rows, columns));
      assertThat(read.size() * Long.BYTES).isGreaterThan(1L << 31);
      assertThat(read.min(1).toLongArray()).isEqualTo(column.toLongArray());
      assertThat(read.max(1).toLongArray()).isEqualTo(column.toLongArray());
    } finally {
      memory.setLimit(Long.MAX_VALUE);
    }
    memory.trim();
  }

  @Test
  void readsByContentFromAnyPathOrStream() throws IOException {
    Path renamed = Files.write(folder.resolve("weights.bin"), FROM_PYTHON);
    assertThat(ArrayFiles.read(renamed)).hasSize(11);
    try (FileSystem zip =
        FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", "true"))) {
      Path inside = Files.write(zip.getPath("weights"), FROM_PYTHON);
      assertThat(ArrayFiles.read(inside)).hasSize(11);
    }
    try (InputStream stream = Files.newInputStream(renamed)) {
      assertThat(ArrayFiles.metadata(stream)).containsKey("alphabet");
      assertThat(stream.read()).isEqualTo(-1);
    }
  }

  @Test
  void readsAStreamTooLongToHoldOnTheHeap() throws IOException {
    NDArray array = NDArray.arange(3_000_000);
    ArrayFiles.write(file(), Map.of("a", array));
    try (InputStream stream = Files.newInputStream(file())) {
      assertThat(ArrayFiles.read(stream).get("a").toLongArray()).isEqualTo(array.toLongArray());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".safetensors", ".npz"})
  void worksOnAnInterruptedThreadAndWithLeaves(String extension) {
    NDArray weight = NDArray.ones(3).requireGrad();
    Thread.currentThread().interrupt();
    try {
      NDArray read = roundTrip(Map.of("w", weight), extension).get("w");
      assertThat(read.toFloatArray()).containsExactly(1, 1, 1);
      assertThat(read.requiresGrad()).isFalse();
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void releasingWhatWasReadFreesIt() {
    ArrayFiles.write(file(), Map.of("a", NDArray.arange(1_000_000)));
    Memory memory = Memory.of(Device.cpu());
    long before = memory.liveBytes();
    ArrayFiles.read(file()).get("a").release();
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }
}
