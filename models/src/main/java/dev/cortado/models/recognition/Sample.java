package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Audio;
import dev.cortado.io.Images;
import dev.cortado.io.Texts;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A recording or an image of a line, with its text, which is {@linkplain Texts#normalize
 * normalized}. It is immutable. A file is read whenever it is asked for.
 */
public final class Sample {
  private static final String NAME = "Sample.of";

  private final String name;
  private final String text;
  private final String speaker;

  /** A Path, an Audio or an NDArray. */
  private final Object source;

  private Sample(String name, Object source, String text, String speaker) {
    this.name = Arguments.notNull(NAME, "name", name);
    this.source = source;
    this.text = Texts.normalize(Arguments.notNull(NAME, "text", text));
    this.speaker = speaker;
  }

  /** Returns a sample for an audio or image file. */
  public static Sample of(Path file, String text) {
    return new Sample(Arguments.notNull(NAME, "file", file).toString(), file, text, "");
  }

  /** Returns a sample for a recording in memory, whose array must outlive it. */
  public static Sample of(String name, Audio audio, String text) {
    return new Sample(name, Arguments.notNull(NAME, "audio", audio), text, "");
  }

  /** Returns a sample for a gray image (height, width), which must outlive it. */
  public static Sample of(String name, NDArray image, String text) {
    return new Sample(name, Arguments.notNull(NAME, "image", image), text, "");
  }

  /** Returns a copy with a speaker or writer. An empty name means that it is not known. */
  public Sample withSpeaker(String name) {
    return new Sample(this.name, source, text, Arguments.notNull("Sample", "name", name).strip());
  }

  /** Returns a copy with another text. */
  public Sample withText(String changed) {
    return new Sample(name, source, changed, speaker);
  }

  /** Returns the name that messages use, which for a file is its path. */
  public String name() {
    return name;
  }

  /** Returns what is said or written. */
  public String text() {
    return text;
  }

  /** Returns the speaker or writer, or an empty string. */
  public String speaker() {
    return speaker;
  }

  /** Returns the file, unless the sample is in memory. */
  public Optional<Path> file() {
    return source instanceof Path file ? Optional.of(file) : Optional.empty();
  }

  /** Returns the recording. */
  public Audio audio() {
    return switch (source) {
      case Path file -> Audio.read(file);
      case Audio audio -> audio;
      default -> throw new CortadoException(name + " is an image; expected a recording");
    };
  }

  /** Returns the gray image (height, width), as a new reference that may be released. */
  public NDArray image() {
    return switch (source) {
      case Path file -> Images.readGray(file);
      case NDArray image -> image.detach();
      default -> throw new CortadoException(name + " is a recording; expected an image");
    };
  }

  @Override
  public String toString() {
    return name + ": " + text;
  }

  /** Returns a value that is equal for two samples of one file or array. */
  Object identity() {
    if (source instanceof Path file) {
      try {
        return file.toRealPath();
      } catch (IOException _) {
        // The error is reported when the file is read.
        return file.toAbsolutePath().normalize();
      }
    }
    return source;
  }

  /** Runs work on this sample, and makes sure that an error names it. */
  <T> T named(Supplier<T> work) {
    try {
      return work.get();
    } catch (CortadoException e) {
      String message = String.valueOf(e.getMessage());
      String shown = FileErrors.printable(name);
      throw message.contains(shown) ? e : new CortadoException(shown + ": " + message, e);
    }
  }
}
