package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An unbroken chain of MP3 frames, without tags, up to the start of a file that was appended. */
final class Mp3Stream implements CodedStream {
  private static final Codec MP3 =
      new Codec("MP3", "MP3", "com.googlecode.soundlibs:mp3spi:1.9.5.4");
  private static final int[] CRC = crcTable();

  /** More zeros than this are a hole, such as an unfinished download leaves. */
  private static final int MAX_PADDING = 4096;

  private final AudioInput input;
  private final Mp3Header first;
  private final Mp3Info info;
  private final int samplesPerFrame;

  /** The samples of a silent frame that comes first, since {@link JlayerRepair} misses one. */
  private final int leadIn;

  private boolean started;
  private long count;
  private long bytes;
  private int checksum;
  private long reservoir;

  Mp3Stream(AudioInput input, Mp3Header first) throws IOException {
    this.input = input;
    this.first = first;
    samplesPerFrame = first.samples();
    leadIn = first.sampleRate() == JlayerRepair.SAMPLE_RATE ? samplesPerFrame : 0;
    Mp3Info stated = Mp3Info.peek(input, first);
    info = stated == null ? Mp3Info.NONE : stated;
    bytes = stated == null ? 0 : first.frameBytes();
    input.discard(bytes, "a frame");
  }

  @Override
  public Codec codec() {
    return MP3;
  }

  @Override
  public int sampleRate() {
    return first.sampleRate();
  }

  @Override
  public int channels() {
    return first.channels();
  }

  @Override
  public long frames() {
    return leadIn + count * samplesPerFrame;
  }

  @Override
  public boolean isSound(long frame) {
    long statedEnd = leadIn + info.frames() * samplesPerFrame;
    return frame >= leadIn + info.skipped()
        && frame < frames()
        && (frame < statedEnd - info.padding() || frame >= statedEnd);
  }

  @Override
  public byte @Nullable [] next() throws IOException {
    if (!started && leadIn > 0) {
      started = true;
      return first.silentFrame();
    }
    long end = input.position();
    // MP3Gain rewrites the frames but not their checksum, and leaves a note in an APE tag.
    boolean edited = input.has(0, "APETAGEX");
    if (AudioTags.skip(input) > MAX_PADDING && count != info.frames()) {
      throw noFrameAt(end);
    }
    Mp3Header header = Mp3Header.peek(input);
    if (header == null || !header.hasFormatOf(first) || Mp3Info.peek(input, header) != null) {
      finish(header == null && !input.atEnd(), end, edited);
      return null;
    }
    byte[] frame = input.take(header.frameBytes(), "a frame").array();
    count++;
    bytes += frame.length;
    for (byte value : frame) {
      checksum = checksum >>> Byte.SIZE ^ CRC[(checksum ^ value) & 0xFF];
    }
    muteIfCutOff(header, frame);
    return frame;
  }

  @Override
  public @Nullable CodedStream following() throws IOException {
    Mp3Header header = Mp3Header.peek(input);
    return header == null ? null : new Mp3Stream(input, header);
  }

  /**
   * A frame's data may start in earlier frames, which a lossless cut removes. Such a frame becomes
   * silence, as in other decoders, so that the rest keeps its timing.
   */
  private void muteIfCutOff(Mp3Header header, byte[] frame) throws IOException {
    int start = header.sideStart();
    int end = start + header.sideBytes();
    if (end > frame.length) {
      throw new IOException("it is damaged: frame " + count + " is too short");
    }
    int shift = header.isMpeg1() ? 7 : 8;
    int back = ((frame[start] & 0xFF) << 8 | (frame[start + 1] & 0xFF)) >> shift;
    if (back > reservoir) {
      Arrays.fill(frame, start, end, (byte) 0);
      frame[start] = (byte) (reservoir << shift >> 8);
      frame[start + 1] = (byte) (reservoir << shift);
    }
    reservoir += frame.length - end;
  }

  private void finish(boolean junkFollows, long end, boolean edited) throws IOException {
    // Other bytes may follow only if the count of frames shows that they are not sound.
    if (junkFollows && (count == 0 || count != info.frames())) {
      throw noFrameAt(end);
    }
    // Some encoders, but not those with LAME's extension, count the frame that states the count.
    if (count < info.frames() - (info.skipped() == 0 ? 1 : 0)) {
      throw new IOException(
          "it is truncated or damaged: it has %d of its %d frames".formatted(count, info.frames()));
    }
    if (bytes == info.bytes() && info.checksum() != 0 && checksum != info.checksum() && !edited) {
      throw new IOException(
          "it is damaged or edited: its frames do not match their checksum; to use it anyway, "
              + OtherAudio.CONVERT);
    }
  }

  private static IOException noFrameAt(long position) {
    return new IOException(
        "it is damaged: there is no MP3 frame at byte %d; to save the rest, %s"
            .formatted(position, OtherAudio.CONVERT));
  }

  /** The reflected CRC-16 with the polynomial 0x8005. */
  private static int[] crcTable() {
    int[] table = new int[256];
    for (int i = 0; i < table.length; i++) {
      int crc = i;
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        crc = crc >>> 1 ^ (crc & 1) * 0xA001;
      }
      table[i] = crc;
    }
    return table;
  }
}
