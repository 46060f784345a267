package dev.cortado.io.internal.audio;

import dev.cortado.io.internal.file.ByteSource;
import java.io.IOException;
import java.io.InputStream;

/** Chooses a decoder by a file's first bytes. */
public final class AudioFormats {
  private AudioFormats() {}

  public static AudioDecoder open(ByteSource source) throws IOException {
    AudioInput input = new AudioInput(source.stream(0, source.size()));
    return Wav.startsAt(input) ? new Wav(source) : open(input);
  }

  /** Reads no further ahead than a block, so the stream may be live. */
  public static AudioDecoder open(InputStream stream) throws IOException {
    return open(new AudioInput(stream));
  }

  private static AudioDecoder open(AudioInput input) throws IOException {
    if (input.atEnd()) {
      throw new IOException("it is empty");
    }
    AudioTags.skipLeading(input);
    if (Wav.startsAt(input)) {
      return new WavStream(input);
    }
    if (input.has(0, "fLaC")) {
      return new FlacDecoder(input);
    }
    if (input.has(0, "FORM") && (input.has(8, "AIFF") || input.has(8, "AIFC"))) {
      return JdkAudio.aiff(input);
    }
    if (input.has(0, ".snd")) {
      return JdkAudio.au(input);
    }
    if (input.has(0, "OggS")) {
      return new ProviderDecoder(new VorbisStream(input));
    }
    Mp3Header frame = Mp3Header.peek(input);
    if (frame != null) {
      return new ProviderDecoder(new Mp3Stream(input, frame));
    }
    throw OtherAudio.refuse(input);
  }
}
