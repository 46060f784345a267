package dev.cortado.io.internal.audio;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The first Vorbis stream of one link in an Ogg file. The provider gets a page for each packet, and
 * no comments or positions, so that it holds little and trims nothing.
 */
final class VorbisStream implements CodedStream {
  private static final Codec VORBIS =
      new Codec("Ogg Vorbis", "VORBISENC", "com.googlecode.soundlibs:vorbisspi:1.0.3.3");
  private static final Map<String, String> OTHER_CODECS =
      Map.of("OpusHead", "Ogg Opus", "Speex", "Ogg Speex", "\177FLAC", "FLAC in Ogg");
  private static final byte[] NO_COMMENTS = "\3vorbis\0\0\0\0\0\0\0\0\1".getBytes(ISO_8859_1);
  private static final int IDENTIFICATION_BYTES = 30;
  private static final int MAX_PACKET = 1 << 20;
  private static final int MAX_PART = 8 * OggPage.FULL_SEGMENT;

  private final AudioInput input;
  private final int serial;
  private final int channels;
  private final int sampleRate;
  private final int shortBlock;
  private final int longBlock;
  private final Queue<byte[]> pages = new ArrayDeque<>();
  private final ByteArrayOutputStream packet = new ByteArrayOutputStream();
  private boolean[] longModes = {};
  private int pagesWritten;
  private int sequence;
  private long packets = 1;
  private byte[] lastPacket = {};
  private int lastBlock;
  private long frames;
  private boolean ended;

  /** The position of the first decoded frame, once a page has shown it. */
  private @Nullable Long origin;

  private long firstSound;
  private long endOfSound = Long.MAX_VALUE;

  VorbisStream(AudioInput input) throws IOException {
    this.input = input;
    OggPage page = firstPage(input);
    serial = page.serial();
    sequence = page.sequence();
    ByteBuffer header = ByteBuffer.wrap(page.body()).order(ByteOrder.LITTLE_ENDIAN);
    require(header.limit() == IDENTIFICATION_BYTES, "its Vorbis header is malformed");
    channels = Byte.toUnsignedInt(header.get(11));
    sampleRate = header.getInt(12);
    shortBlock = 1 << (header.get(28) & 15);
    longBlock = 1 << (header.get(28) >> 4 & 15);
    require(
        channels > 0
            && sampleRate > 0
            && shortBlock >= 64
            && shortBlock <= longBlock
            && longBlock <= 8192,
        "its Vorbis header is malformed");
    emit(header.array());
  }

  @Override
  public Codec codec() {
    return VORBIS;
  }

  @Override
  public int sampleRate() {
    return sampleRate;
  }

  @Override
  public int channels() {
    return channels;
  }

  @Override
  public long frames() {
    return frames;
  }

  @Override
  public boolean isSound(long frame) {
    return frame >= firstSound && frame < Math.min(frames, endOfSound);
  }

  @Override
  public byte @Nullable [] next() throws IOException {
    while (pages.isEmpty() && !ended) {
      OggPage page = OggPage.read(input);
      if (page.serial() == serial) {
        take(page);
      }
    }
    return pages.poll();
  }

  @Override
  public @Nullable CodedStream following() throws IOException {
    AudioTags.skip(input);
    while (!input.atEnd()) {
      if (input.has(0, "OggS\0") && (input.peek(5) & OggPage.FIRST) != 0) {
        return new VorbisStream(input);
      }
      // The rest of a video, say.
      require(OggPage.read(input).serial() != serial, "it goes on after its last page");
      AudioTags.skip(input);
    }
    return null;
  }

  private static OggPage firstPage(AudioInput input) throws IOException {
    String other = "Ogg without Vorbis";
    for (OggPage page = OggPage.read(input); page.is(OggPage.FIRST); page = OggPage.read(input)) {
      String content = new String(page.body(), ISO_8859_1);
      if (content.startsWith("\1vorbis")) {
        return page;
      }
      for (var codec : OTHER_CODECS.entrySet()) {
        other = content.startsWith(codec.getKey()) ? codec.getValue() : other;
      }
    }
    throw OtherAudio.unsupported(other);
  }

  private void take(OggPage page) throws IOException {
    require(page.sequence() == ++sequence, "Ogg page " + sequence + " is missing");
    byte[] body = page.body();
    for (int segment = 0, at = 0; segment < page.segments(); segment++) {
      int length = page.segmentLength(segment);
      // The comments, which may hold pictures, are dropped.
      packet.write(body, at, packets == 1 ? 0 : length);
      at += length;
      require(packet.size() <= MAX_PACKET, "a Vorbis packet has no end");
      if (length < OggPage.FULL_SEGMENT) {
        take(packet.toByteArray());
        packet.reset();
      }
    }
    ended = page.is(OggPage.LAST);
    require(!ended || longModes.length > 0, "it ends within its Vorbis headers");
    if (lastBlock > 0 && page.granulePosition() != -1) {
      place(page.granulePosition());
    }
    if (ended && lastBlock > 0) {
      // VorbisSPI loses the last packet that it is given.
      emit(lastPacket);
    }
  }

  private void take(byte[] bytes) throws IOException {
    long number = packets++;
    if (number == 1) {
      emit(NO_COMMENTS);
    } else if (number == 2) {
      longModes = VorbisSetup.longModes(bytes, channels);
      emit(bytes);
    } else if (bytes.length > 0 && (bytes[0] & 1) == 0) {
      int mode = bytes[0] >> 1 & ((1 << VorbisSetup.width(longModes.length - 1)) - 1);
      require(mode < longModes.length, "a Vorbis packet has an unknown mode");
      int block = longModes[mode] ? longBlock : shortBlock;
      // Blocks overlap by half, and each completes the sound up to its own center.
      frames += lastBlock == 0 ? 0 : (lastBlock + block) / 4;
      lastBlock = block;
      lastPacket = bytes;
      emit(bytes);
    }
  }

  /** The first and last positions trim the sound, by appendix A.2 of the specification. */
  private void place(long position) {
    if (origin == null) {
      origin = ended ? 0 : position - frames;
      firstSound = -origin;
    }
    if (ended) {
      // An encoder pads only its last block, so a position cannot cut off more.
      endOfSound = Math.max(position - origin, frames - longBlock);
    }
  }

  private void emit(byte[] bytes) {
    for (int at = 0; at <= bytes.length; at += MAX_PART) {
      int length = Math.min(MAX_PART, bytes.length - at);
      int flags = pagesWritten == 0 ? OggPage.FIRST : at > 0 ? OggPage.CONTINUED : 0;
      pages.add(
          OggPage.write(
              flags, pagesWritten++, ByteBuffer.wrap(bytes, at, length), length < MAX_PART));
    }
  }

  private static void require(boolean valid, String problem) throws IOException {
    if (!valid) {
      throw new IOException("it is damaged: " + problem);
    }
  }
}
