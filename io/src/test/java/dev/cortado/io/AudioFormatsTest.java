package dev.cortado.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.Scope;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import javax.sound.sampled.AudioFileFormat;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every format but WAV. write_audio.py wrote the files, with ffmpeg and libsndfile. */
class AudioFormatsTest {
  private static final int FLAC_MD5_AT = 26;
  private static final String ID3V2 = "ID3\4\0\0\0\0\1\2" + "\377".repeat(130);
  private static final String ID3V1 = "TAG" + "x".repeat(125);

  private static byte[] file(String name) {
    return Fixtures.resource("audio/" + name);
  }

  private static float[] samples(byte[] file) {
    try (var _ = Scope.open()) {
      return Audio.read(file).samples().toFloatArray();
    }
  }

  private static void assertRefused(byte[] file, String... causes) {
    assertThatThrownBy(() -> Audio.read(file))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll(causes);
  }

  @Test
  void theConformanceFilesOfFlacDecodeToTheirMd5() throws IOException, NoSuchAlgorithmException {
    List<Path> paths;
    try (Stream<Path> all = Files.list(Fixtures.sharedData("formats/flac"))) {
      paths = all.filter(path -> path.toString().endsWith(".flac")).toList();
    }
    assertThat(paths).isNotEmpty();
    for (Path path : paths) {
      byte[] file = Files.readAllBytes(path);
      int depth = (ByteBuffer.wrap(file).getChar(20) >> 4 & 31) + 1;
      int width = Math.ceilDiv(depth, 8);
      float[] samples = samples(file);
      ByteBuffer bytes =
          ByteBuffer.allocate(samples.length * width + 4).order(ByteOrder.LITTLE_ENDIAN);
      for (int i = 0; i < samples.length; i++) {
        bytes.putInt(i * width, (int) (samples[i] * (1 << (depth - 1))));
      }
      MessageDigest md5 = MessageDigest.getInstance("MD5");
      md5.update(bytes.array(), 0, samples.length * width);
      assertThat(md5.digest())
          .as("%s", path)
          .isEqualTo(Arrays.copyOfRange(file, FLAC_MD5_AT, FLAC_MD5_AT + 16));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "stereo.flac",
        "piped.flac",
        "32-bit.flac",
        "sowt.aiff",
        "piped.aiff",
        "float.aiff"
      })
  void aLosslessFileGivesItsSource(String name) {
    assertThat(Audio.read(file(name))).hasToString("Audio(400, 2) at 8000 Hz");
    assertThat(samples(file(name))).isEqualTo(samples(file("source.wav")));
  }

  @ParameterizedTest
  @CsvSource({"aif, 8", "aif, 16", "aif, 24", "au, 8", "au, 16", "au, 32"})
  void readsWhatTheJdkWrites(String extension, int bits) throws IOException {
    int width = bits / 8;
    byte[] data = new byte[4 * width];
    data[0] = 64;
    data[width] = -128;
    data[3 * width] = -32;
    var sound =
        new AudioInputStream(
            new ByteArrayInputStream(data), new AudioFormat(11_025, bits, 2, true, true), 2);
    var out = new ByteArrayOutputStream();
    AudioSystem.write(
        sound, extension.equals("au") ? AudioFileFormat.Type.AU : AudioFileFormat.Type.AIFF, out);
    byte[] file = out.toByteArray();
    assertThat(Audio.read(file)).hasToString("Audio(2, 2) at 11025 Hz");
    assertThat(samples(file)).containsExactly(0.5f, -1, 0, -0.25f);
    Fixtures.assertRefusesPrefixes(file, file.length - 1, Audio::read);
    assertRefused(Forged.bytes(file, "\1\2\3\4\5\6\7\10"), "sound follows");
  }

