package dev.cortado.io;

import static dev.cortado.io.Fixtures.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadNumpyFilesTest {
  private static final byte[] NPY = Fixtures.resource("float32.npy");

  private static byte[] npy(String type, String shape, byte[] values) {
    return Forged.npy(
        "{'descr': %s, 'fortran_order': False, 'shape': %s, }".formatted(type, shape), values);
  }

  /** Returns the zip file's last directory entry, to be changed in place. */
  private static ByteBuffer lastEntry(byte[] zip) {
    int start = new String(zip, ISO_8859_1).lastIndexOf("PK\1\2");
    return ByteBuffer.wrap(zip, start, zip.length - start).slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          '<f4'; (3,); truncated: the array has 8 bytes
          '<f4'; (1,); 4 bytes after its last array
          '<f4'; (1000000000000,); expected 4000000000000 for shape
          '<f4'; (4294967296, 4294967296); too large
          '<f4'; (-2,); whole numbers from 0 up
          '<f4'; (2,,); whole numbers from 0 up
          '<f4'; (99999999999999999999,); whole numbers from 0 up
          '<f4'; print(1); expected a descr, a fortran_order and a shape
          '|O'; (1,); object array, which is stored as a pickle
          [('shape', '<f8')]; (1,); structured array
          '<c8'; (1,); complex numbers ('c8')
          '<U2'; (1,); text ('U2')
          '<M8[s]'; (1,); dates
          '<f16'; (1,); unknown type ('f16')
          '<'; (1,); unknown type
          """)
  void aBadHeaderIsRefusedByName(String type, String shape, String cause) {
    assertRefused(npy(type, shape, new byte[8]), cause);
  }

  @Test
  void theLimitsOfAHeaderAreStated() {
    assertRefused(
        npy("'<f4'", "(" + "1,".repeat(65) + ")", new byte[4]), "65; expected 64 at most");
    assertRefused(Forged.bytes("\u0093NUMPY\2\0", -1), "4294967295; expected 65535 at most");
    assertRefused(Forged.bytes("\u0093NUMPY\4\0", 0), "version 4");
  }

  @Test
  void anUnsignedValueBeyondInt64IsNotWrapped() {
    assertRefused(npy("'<u8'", "(2,)", Forged.bytes(1L, -1L)), "uint64 value 18446744073709551615");
  }

  @Test
  void picklesAndOtherStrangersAreNamed() {
    assertRefused(Fixtures.resource("objects.npz"), "array 'ragged' is an object array");
    assertRefused(Forged.bytes("\u0080\4}."), "Python pickle");
    assertRefused(Forged.bytes("\u0089HDF\r\n"), "HDF5");
    assertRefused(Forged.bytes("GGUF", 3), "GGUF");
    assertRefused(Forged.bytes("<!DOCTYPE html>"), "web page");
    assertRefused(Forged.bytes("storages", new byte[249], "ustar"), "tar archive");
    assertRefused(Forged.bytes("version https://git-lfs.github.com/spec/v1"), "git lfs pull");
    assertRefused(Forged.zip(Map.of("notes.txt", new byte[20])), "'notes.txt' is not in the .npy");
    assertRefused(Forged.zip(Map.of("a", NPY, "a.npy", NPY)), "two arrays are named 'a'");
  }

  @ParameterizedTest
  @CsvSource({
    "8, 1, is encrypted",
    "10, 12, compression method 12",
    "16, 0, does not match its checksum",
    "20, 10, cannot be inflated",
    "20, 200, overlaps",
    "24, 2000000000, cannot have 2000000000 bytes",
    "24, 228, has 4 bytes after its array",
    "42, 1, does not match the members"
  })
  void aFalseDirectoryIsRefused(int field, int value, String cause) {
    byte[] zip = Forged.zip(Map.of("a.npy", NPY));
    lastEntry(zip).putInt(field, value);
    assertRefused(zip, cause);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 900_000, Long.MAX_VALUE, -1})
  void aFalseNumberOfMembersIsReportedAsDamage(long count) {
    byte[] zip = Fixtures.resource("zip64.npz");
    int zip64End = new String(zip, ISO_8859_1).lastIndexOf("PK\6\6");
    ByteBuffer.wrap(zip).order(ByteOrder.LITTLE_ENDIAN).putLong(zip64End + 32, count);
    assertRefused(zip, "does not match the members");
  }

  @Test
  void membersThatShareBytesAreRefused() {
    byte[] zip = Forged.zip(Map.of("a.npy", NPY, "b.npy", NPY));
    ByteBuffer bytes = ByteBuffer.wrap(zip).order(ByteOrder.LITTLE_ENDIAN);
    int storedSize = new String(zip, ISO_8859_1).indexOf("PK\1\2") + 20;
    // The first member reaches into the second, yet their sizes together fit the file.
    bytes.putInt(storedSize, bytes.getInt(storedSize) + 30);
    assertRefused(zip, "overlaps");
  }

  @Test
  void oneMembersHeaderCannotStandInForAnothers() {
    byte[] zip = Forged.zip(new TreeMap<>(Map.of("a.npy", NPY, "b.npy", NPY)));
    // Both local headers are then a's, and b's directory entry points at a's bytes.
    zip[new String(zip, ISO_8859_1).indexOf("b.npy")] = 'a';
    lastEntry(zip).putInt(42, 0);
    assertRefused(zip, "'b.npy'", "overlaps");
  }

  @Test
  void aMemberThatWasAppendedTwiceIsNamed() {
    byte[] zip = Forged.zip(Map.of("a.npy", NPY, "b.npy", npy("'|u1'", "(1,)", new byte[1])));
    String twice = new String(zip, ISO_8859_1).replace("b.npy", "a.npy");
    assertRefused(twice.getBytes(ISO_8859_1), "are named 'a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "b", "c"})
  void aMemberThatWasRemovedFromTheDirectoryIsSkipped(String removed) {
    byte[] noise = new byte[2000];
    new Random(1).nextBytes(noise);
    byte[] member = npy("'|u1'", "(2000,)", noise);
    byte[] whole = Forged.zip(new TreeMap<>(Map.of("a", member, "b", member, "c", member)));
    String text = new String(whole, ISO_8859_1);
    int entryBytes = ZipFile.CENHDR + 1;
    int entry = text.indexOf("PK\1\2") + "abc".indexOf(removed) * entryBytes;
    byte[] zip =
        (text.substring(0, entry) + text.substring(entry + entryBytes)).getBytes(ISO_8859_1);
    ByteBuffer.wrap(zip)
        .order(ByteOrder.LITTLE_ENDIAN)
        .position(zip.length - ZipFile.ENDHDR + ZipFile.ENDSUB)
        .putChar((char) 2)
        .putChar((char) 2)
        .putInt(2 * entryBytes);
    assertThat(ArrayFiles.read(zip)).hasSize(2).doesNotContainKey(removed);
  }

  @Test
  void noDamagedByteOfOurZipFileGoesUnnoticed(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("a.npz");
    ArrayFiles.write(file, Map.of("a", NDArray.arange(3), "b", NDArray.ones(2)));
    assertEachDamagedByteIsHarmlessOrRefused(
        Files.readAllBytes(file), IntStream.range(0, 8).map(bit -> 1 << bit));
  }

  @ParameterizedTest
  @ValueSource(strings = {"zip64.npz", "piped.npz"})
  void noDamagedByteOfNumpysZipFileGoesUnnoticed(String name) {
    assertEachDamagedByteIsHarmlessOrRefused(Fixtures.resource(name), IntStream.of(1, 0x80, 0xFF));
  }

  private static void assertEachDamagedByteIsHarmlessOrRefused(byte[] zip, IntStream flips) {
    List<String> expected = contents(zip);
    for (int flip : flips.toArray()) {
      for (int position = 0; position < zip.length; position++) {
        byte[] damaged = zip.clone();
        damaged[position] ^= (byte) flip;
        try {
          assertThat(contents(damaged)).as("byte %d ^ %d", position, flip).isEqualTo(expected);
        } catch (CortadoException e) {
          assertThat(e.getMessage()).startsWith("cannot read arrays").doesNotContain("null");
        }
      }
    }
  }

  private static List<String> contents(byte[] file) {
    try (Scope _ = Scope.open()) {
      List<String> contents = new ArrayList<>();
      ArrayFiles.read(file)
          .forEach(
              (name, array) ->
                  contents.add(
                      name
                          + array.dtype()
                          + array.shape()
                          + Arrays.toString(array.toDoubleArray())));
      return contents;
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {95, 97})
  void aMemberMustInflateToTheSizeThatItClaims(int bytes) {
    byte[] member = npy("'<f4'", "(24,)", new byte[bytes]);
    byte[] zip = Forged.zip(Map.of("a.npy", member));
    lastEntry(zip).putInt(24, member.length - bytes + 96);
    assertRefused(zip, "bytes that it claims");
  }

  @Test
  void zerosThatShrinkAThousandfoldAreNoBomb() {
    byte[] zip = Forged.zip(Map.of("a.npy", npy("'|u1'", "(10000000,)", new byte[10_000_000])));
    assertThat(zip.length).isLessThan(10_000);
    assertThat(ArrayFiles.read(zip).get("a").size()).isEqualTo(10_000_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"float32.npy", "zip64.npz", "piped.npz"})
  void everyTruncationIsRefused(String name) {
    byte[] file = Fixtures.resource(name);
    Fixtures.assertRefusesPrefixes(file, file.length - 1, ArrayFiles::read);
  }

  @ParameterizedTest
  @ValueSource(strings = {".npy", ".npz", ".params"})
  void whatAFormatCannotHoldIsRefused(String extension, @TempDir Path folder) {
    Path file = folder.resolve("a" + extension);
    assertThatThrownBy(
            () -> ArrayFiles.write(file, Map.of("w", NDArray.ones(1).to(DType.BFLOAT16))))
        .hasMessageContainingAll("'w' is bfloat16", extension + " file cannot hold");
    assertThatThrownBy(() -> ArrayFiles.write(file, Map.of("w", NDArray.ones(1)), Map.of("k", "v")))
        .hasMessageContaining("holds no metadata");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void whatNumpyCouldNotReadBackIsNotWritten(@TempDir Path folder) {
    NDArray one = NDArray.ones(1);
    assertThatThrownBy(() -> ArrayFiles.write(folder.resolve("a.npy"), Map.of("a", one, "b", one)))
        .hasMessageContaining("holds one array, but there are 2");
    Map.of("a\0b", "zero character", "\ud83d", "surrogate", "a".repeat(65_532), "65531 at most")
        .forEach(
            (name, cause) ->
                assertThatThrownBy(
                        () -> ArrayFiles.write(folder.resolve("a.npz"), Map.of(name, one)))
                    .hasMessageContaining(cause));
    assertThat(folder).isEmptyDirectory();
  }
}
