package dev.cortado.tools.run;

import dev.cortado.io.Texts;
import dev.cortado.models.recognition.SpeechRecognizer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of a recognizer of speech or of lines. */
final class RecognizerArguments {
  @Option(names = "--srt", description = "Print SRT subtitles.")
  private boolean srt;

  @Option(names = "--vtt", description = "Print WebVTT subtitles.")
  private boolean vtt;

  @Option(
      names = "--align",
      paramLabel = "FILE",
      description = "Find the places of the words in this file, which is the input's text.")
  private @Nullable Path align;

  @Option(
      names = "--language",
      paramLabel = "CODE",
      description = "The language that Whisper hears, such as de. It is detected by default.")
  private @Nullable String language;

  @Option(names = "--translate", description = "Have Whisper translate into English.")
  private boolean translate;

  @Mixin private DecodingArguments decoding = new DecodingArguments();

  DecodingArguments decoding() {
    return decoding;
  }

  @Nullable String textToAlign() {
    return align == null ? null : Texts.read(align);
  }

  @Nullable SubtitleOutput subtitles(@Nullable Path output) {
    return srt || vtt ? new SubtitleOutput(srt, output) : null;
  }

  SpeechRecognizer applyTo(SpeechRecognizer recognizer) {
    SpeechRecognizer r = language == null ? recognizer : recognizer.withLanguage(language);
    return translate ? r.withTranslation(true) : r;
  }
}
