package dev.cortado.io;

import java.io.IOException;
import java.util.List;

/**
 * The reason for a {@link SettingNeededException}, from code that does not know the file's name.
 */
final class AmbiguityException extends IOException {
  private static final long serialVersionUID = 1L;

  private final TextSetting[] settings;

  AmbiguityException(String reason, TextSetting... settings) {
    super(reason);
    this.settings = settings;
  }

  List<TextSetting> settings() {
    return List.of(settings);
  }
}
