package dev.cortado.io.internal.image;

import java.util.Arrays;

/**
 * Converts a pixel's samples to RGB. No ICC profile or gamma curve is applied.
 *
 * @param bands the number of samples in a pixel, without alpha
 */
record ColorConversion(int bands, Conversion conversion) {
  /** Where a conversion whose colours can be transparent writes the opacity, after the RGB. */
  static final int OPACITY = 3;

  /** Converts one pixel, whose samples are scaled to [0, 1]. */
  interface Conversion {
    void toRgb(float[] samples, float[] rgb);
  }

  static final ColorConversion GRAY =
      new ColorConversion(1, (s, rgb) -> set(rgb, s[0], s[0], s[0]));
  static final ColorConversion RGB = new ColorConversion(3, (s, rgb) -> set(rgb, s[0], s[1], s[2]));
  static final ColorConversion CMYK =
      new ColorConversion(
          4,
          (s, rgb) -> {
            float white = 1 - s[3];
            set(rgb, (1 - s[0]) * white, (1 - s[1]) * white, (1 - s[2]) * white);
          });

  /** The luma weights of ITU-R BT.601. */
  static final double[] LUMA = {0.299, 0.587, 0.114};

  /** Returns this conversion for samples that are stored inverted. */
  ColorConversion inverted() {
    return new ColorConversion(
        bands,
        (s, rgb) -> {
          for (int band = 0; band < bands; band++) {
            s[band] = 1 - s[band];
          }
          conversion.toRgb(s, rgb);
        });
  }

  /** Returns this conversion with one colour transparent. */
  ColorConversion withTransparent(float[] key) {
    return new ColorConversion(
        bands,
        (s, rgb) -> {
          conversion.toRgb(s, rgb);
          if (Arrays.equals(rgb, 0, 3, key, 0, 3)) {
            rgb[OPACITY] = 0;
          }
        });
  }

  /** Returns the conversion of indices into a palette of packed ARGB colours. */
  static ColorConversion palette(int[] argb, int bits) {
    float[] table = new float[4 * argb.length];
    for (int i = 0; i < table.length; i++) {
      table[i] = (Integer.rotateLeft(argb[i / 4], 16 + 8 * (i % 4)) & 0xFF) / 255f;
    }
    float fullScale = (1 << bits) - 1;
    return new ColorConversion(
        1,
        (s, rgb) -> {
          int at = 4 * Math.round(s[0] * fullScale);
          set(rgb, table[at], table[at + 1], table[at + 2]);
          rgb[OPACITY] = table[at + 3];
        });
  }

  /** Returns JPEG's YCbCr, which uses the whole range of its samples. */
  static ColorConversion yCbCr(int bits) {
    return bits == Byte.SIZE
        ? new ColorConversion(3, ColorConversion::jfifToRgb)
        : yCbCr(bits, LUMA, fullRange(bits));
  }

  /**
   * Applies JFIF's formulas, with its five-digit coefficients, in 16-bit fixed point. That gives
   * Pillow's bytes; floats round a few colours the other way, which a pretrained network notices.
   */
  private static void jfifToRgb(float[] samples, float[] rgb) {
    int y = Math.round(samples[0] * 255);
    int cb = Math.round(samples[1] * 255) - 128;
    int cr = Math.round(samples[2] * 255) - 128;
    set(
        rgb,
        plusChroma(y, fixed(1.402) * cr),
        plusChroma(y, -fixed(0.34414) * cb - fixed(0.71414) * cr),
        plusChroma(y, fixed(1.772) * cb));
  }

  private static int fixed(double coefficient) {
    return (int) (coefficient * (1 << 16) + 0.5);
  }

  private static float plusChroma(int luma, int fixedChroma) {
    return Math.clamp(luma + ((fixedChroma + (1 << 15)) >> 16), 0, 255) / 255f;
  }

