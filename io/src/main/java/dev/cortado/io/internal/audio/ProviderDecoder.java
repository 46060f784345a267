package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.ServiceLoader;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import javax.sound.sampled.spi.FormatConversionProvider;
import org.jspecify.annotations.Nullable;

/**
 * Decodes with a Java Sound provider. Providers skip what they cannot decode and swallow errors, so
 * one sees only checked packets, and must return all the frames that they hold.
 */
final class ProviderDecoder implements AudioDecoder {
  private static final int BLOCK_FRAMES = 4096;

  /** A provider that neither reads nor writes in this many calls is stuck. */
  private static final int MAX_IDLE_READS = 100;

  private final int sampleRate;
  private final int channels;
  private final ByteBuffer pcm;
  private Feed feed;
  private InputStream decoded;
  private long frames;

  ProviderDecoder(CodedStream first) throws IOException {
    sampleRate = first.sampleRate();
    channels = first.channels();
    pcm = ByteBuffer.allocate(BLOCK_FRAMES * channels * Short.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    feed = new Feed(first);
    decoded = convert(feed);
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
  public float @Nullable [] next() throws IOException {
    int count = read();
    if (count > 0) {
      return sound(count / Short.BYTES / channels);
    }
    if (!feed.ended || frames < feed.stream.frames()) {
      throw undecodable(null);
    }
    CodedStream following = feed.stream.following();
    if (following == null) {
      return null;
    }
    if (following.sampleRate() != sampleRate || following.channels() != channels) {
      throw new IOException(
          "it changes from %d channels at %d Hz to %d at %d Hz; %s"
              .formatted(
                  channels,
                  sampleRate,
                  following.channels(),
                  following.sampleRate(),
                  OtherAudio.CONVERT));
    }
    feed = new Feed(following);
    decoded = convert(feed);
    frames = 0;
    return new float[0];
  }

  /** Returns the number of bytes, in whole frames, which is 0 at the end. */
  private int read() throws IOException {
    int count = 0;
    try {
      for (int idle = 0;
          idle < MAX_IDLE_READS && (count == 0 || count % (channels * Short.BYTES) != 0); ) {
        long fed = feed.bytes;
        int more = decoded.read(pcm.array(), count, pcm.capacity() - count);
        if (more < 0) {
          break;
        }
        count += more;
        idle = more == 0 && feed.bytes == fed ? idle + 1 : 0;
      }
    } catch (IOException | RuntimeException e) {
      feed.throwIfFailed();
      throw undecodable(e);
    }
    feed.throwIfFailed();
    return count;
  }

  private float[] sound(int count) throws IOException {
    if (!feed.ended && frames + count > feed.stream.frames()) {
      throw undecodable(null);
    }
    float[] block = new float[count * channels];
    float fullScale = JlayerRepair.fullScale(decoded);
    int kept = 0;
    for (int i = 0; i < count; i++, frames++) {
      if (feed.stream.isSound(frames)) {
        for (int channel = 0; channel < channels; channel++) {
          short value = pcm.getShort((i * channels + channel) * Short.BYTES);
          block[kept++] = Math.clamp(value / fullScale, -1f, 1f);
        }
      }
    }
    return kept == block.length ? block : Arrays.copyOf(block, kept);
  }

  private IOException undecodable(@Nullable Exception cause) {
    return new IOException(
        "it is damaged: the %s decoder gave %d samples where %d were due; to save the rest, %s"
            .formatted(
                feed.stream.codec().name(), frames, feed.stream.frames(), OtherAudio.CONVERT),
        cause);
  }

  private static InputStream convert(Feed feed) throws IOException {
    CodedStream stream = feed.stream;
    int unknown = AudioSystem.NOT_SPECIFIED;
    var encoding = new AudioFormat.Encoding(stream.codec().encoding());
    var from =
        new AudioFormat(
            encoding, stream.sampleRate(), unknown, stream.channels(), unknown, unknown, false);
    var to = new AudioFormat(stream.sampleRate(), Short.SIZE, stream.channels(), true, false);
    for (FormatConversionProvider provider : ServiceLoader.load(FormatConversionProvider.class)) {
      if (provider.isSourceEncodingSupported(encoding)) {
        try {
          InputStream decoded =
              provider.getAudioInputStream(to, new AudioInputStream(feed, from, unknown));
          feed.toRepair = JlayerRepair.isNeeded(decoded, stream.sampleRate()) ? decoded : null;
          return decoded;
        } catch (RuntimeException e) {
          feed.throwIfFailed();
          throw new IOException(
              "the %s decoder refuses its %d channels at %d Hz; %s"
                  .formatted(
                      stream.codec().name(),
                      stream.channels(),
                      stream.sampleRate(),
                      OtherAudio.CONVERT),
              e);
        }
      }
    }
    throw new IOException(
        "it is %s, which needs a Java Sound provider; add the dependency %s"
            .formatted(stream.codec().name(), stream.codec().artifact()));
  }

  /** The provider's input. It ends at an error, which it keeps from being swallowed. */
  private static final class Feed extends InputStream {
    private final CodedStream stream;
    private ByteBuffer packet = ByteBuffer.allocate(0);
    private long bytes;
    private boolean ended;
    private @Nullable IOException failure;

    /** The provider decodes many frames in one call, so only its reads come between them. */
    private @Nullable InputStream toRepair;

    Feed(CodedStream stream) {
      this.stream = stream;
    }

    void throwIfFailed() throws IOException {
      if (failure != null) {
        throw failure;
      }
    }

    @Override
    public int read() {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) {
      while (length > 0 && !packet.hasRemaining()) {
        try {
          if (toRepair != null && !ended && JlayerRepair.apply(toRepair)) {
            toRepair = null;
          }
          byte[] next = ended ? null : stream.next();
          ended = next == null;
          if (next == null) {
            return -1;
          }
          packet = ByteBuffer.wrap(next);
        } catch (IOException e) {
          failure = e;
          ended = true;
        }
      }
      int count = Math.min(length, packet.remaining());
      packet.get(target, offset, count);
      bytes += count;
      return count;
    }
  }
}
