package dev.cortado.examples.rendering;

import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;

class GrayImageTest {
  @Test
  void pngStretchesTheShades() throws IOException {
    byte[] png = new GrayImage(3, 1, new float[] {-2, -1, 3}).toPng();
    BufferedImage image = ImageIO.read(new ByteArrayInputStream(png));
    assertThat(image.getRaster().getPixels(0, 0, 3, 1, new int[3])).containsExactly(0, 51, 255);
  }
}