  /**
   * Returns YCbCr as section 21 of TIFF 6.0 defines it. The result is rounded to the samples'
   * depth, as other decoders round it.
   *
   * @param reference the codes of black and of white in each of the three bands
   */
  static ColorConversion yCbCr(int bits, double[] luma, double[] reference) {
    float max = (1L << bits) - 1;
    float[] zero = new float[3];
    float[] gain = new float[3];
    for (int band = 0; band < 3; band++) {
      zero[band] = (float) reference[2 * band];
      double range = band == 0 ? max : (max - 1) / 2;
      gain[band] = (float) (range / (reference[2 * band + 1] - reference[2 * band]));
    }
    float redFromCr = (float) (2 - 2 * luma[0]);
    float blueFromCb = (float) (2 - 2 * luma[2]);
    float greenFromCr = (float) (-redFromCr * luma[0] / luma[1]);
    float greenFromCb = (float) (-blueFromCb * luma[2] / luma[1]);
    return new ColorConversion(
        3,
        (s, rgb) -> {
          float y = (s[0] * max - zero[0]) * gain[0];
          float cb = (s[1] * max - zero[1]) * gain[1];
          float cr = (s[2] * max - zero[2]) * gain[2];
          set(
              rgb,
              quantize(y + redFromCr * cr, max),
              quantize(y + greenFromCb * cb + greenFromCr * cr, max),
              quantize(y + blueFromCb * cb, max));
        });
  }

  /** Returns the codes of black and of white of YCbCr that has no headroom. */
  static double[] fullRange(int bits) {
    double max = (1L << bits) - 1;
    double middle = 1L << (bits - 1);
    return new double[] {0, max, middle, max, middle, max};
  }

  /** Returns Adobe's YCCK: cyan, magenta and yellow coded like RGB, and inverted black. */
  static ColorConversion ycck(int bits) {
    Conversion inks = yCbCr(bits).conversion;
    return new ColorConversion(
        4,
        (s, rgb) -> {
          inks.toRgb(s, rgb);
          set(rgb, (1 - rgb[0]) * s[3], (1 - rgb[1]) * s[3], (1 - rgb[2]) * s[3]);
        });
  }

  /** Returns CIE L*a*b* under D50 with a* and b* in two's complement. It gives sRGB. */
  static ColorConversion lab(int bits) {
    double step = 1 << (bits - Byte.SIZE);
    double max = (1 << bits) - 1;
    return new ColorConversion(
        3,
        (s, rgb) -> {
          double fy = (100 * s[0] + 16) / 116.0;
          double x = 0.96422 * labToLinear(fy + signed(s[1] * max / step) / 500);
          double y = labToLinear(fy);
          double z = 0.82521 * labToLinear(fy - signed(s[2] * max / step) / 200);
          // From XYZ to sRGB, with Bradford's adaptation from D50 to D65.
          set(
              rgb,
              srgbCurve(3.1338561 * x - 1.6168667 * y - 0.4906146 * z),
              srgbCurve(-0.9787684 * x + 1.9161415 * y + 0.0334540 * z),
              srgbCurve(0.0719453 * x - 0.2289914 * y + 1.4052427 * z));
        });
  }

  private static double signed(double unsigned) {
    return unsigned > 128 - 1 / 512.0 ? unsigned - 256 : unsigned;
  }

  private static double labToLinear(double f) {
    return f > 6 / 29.0 ? f * f * f : 108 / 841.0 * (f - 4 / 29.0);
  }

  private static float srgbCurve(double linear) {
    double value =
        linear <= 0.0031308 ? 12.92 * linear : 1.055 * StrictMath.pow(linear, 1 / 2.4) - 0.055;
    return (float) Math.clamp(value, 0, 1);
  }

  private static float quantize(float value, float max) {
    return Math.max(0, Math.min((int) max, (int) (value + 0.5f))) / max;
  }

  private static void set(float[] rgb, float red, float green, float blue) {
    rgb[0] = red;
    rgb[1] = green;
    rgb[2] = blue;
  }
}