  /** Both providers round to 16 bits. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "vbr-24000.mp3",
        "picture-44100.mp3",
        "bare-8000.mp3",
        "mono-8000.ogg",
        "stereo-44100.ogg"
      })
  void aLossyFileMatchesLibsndfile(String name) {
    assertThat(Audio.read(file(name))).hasToString(Audio.read(file(name + ".wav")).toString());
    assertThat(samples(file(name))).containsExactly(samples(file(name + ".wav")), within(1e-4f));
  }

  @ParameterizedTest
  @ValueSource(strings = {"stereo.flac", "piped.flac", "bare-8000.mp3", "mono-8000.ogg"})
  void tagsAreNotSound(String name) {
    float[] plain = samples(file(name));
    byte[] apeItem = Forged.bytes(1, 0, "Key\0v");
    byte[] apeFooter = Forged.bytes("APETAGEX", 2000, apeItem.length + 32, 1, 0, 0, 0);
    byte[] apeHeader = Forged.bytes("APETAGEX", 2000, apeItem.length + 32, 1, 1 << 29, 0, 0);
    for (byte[] tagged :
        List.of(
            Forged.bytes(ID3V2, ID3V2, "\0\0", file(name), ID3V1),
            Forged.bytes(file(name), ID3V2),
            Forged.bytes(file(name), apeHeader, apeItem, apeFooter, ID3V1),
            Forged.bytes(file(name), apeItem, apeFooter),
            Forged.bytes(file(name), "LYRICSBEGININD0000210000021LYRICS200", ID3V1))) {
      assertThat(samples(tagged)).isEqualTo(plain);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"vbr-24000.mp3", "picture-44100.mp3", "mono-8000.ogg"})
  void joinedFilesGiveBothSounds(String name) {
    float[] one = samples(file(name));
    float[] both = Arrays.copyOf(one, 2 * one.length);
    System.arraycopy(one, 0, both, one.length, one.length);
    assertThat(samples(Forged.bytes(file(name), file(name)))).isEqualTo(both);
  }

  @Test
  void joinsThatCannotBeReadAreRefused() {
    assertRefused(Forged.bytes(file("stereo.flac"), file("stereo.flac")), "a second FLAC file");
    assertRefused(
        Forged.bytes(file("bare-8000.mp3"), file("vbr-24000.mp3")), "changes from", "24000 Hz");
    assertRefused(Forged.bytes(file("mono-8000.ogg"), file("stereo-44100.ogg")), "changes from");
  }

  @Test
  void anMp3ThatWasCutAtAFrameKeepsItsTiming() {
    byte[] file = file("bare-8000.mp3");
    float[] whole = samples(file);
    float[] rest = samples(Arrays.copyOfRange(file, 144, file.length));
    assertThat(rest)
        .hasSize(whole.length - 576)
        .endsWith(Arrays.copyOfRange(whole, whole.length - 1152, whole.length));
    assertRefused(Arrays.copyOf(file, file.length - 10), "truncated");
    // A download that stopped, in a file that already had its full size.
    assertRefused(Arrays.copyOf(Arrays.copyOf(file, 500), 9000), "no MP3 frame at byte 576");
  }

  @ParameterizedTest
  @ValueSource(strings = {"stereo.flac", "sowt.aiff", "vbr-24000.mp3", "mono-8000.ogg"})
  void aCutFileIsRefused(String name) {
    byte[] file = file(name);
    // The provider takes a while to start, and these steps still meet the end of a frame.
    int step = name.endsWith("mp3") ? 24 : name.endsWith("ogg") ? 101 : 1;
    for (int length = 0; length < file.length; length += step) {
      assertRefused(Arrays.copyOf(file, length), "cannot read audio");
    }
  }

  @Test
  void anOggPageCannotGoMissing() {
    String file = new String(file("mono-8000.ogg"), ISO_8859_1);
    int last = file.lastIndexOf("OggS");
    String head = file.substring(0, file.lastIndexOf("OggS", last - 1));
    assertRefused(Forged.bytes(file.substring(0, last)), "last Ogg page is missing");
    assertRefused(Forged.bytes(head, file.substring(last)), "is missing");
  }

  @Test
  void checksumsAreChecked() {
    byte[] flac = file("stereo.flac");
    flac[FLAC_MD5_AT] ^= 1;
    assertRefused(flac, "MD5");
    byte[] mp3 = file("picture-44100.mp3");
    mp3[mp3.length - 100] ^= 1;
    assertRefused(mp3, "checksum");
  }

  @ParameterizedTest
  @CsvSource({"stereo.flac, 1500", "32-bit.flac, 500", "mono-8000.ogg, 50"})
  void damageNeverChangesTheSamples(String name, int trials) {
    byte[] file = file(name);
    float[] whole = samples(file);
    int refused = 0;
    for (int seed = 0; seed < trials; seed++) {
      try {
        assertThat(samples(new Mutator(seed).binary(file))).as("seed %d", seed).isEqualTo(whole);
      } catch (CortadoException e) {
        assertThat(e.getMessage()).startsWith("cannot read audio").hasLineCount(1);
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(trials / 2);
  }

  @ParameterizedTest
  @CsvSource({
    "other.opus, Ogg Opus",
    "other.m4a, M4A",
    "other.webm, WebM",
    "other.aac, AAC",
    "ima4.aiff, ima4"
  })
  void otherFormatsAreNamed(String name, String format) {
    assertRefused(file(name), format, "not supported", "ffmpeg");
  }

  @ParameterizedTest
  @CsvSource({"bare-8000.mp3, mp3spi", "mono-8000.ogg, vorbisspi"})
  void aMissingProviderIsNamed(String name, String artifact) {
    Thread thread = Thread.currentThread();
    ClassLoader loader = thread.getContextClassLoader();
    thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
    try {
      assertRefused(file(name), "add the dependency com.googlecode.soundlibs:" + artifact);
    } finally {
      thread.setContextClassLoader(loader);
    }
  }
}
