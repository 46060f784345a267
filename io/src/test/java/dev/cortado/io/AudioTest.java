package dev.cortado.io;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import javax.sound.sampled.AudioFileFormat;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import javax.sound.sampled.UnsupportedAudioFileException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AudioTest {
  private static final int DATA_SIZE_AT = 40;
  private static final byte[] STEREO = pcm(2, new short[] {0, 16384, -32768, 8192, 4096, 4096});

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Has the JDK write a WAV file. */
  private static byte[] wav(AudioFormat format, byte[] data) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    int frames = data.length / format.getFrameSize();
    try (var sound = new AudioInputStream(new ByteArrayInputStream(data), format, frames)) {
      AudioSystem.write(sound, AudioFileFormat.Type.WAVE, out);
    } catch (IOException e) {
      throw new AssertionError(e);
    }
    return out.toByteArray();
  }

  private static byte[] pcm(int channels, short[] samples) {
    byte[] data = new byte[2 * samples.length];
    littleEndian(data).asShortBuffer().put(samples);
    return wav(new AudioFormat(8000, 16, channels, true, false), data);
  }

  private static float[] scaled(short[] samples) {
    float[] result = new float[samples.length];
    for (int i = 0; i < samples.length; i++) {
      result[i] = samples[i] / 32768f;
    }
    return result;
  }

  /** Has the JDK expand companded samples to 16 bits. */
  private static float[] expanded(AudioInputStream sound) throws IOException {
    byte[] data =
        AudioSystem.getAudioInputStream(new AudioFormat(8000, 16, 1, true, false), sound)
            .readAllBytes();
    short[] samples = new short[data.length / 2];
    littleEndian(data).asShortBuffer().get(samples);
    return scaled(samples);
  }

  @ParameterizedTest
  @CsvFileSource(resources = "wav-checksums.csv")
  void matchesSciPy(String name, int rate, long frames, long channels, long checksum) {
    Audio audio = Audio.read(Fixtures.sharedData("formats/wav").resolve(name));
    assertThat(audio.sampleRate()).isEqualTo(rate);
    assertThat(audio.samples().shape()).isEqualTo(Shape.of(frames, channels));
    byte[] bytes = new byte[(int) (frames * channels) * Float.BYTES];
    littleEndian(bytes).asFloatBuffer().put(audio.samples().toFloatArray());
    CRC32 crc = new CRC32();
    crc.update(bytes);
    assertThat(crc.getValue()).isEqualTo(checksum);
  }

  @Test
  void matchesTheJdkOnTheFileThatSciPyRefuses() throws IOException, UnsupportedAudioFileException {
    Path file = Fixtures.sharedData("formats/wav").resolve("test-8000Hz-le-1ch-1byte-ulaw.wav");
    try (AudioInputStream sound = AudioSystem.getAudioInputStream(file.toFile())) {
      assertThat(Audio.read(file).mono().toFloatArray()).hasSize(9).isEqualTo(expanded(sound));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ULAW", "ALAW"})
  void expandsEveryCompandedCode(String law) throws IOException {
    byte[] codes = new byte[256];
    for (int i = 0; i < codes.length; i++) {
      codes[i] = (byte) i;
    }
    AudioFormat format = new AudioFormat(new AudioFormat.Encoding(law), 8000, 8, 1, 1, 8000, false);
    assertThat(Audio.read(wav(format, codes)).samples().toFloatArray())
        .isEqualTo(expanded(new AudioInputStream(new ByteArrayInputStream(codes), format, 256)));
  }

  @Test
  void monoIsTheMeanOfTheChannels() {
    Audio audio = Audio.read(new ByteArrayInputStream(STEREO));
    assertThat(audio.samples().dtype()).isSameAs(DType.FLOAT32);
    assertThat(audio.mono().shape()).isEqualTo(Shape.of(3));
    assertThat(audio.mono().toFloatArray()).containsExactly(0.25f, -0.375f, 0.125f);
    assertThat(audio).hasToString("Audio(3, 2) at 8000 Hz");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 200_001})
  void readsAnyLength(int frames) {
    short[] samples = new short[3 * frames];
    for (int i = 0; i < samples.length; i++) {
      samples[i] = (short) (i * 31);
    }
    Audio audio = Audio.read(pcm(3, samples));
    assertThat(audio.samples().toFloatArray()).isEqualTo(scaled(samples));
    assertThat(audio.mono().shape()).isEqualTo(Shape.of(frames));
  }

  @Test
  void skipsOtherChunksAndTheirPadding() {
    byte[] odd = "LIST\3\0\0\0abc\0".getBytes(US_ASCII);
    ByteBuffer file = ByteBuffer.allocate(STEREO.length + 2 * odd.length);
    file.put(STEREO, 0, 12).put(odd).put(STEREO, 12, STEREO.length - 12).put(odd);
    assertThat(Audio.read(file.array()).mono().toFloatArray())
        .containsExactly(0.25f, -0.375f, 0.125f);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, -1, -4, -44, 0x7FFF_0000, 0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000})
  void aSizeThatTheWriterCouldNotKnowMeansToTheEnd(int placeholder) {
    byte[] file = STEREO.clone();
    littleEndian(file).putInt(4, placeholder + 36).putInt(DATA_SIZE_AT, placeholder);
    assertThat(Audio.read(file).samples().shape()).isEqualTo(Shape.of(3, 2));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 36, 48, -1, 0x7FFF_FFFF})
  void aDataSizeOfZeroMeansToTheEndWhateverTheFileSize(int riffSize) {
    byte[] file = STEREO.clone();
    littleEndian(file).putInt(4, riffSize).putInt(DATA_SIZE_AT, 0);
    assertThat(Audio.read(file).mono().toFloatArray()).containsExactly(0.25f, -0.375f, 0.125f);
  }

  @Test
  void chunksAfterAnEmptySoundAreNotSound() {
    assertThat(Audio.read(followedBy(pcm(1, new short[0]), "LIST\3\0\0\0abc\0")).samples().size())
        .isZero();
  }

  /** These are the sizes that sox 14.4.2 wrote on converting a pipe from ffmpeg to a pipe. */
  @ParameterizedTest
  @CsvSource({"16000, 2, 1558264776", "16000, 1, 1431655764", "16000, 1, 1558264778"})
  void aPlaceholderThatSoxConvertedMeansToTheEnd(int rate, int channels, long size) {
    byte[] file = wav(new AudioFormat(rate, 16, channels, true, false), new byte[20 * channels]);
    littleEndian(file).putInt(4, (int) size + 36).putInt(DATA_SIZE_AT, (int) size);
    assertThat(Audio.read(file).samples().shape()).isEqualTo(Shape.of(10, channels));
    littleEndian(file).putInt(DATA_SIZE_AT, (int) size - 1_000_000);
    assertThatThrownBy(() -> Audio.read(file)).hasMessageContaining("truncated");
  }

  @ParameterizedTest
  @CsvSource({"0, 3", "-1, 3", "9223372036854775807, 3", "12, 3", "8, 2"})
  void rf64MayLackItsSizesToo(long dataSize, long frames) {
    ByteBuffer file = ByteBuffer.allocate(STEREO.length + 36);
    file.order(ByteOrder.LITTLE_ENDIAN);
    file.put("RF64".getBytes(US_ASCII)).putInt(-1).put("WAVEds64".getBytes(US_ASCII)).putInt(28);
    file.putLong(0).putLong(dataSize).position(48).put(STEREO, 12, STEREO.length - 12);
    file.putInt(DATA_SIZE_AT + 36, -1);
    assertThat(Audio.read(file.array()).samples().shape()).isEqualTo(Shape.of(frames, 2));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 0x1_0000})
  void extensibleRifxHasItsCodeAsTheStandardOrAsSoxHasIt(int code) {
    ByteBuffer file = ByteBuffer.allocate(74).put("RIFX".getBytes(US_ASCII)).putInt(66);
    file.put("WAVEfmt ".getBytes(US_ASCII)).putInt(40).putInt(0xFFFE_0001).putInt(8000);
    file.putInt(24_000).putInt(0x0003_0018).putInt(0x0016_0018).putInt(4).putInt(code);
    file.position(60)
        .put("data".getBytes(US_ASCII))
        .putInt(6)
        .put((byte) 0x40)
        .put(71, (byte) 0xE0);
    assertThat(Audio.read(file.array()).mono().toFloatArray()).containsExactly(0.5f, -0.25f);
  }

  @Test
  void soundBeyondAStaleSizeIsNotDroppedSilently() {
    byte[] file = STEREO.clone();
    littleEndian(file).putInt(4, 40).putInt(DATA_SIZE_AT, 4);
    assertThatThrownBy(() -> Audio.read(file))
        .hasMessageContaining("states 4 bytes of sound, but 8 more follow");
  }

  @Test
  void tagsAndPaddingAfterTheFileAreNotSound() {
    for (String tail :
        List.of("\n", "\0".repeat(500), "ID3\4\0\0\0\0\0\0", "TAG" + " ".repeat(125))) {
      assertThat(Audio.read(followedBy(STEREO, tail)).samples().shape()).isEqualTo(Shape.of(3, 2));
    }
  }

  private static byte[] followedBy(byte[] file, String tail) {
    return ByteBuffer.allocate(file.length + tail.length())
        .put(file)
        .put(tail.getBytes(US_ASCII))
        .array();
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, does not start as WAV",
    "16, 14, its format has 14 bytes",
    "20, 85, its encoding is 0x0055",
    "20, 3, 2 channels of 16 bits",
    "22, 0, 0 channels at 8000 Hz",
    "24, 0, 2 channels at 0 Hz",
    "32, 0, frames of 0 bytes",
    "32, 5, frames of 5 bytes",
    "36, 0, no 'data' chunk"
  })
  void aBadFieldIsExplained(int position, short value, String cause) {
    byte[] file = STEREO.clone();
    littleEndian(file).putShort(position, value);
    assertThatThrownBy(() -> Audio.read(file))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void aTruncatedFileIsNamed(@TempDir Path folder) throws IOException {
    Path file = Files.write(folder.resolve("cut.wav"), Arrays.copyOf(STEREO, STEREO.length - 4));
    assertThatThrownBy(() -> Audio.read(file))
        .hasMessageContainingAll(file.toString(), "truncated", "needs 12 bytes, but 8 are left");
    Fixtures.assertRefusesPrefixes(STEREO, STEREO.length - 1, Audio::read);
  }

  @Test
  void writesWhatTheJdkWrites(@TempDir Path folder) throws IOException {
    float[] samples = {0.5f, -1, 1, 3, -1.5f, 0.7f / 32768};
    Audio.of(NDArray.of(samples, 3, 2), 8000).write(folder.resolve("a.wav"));
    assertThat(folder.resolve("a.wav"))
        .hasBinaryContent(pcm(2, new short[] {16384, -32768, 32767, 32767, -32768, 1}));
  }

  @Test
  void writesFloatsAsTheyAre(@TempDir Path folder)
      throws IOException, UnsupportedAudioFileException {
    float[] samples = new float[70_001];
    for (int i = 0; i < samples.length; i++) {
      samples[i] = i * 1e-4f - 3;
    }
    Path file = folder.resolve("a.wav");
    Audio.of(samples, 22_050).writeFloat(file);
    assertThat(Audio.read(file).samples().toFloatArray()).isEqualTo(samples);
    try (AudioInputStream sound = AudioSystem.getAudioInputStream(file.toFile())) {
      assertThat(sound.getFormat().getSampleRate()).isEqualTo(22_050);
      assertThat(littleEndian(sound.readAllBytes()).asFloatBuffer())
          .isEqualTo(FloatBuffer.wrap(samples));
    }
  }

  @Test
  void aFailedWriteKeepsTheOldFile(@TempDir Path folder) throws IOException {
    Path file = Files.write(folder.resolve("a.wav"), STEREO);
    Audio audio = Audio.of(new float[] {0, Float.NaN}, 8000);
    assertThatThrownBy(() -> audio.write(file)).hasMessageContainingAll("a.wav", "frame 1 is NaN");
    assertThatThrownBy(() -> audio.write(folder.resolve("a.MP3"))).hasMessageContaining("only WAV");
    assertThat(file).hasBinaryContent(STEREO);
    assertThat(folder.toFile().list()).containsExactly("a.wav");
  }

  @Test
  void damageGivesClearErrors() {
    Fixtures.assertSurvivesDamage(STEREO, 5000, Audio::read);
  }
}
