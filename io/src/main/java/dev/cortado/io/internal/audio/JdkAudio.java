package dev.cortado.io.internal.audio;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cortado.io.internal.file.FileErrors;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ServiceLoader;
import javax.sound.sampled.AudioFileFormat;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioSystem;
import javax.sound.sampled.UnsupportedAudioFileException;
import javax.sound.sampled.spi.AudioFileReader;
import org.jspecify.annotations.Nullable;

/**
 * AIFF, AIFF-C and AU, whose formats the JDK parses. The samples are read here, because the JDK's
 * stream ends without an error where a file is cut.
 */
final class JdkAudio implements AudioDecoder {
  private static final int MAX_HEADER = 1 << 24;
  private static final int FORM_HEADER = 12;
  private static final int CHUNK_HEADER = 8;
  private static final int AU_HEADER = 24;
  private static final int COMPRESSION_AT = 18;
  private static final long TO_THE_END = -1;

  /** Below 2 GiB, this is the size that sox states when it writes to a pipe. */
  private static final long MIN_PLACEHOLDER = 0x7F00_0000L - (1 << 16);

  private final AudioInput input;
  private final WavFormat format;
  private final ByteOrder order;
  private final boolean signedBytes;
  private final boolean mayEndEarly;
  private long left;

  private JdkAudio(
      AudioInput input, WavFormat format, String type, long bytes, boolean mayEndEarly) {
    this.input = input;
    this.format = format;
    this.mayEndEarly = mayEndEarly;
    order = type.equals("sowt") ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
    signedBytes =
        format.encoding() == WavFormat.PCM && format.sampleBytes() == 1 && !type.equals("raw ");
    left = bytes == TO_THE_END ? Long.MAX_VALUE : bytes;
  }

  static JdkAudio au(AudioInput input) throws IOException {
    byte[] content = input.take(AU_HEADER, "its header").array();
    ByteBuffer header = ByteBuffer.wrap(content);
    int start = header.getInt(4);
    int size = header.getInt(8);
    if (start < AU_HEADER) {
      throw new IOException("it is damaged: its sound starts within its header");
    }
    input.discard(start - AU_HEADER, "its header");
    int code = header.getInt(12);
    // The JDK knows floats, but not doubles.
    boolean doubles = code == 7;
    header.putInt(4, AU_HEADER).putInt(12, doubles ? 6 : code);
    AudioFormat parsed = parse(content, "AU with the encoding " + code).getFormat();
    long bytes = size == TO_THE_END || size == 0 ? TO_THE_END : Integer.toUnsignedLong(size);
    return new JdkAudio(
        input, layout(parsed, doubles ? "fl64" : ""), "", bytes, bytes == TO_THE_END);
  }

  static JdkAudio aiff(AudioInput input) throws IOException {
    int common = find(input, "COMM");
    int sound = find(input, "SSND");
    boolean typed = input.has(8, "AIFC");
    int length = Math.max(sound + 8, common + COMPRESSION_AT + (typed ? 4 : 0));
    byte[] content = input.peek(length, "its header").array();
    ByteBuffer file = ByteBuffer.wrap(content);
    String type = typed ? new String(content, common + COMPRESSION_AT, 4, ISO_8859_1) : "NONE";
    // The JDK is shown plain AIFF, since it refuses most types and orders of chunks in AIFF-C.
    ByteBuffer plain =
        ByteBuffer.allocate(64).put("FORM\0\0\0\56AIFFCOMM\0\0\0\22".getBytes(ISO_8859_1));
    plain.put(content, common, COMPRESSION_AT).put("SSND\0\0\0\10".getBytes(ISO_8859_1));
    if (type.equalsIgnoreCase("fl64")) {
      // The JDK refuses samples of over 32 bits.
      plain.putShort(26, (short) Float.SIZE);
    }
    WavFormat format = layout(parse(plain.array(), "AIFF with this format").getFormat(), type);
    long frames = Integer.toUnsignedLong(file.getInt(common + 2));
    long size = Integer.toUnsignedLong(file.getInt(sound - 4));
    long offset = Integer.toUnsignedLong(file.getInt(sound));
    input.discard(sound + 8 + offset, "its header");
    long bytes = frames * format.frameBytes();
    if (size == 0 || (frames == 0 && size == 8 && !input.has(0, "ID3 ") && !input.has(0, "COMM"))) {
      // A writer that could not go back to its header.
      return new JdkAudio(input, format, type, TO_THE_END, true);
    }
    if (Math.abs(size - 8 - offset - bytes) > format.frameBytes()) {
      throw new IOException(
          "it is damaged: it states %d frames of %d bytes, but %d bytes of sound"
              .formatted(frames, format.frameBytes(), size - 8 - offset));
    }
    boolean placeholder = bytes >= MIN_PLACEHOLDER && bytes <= MIN_PLACEHOLDER + (1 << 16);
    return new JdkAudio(input, format, type, bytes, placeholder);
  }

