package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.io.internal.audio.StreamingResampler;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AudioReaderTest {
  private static final byte[] WAV = Fixtures.resource("audio/source.wav");
  private static final int DATA_SIZE_AT = 40;

  /** Returns a stream that, like a socket, gives a few bytes at a time. */
  private static InputStream trickle(byte[] file) {
    return new ByteArrayInputStream(file) {
      @Override
      public synchronized int read(byte[] target, int offset, int length) {
        return super.read(target, offset, Math.min(length, 1 + pos % 13));
      }
    };
  }

  private static float[] joined(Supplier<float[]> chunks) {
    FloatBuffer all = FloatBuffer.allocate(20_000);
    for (float[] chunk = chunks.get(); chunk.length > 0; chunk = chunks.get()) {
      all.put(chunk);
    }
    return Arrays.copyOf(all.array(), all.position());
  }

  private static float[] streamed(byte[] file) {
    try (AudioReader reader = AudioReader.open(trickle(file))) {
      return joined(() -> reader.read(150).samples().toFloatArray());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "source.wav",
        "piped.flac",
        "float.aiff",
        "vbr-24000.mp3",
        "picture-44100.mp3",
        "stereo-44100.ogg"
      })
  void chunksJoinToTheWhole(String name, @TempDir Path folder) throws IOException {
    byte[] file = Fixtures.resource("audio/" + name);
    Audio whole = Audio.read(file);
    assertThat(streamed(file)).isEqualTo(whole.samples().toFloatArray());
    try (AudioReader reader = AudioReader.open(Files.write(folder.resolve("any.txt"), file))) {
      assertThat(reader.sampleRate()).isEqualTo(whole.sampleRate());
      assertThat(reader.channels()).isEqualTo(whole.samples().size(1));
      assertThat(joined(() -> reader.readMono(77, 16_000)))
          .isEqualTo(
              Audio.of(whole.mono(), whole.sampleRate()).resample(16_000).samples().toFloatArray());
    }
  }

  @ParameterizedTest
  @CsvSource({"44100, 16000", "8000, 16000", "48000, 16000", "16000, 22050", "16000, 16000"})
  void resamplingInChunksEqualsResamplingTheWhole(int from, int to) {
    SplittableRandom random = new SplittableRandom(from);
    for (int length : new int[] {0, 1, 60, 3001}) {
      float[] sound = new float[length];
      for (int i = 0; i < length; i++) {
        sound[i] = random.nextFloat(-1, 1);
      }
      float[] expected = Audio.of(sound, from).resample(to).samples().toFloatArray();
      StreamingResampler resampler = new StreamingResampler(from, to);
      FloatBuffer actual = FloatBuffer.allocate(expected.length);
      for (int at = 0, end; at < length; at = end) {
        end = Math.min(length, at + random.nextInt(random.nextBoolean() ? 3 : 400));
        actual.put(resampler.push(Arrays.copyOfRange(sound, at, end)));
      }
      assertThat(actual.put(resampler.finish()).array()).isEqualTo(expected);
    }
  }

  @Test
  void aWavStreamEndsWhereTheFileDoes() {
    int read = 0;
    for (int seed = 0; seed < 300; seed++) {
      Mutator mutator = new Mutator(seed);
      String tail =
          mutator.oneOf(List.of("", "LIST\3\0\0\0abc\0", "\0".repeat(20), "TAG" + " ".repeat(125)));
      byte[] file = Forged.bytes(WAV, tail);
      long size = seed % 2 == 0 ? mutator.edge() : 1600 + mutator.below(9) - 4;
      ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).putInt(DATA_SIZE_AT, (int) size);
      ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).putInt(4, (int) size + 36);
      float[] expected;
      try {
        expected = Audio.read(file).samples().toFloatArray();
      } catch (CortadoException e) {
        assertThatThrownBy(() -> streamed(file), "seed %d", seed)
            .isInstanceOf(CortadoException.class);
        continue;
      }
      assertThat(streamed(file)).as("seed %d", seed).isEqualTo(expected);
      read++;
    }
    assertThat(read).isBetween(50, 250);
  }

  @ParameterizedTest
  @ValueSource(strings = {"source.wav", "piped.flac", "piped.aiff"})
  void aLiveStreamIsReadAsItArrives(String name) {
    byte[] file = Fixtures.resource("audio/" + name);
    InputStream later =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw new IOException("the line went dead");
          }

          @Override
          public int read(byte[] target, int offset, int length) throws IOException {
            return read();
          }
        };
    var stream = new SequenceInputStream(new ByteArrayInputStream(file, 0, file.length / 2), later);
    try (AudioReader reader = AudioReader.open(stream)) {
      assertThat(reader.read(90).frames()).isEqualTo(90);
      for (int i = 0; i < 2; i++) {
        assertThatThrownBy(() -> reader.read(300))
            .hasMessage("cannot read audio from a stream: the line went dead");
      }
    }
  }

  @Test
  void misuseIsExplained(@TempDir Path folder) {
    AudioReader reader = AudioReader.open(new ByteArrayInputStream(WAV));
    assertThatThrownBy(() -> reader.read(0)).hasMessageContaining("frames is 0");
    reader.readMono(1, 16_000);
    assertThatThrownBy(() -> reader.readMono(1, 8000)).hasMessageContaining("expected 16000");
    assertThatThrownBy(() -> reader.read(1)).hasMessageContaining("readMono has read ahead");
    reader.close();
    assertThatThrownBy(() -> reader.readMono(1, 16_000)).hasMessageContaining("closed");
    assertThatThrownBy(() -> AudioReader.open(folder)).hasMessageContaining("it is a folder");
    assertThatThrownBy(() -> AudioReader.open(folder.resolve("a.mp3")))
        .hasMessageContainingAll("a.mp3", "no such file");
    assertThatThrownBy(() -> Audio.of(NDArray.zeros(2, 16_000), 16_000))
        .hasMessageContaining("transpose");
    assertThatThrownBy(() -> Audio.of(NDArray.of(new int[] {1}), 16_000))
        .hasMessageContaining("32768");
  }
}
