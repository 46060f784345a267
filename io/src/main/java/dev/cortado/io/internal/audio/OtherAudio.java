package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.util.List;

/** Names the formats that are not read. */
final class OtherAudio {
  static final String CONVERT = "convert it with ffmpeg -i FILE out.flac";

  private record Signature(int offset, String bytes, String name) {}

  private static final List<Signature> SIGNATURES =
      List.of(
          new Signature(4, "ftyp", "MP4 or M4A (AAC or ALAC)"),
          new Signature(0, "\u001aE\u00df\u00a3", "WebM or Matroska"),
          new Signature(0, "ADIF", "AAC"),
          new Signature(0, "0&\u00b2u", "WMA"),
          new Signature(0, "#!AMR", "AMR"),
          new Signature(0, "caff", "CAF"),
          new Signature(0, "NIST_1A", "NIST SPHERE"),
          new Signature(0, "wvpk", "WavPack"),
          new Signature(0, "MAC ", "Monkey's Audio"),
          new Signature(0, "riff", "Wave64"),
          new Signature(8, "AVI ", "AVI"),
          new Signature(0, "\u000bw", "AC-3"));

  private OtherAudio() {}

  static IOException unsupported(String name) {
    return new IOException("it is " + name + ", which is not supported; " + CONVERT);
  }

  /** Returns the error for content that no decoder takes. */
  static IOException refuse(AudioInput input) throws IOException {
    for (Signature signature : SIGNATURES) {
      if (input.has(signature.offset, signature.bytes)) {
        return unsupported(signature.name);
      }
    }
    // ADTS has MPEG audio's sync code, and the one layer that this does not use.
    if (input.peek(0) == 0xFF && (input.peek(1) & 0xF6) == 0xF0) {
      return unsupported("AAC");
    }
    if (input.peek(0) == 0xFF && (input.peek(1) & 0xF6) == 0xF4) {
      return unsupported("MP2");
    }
    return new IOException(
        "it does not start as WAV, FLAC, AIFF, AU, MP3 or Ogg Vorbis does; if it is sound, "
            + CONVERT);
  }
}