  @Override
  public int sampleRate() {
    return format.sampleRate();
  }

  @Override
  public int channels() {
    return format.channels();
  }

  @Override
  public float @Nullable [] next() throws IOException {
    int frameBytes = format.frameBytes();
    if (left < frameBytes) {
      requireNoMoreSound();
      return null;
    }
    if (!input.fill(frameBytes)) {
      if (mayEndEarly) {
        return null;
      }
      throw new IOException(
          "it is truncated: %d bytes of sound are missing".formatted(left - input.available()));
    }
    int bytes = (int) Math.min(Math.min(left, input.available()), Math.max(frameBytes, 1 << 16));
    ByteBuffer stored = input.take(bytes - bytes % frameBytes, "the sound").order(order);
    left -= stored.limit();
    // WAV's bytes are unsigned.
    for (int i = 0; signedBytes && i < stored.limit(); i++) {
      stored.put(i, (byte) (stored.get(i) ^ 0x80));
    }
    return format.decode(stored);
  }

  /** A recorder that is killed between two updates of its header leaves too small a size. */
  private void requireNoMoreSound() throws IOException {
    AudioTags.skip(input);
    for (int i = 0; i < Integer.BYTES && input.fill(CHUNK_HEADER); i++) {
      if (input.peek(i) < ' ' || input.peek(i) > '~') {
        throw new IOException("it is damaged: more sound follows than its header states");
      }
    }
  }

  /** Returns where the content of a chunk starts, in the lookahead. */
  private static int find(AudioInput input, String name) throws IOException {
    long at = FORM_HEADER;
    while (at < MAX_HEADER && input.fill((int) at + CHUNK_HEADER)) {
      if (input.has((int) at, name)) {
        return (int) at + CHUNK_HEADER;
      }
      int size = ByteBuffer.wrap(input.buffer()).getInt(input.start() + (int) at + 4);
      at += CHUNK_HEADER + Integer.toUnsignedLong(size) + (size & 1);
    }
    throw new IOException(
        "it is truncated or damaged: it has no '%s' chunk in its first 16 MiB".formatted(name));
  }

  /** Asks only the JDK's own readers: some providers take any bytes for their format. */
  private static AudioFileFormat parse(byte[] header, String what) throws IOException {
    for (AudioFileReader reader : ServiceLoader.load(ModuleLayer.boot(), AudioFileReader.class)) {
      if (reader.getClass().getModule().equals(AudioSystem.class.getModule())) {
        try {
          return reader.getAudioFileFormat(new ByteArrayInputStream(header));
        } catch (UnsupportedAudioFileException _) {
          // It is another reader's format.
        }
      }
    }
    throw new IOException(
        "it is damaged, or the JDK cannot read " + what + "; " + OtherAudio.CONVERT);
  }

  /** Takes AIFF-C's name for the samples' type, where the JDK has not been told it. */
  private static WavFormat layout(AudioFormat parsed, String type) throws IOException {
    int channels = parsed.getChannels();
    int rate = Math.round(parsed.getSampleRate());
    int bytes = Math.ceilDiv(parsed.getSampleSizeInBits(), Byte.SIZE);
    if (channels < 1 || channels > Character.MAX_VALUE || rate < 1 || bytes < 1) {
      throw new IOException("it is damaged: it has %d channels at %d Hz".formatted(channels, rate));
    }
    String encoding = type.isEmpty() ? parsed.getEncoding().toString() : type;
    return switch (encoding) {
      case "PCM_SIGNED", "NONE", "twos", "sowt", "raw ", "in24", "in32" ->
          new WavFormat(WavFormat.PCM, channels, rate, bytes);
      case "PCM_FLOAT", "fl32", "FL32" ->
          new WavFormat(WavFormat.FLOAT, channels, rate, Float.BYTES);
      case "fl64", "FL64" -> new WavFormat(WavFormat.FLOAT, channels, rate, Double.BYTES);
      case "ULAW", "ulaw" -> new WavFormat(WavFormat.MU_LAW, channels, rate, 1);
      case "ALAW", "alaw" -> new WavFormat(WavFormat.A_LAW, channels, rate, 1);
      default ->
          throw new IOException(
              "it is compressed as %s, which is not supported; %s"
                  .formatted(FileErrors.quote(encoding), OtherAudio.CONVERT));
    };
  }
}
