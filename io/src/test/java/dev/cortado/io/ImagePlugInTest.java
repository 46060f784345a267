package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.spi.ImageReaderSpi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImagePlugInTest {
  /** Claims every file, and reads it as WBMP. */
  public static final class Greedy extends ImageReaderSpi {
    @Override
    public boolean canDecodeInput(Object input) {
      return true;
    }

    @Override
    public ImageReader createReaderInstance(Object extension) {
      return ImageIO.getImageReadersByFormatName("wbmp").next();
    }

    @Override
    public String getDescription(Locale locale) {
      return "any file";
    }
  }

  @Test
  void aPlugInAddsFormatsAndChangesNone(@TempDir Path folder) throws IOException {
    byte[] wbmp = {0, 0, 2, 1, 0x40, 0, 0, 0};
    byte[] jpeg = Fixtures.resource("cmyk.jpg");
    float[] before = Images.readRgb(jpeg).toFloatArray();
    assertThatThrownBy(() -> Images.readGray(wbmp)).hasMessageContaining("not a PNG");
    // This fills the global registry before the provider below can join it.
    assertThat(ImageIO.getReaderFormatNames()).contains("wbmp");

    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(services.resolve(ImageReaderSpi.class.getName()), Greedy.class.getName());
    Thread thread = Thread.currentThread();
    ClassLoader original = thread.getContextClassLoader();
    try (var host = new URLClassLoader(new URL[] {folder.toUri().toURL()}, original)) {
      thread.setContextClassLoader(host);
      assertThat(Images.readGray(wbmp).toFloatArray()).containsExactly(0, 1);
      assertThat(Images.readRgb(jpeg).toFloatArray()).isEqualTo(before);
    } finally {
      thread.setContextClassLoader(original);
    }
  }
}
