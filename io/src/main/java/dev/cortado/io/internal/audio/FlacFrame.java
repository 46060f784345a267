package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.util.Arrays;

/** Decodes FLAC frames, by section 9 of RFC 9639, and holds the samples of the last one. */
final class FlacFrame {
  private static final int SYNC = 0b111_1111_1111_1100;
  private static final int[] SAMPLE_RATES = {
    0, 88_200, 176_400, 192_000, 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000
  };
  private static final int[] DEPTHS = {0, 8, 12, -1, 16, 20, 24, 32};
  private static final int LEFT_SIDE = 8;
  private static final int SIDE_RIGHT = 9;
  private static final int MID_SIDE = 10;

  /** The coefficients of the fixed predictors, oldest sample first. */
  private static final long[][] FIXED = {{}, {1}, {-1, 2}, {1, -3, 3}, {-1, 4, -6, 4}};

  private final AudioInput input;
  private final FlacBits bits;
  private final int sampleRate;
  private final int depth;
  // Longs, because the difference of two 32-bit channels has 33 bits.
  private final long[][] samples;
  private long offset;
  private long number;
  private int size;

  FlacFrame(AudioInput input, int sampleRate, int channels, int depth) {
    this.input = input;
    this.sampleRate = sampleRate;
    this.depth = depth;
    bits = new FlacBits(input);
    samples = new long[channels][0];
  }

  /** Returns whether a frame's sync code is next. */
  static boolean startsAt(AudioInput input) throws IOException {
    return input.peek(0) == 0xFF && input.peek(1) >> 1 == (SYNC & 0x7F);
  }

  /** Returns the number of the frame or, if block sizes vary, of its first sample. */
  long number() {
    return number;
  }

  /** Returns the number of samples in each channel. */
  int size() {
    return size;
  }

  long[] samples(int channel) {
    return samples[channel];
  }

  /** Decodes the frame whose sync code is next. */
  void decode() throws IOException {
    offset = input.position();
    int layout = header();
    int side = layout == SIDE_RIGHT ? 0 : layout >= LEFT_SIDE ? 1 : -1;
    for (int channel = 0; channel < samples.length; channel++) {
      if (samples[channel].length < size) {
        samples[channel] = new long[size];
      }
      subframe(samples[channel], channel == side ? depth + 1 : depth);
    }
    require(bits.finishFrame(), "fails its checksum");
    if (side >= 0) {
      restoreStereo(layout, samples[0], samples[1]);
    }
  }

  IOException damaged(String problem) {
    return new IOException("it is damaged: the frame at byte " + offset + " " + problem);
  }

  /** Returns the code of the channels' layout. */
  private int header() throws IOException {
    bits.unsigned(16);
    int sizeCode = bits.small(4);
    int rateCode = bits.small(4);
    int layout = bits.small(4);
    int depthCode = bits.small(3);
    int reserved = bits.small(1);
    number = codedNumber();
    size =
        switch (sizeCode) {
          case 0 -> 0;
          case 1 -> 192;
          case 2, 3, 4, 5 -> 144 << sizeCode;
          case 6 -> bits.small(8) + 1;
          case 7 -> bits.small(16) + 1;
          default -> 1 << sizeCode;
        };
    int rate =
        switch (rateCode) {
          case 0 -> sampleRate;
          case 12 -> bits.small(8) * 1000;
          case 13 -> bits.small(16);
          case 14 -> bits.small(16) * 10;
          case 15 -> -1;
          default -> SAMPLE_RATES[rateCode];
        };
    require(bits.checkHeader(), "fails its header's checksum");
    int frameDepth = depthCode == 0 ? depth : DEPTHS[depthCode];
    require(
        reserved == 0 && size > 0 && rate >= 0 && layout <= MID_SIDE && frameDepth > 0,
        "uses a reserved code");
    int channels = layout < LEFT_SIDE ? layout + 1 : 2;
    if (rate != sampleRate || channels != samples.length || frameDepth != depth) {
      throw new IOException(
          "it states %d channels of %d bits at %d Hz, but the frame at byte %d has %d of %d bits at %d Hz"
              .formatted(samples.length, depth, sampleRate, offset, channels, frameDepth, rate));
    }
    return layout;
  }

  /** Reads a number that is coded as in UTF-8, with up to 36 bits. */
  private long codedNumber() throws IOException {
    int first = bits.small(8);
    int length = Integer.numberOfLeadingZeros(~(first << 24));
    require(length != 1 && length < 8, "has a malformed number");
    long value = first & (0x7F >> length);
    for (int i = 1; i < length; i++) {
      require(bits.small(2) == 0b10, "has a malformed number");
      value = value << 6 | bits.unsigned(6);
    }
    return value;
  }

  private void subframe(long[] values, int width) throws IOException {
    // This includes the bit before the type, which must be 0.
    int type = bits.small(7);
    int wasted = bits.small(1) == 0 ? 0 : bits.unary() + 1;
    require(wasted < width, "wastes all its bits");
    width -= wasted;
    if (type == 0) {
      Arrays.fill(values, 0, size, bits.signed(width));
    } else if (type == 1) {
      verbatim(values, 0, size, width);
    } else if (type >= 8 && type - 8 < FIXED.length) {
      warmUp(values, type - 8, width);
      residual(values, type - 8);
      predict(values, FIXED[type - 8], 0);
    } else {
      require(type >= 32 && type < 64, "uses a reserved type of subframe");
      linearPrediction(values, type - 31, width);
    }
    if (wasted > 0) {
      for (int i = 0; i < size; i++) {
        values[i] <<= wasted;
      }
    }
  }

  private void linearPrediction(long[] values, int order, int width) throws IOException {
    warmUp(values, order, width);
    int precision = bits.small(4) + 1;
    int shift = (int) bits.signed(5);
    require(precision < 16 && shift >= 0, "has an invalid predictor");
    long[] coefficients = new long[order];
    for (int i = order - 1; i >= 0; i--) {
      coefficients[i] = bits.signed(precision);
    }
    residual(values, order);
    predict(values, coefficients, shift);
  }

  private void warmUp(long[] values, int order, int width) throws IOException {
    require(order <= size, "has a predictor longer than itself");
    verbatim(values, 0, order, width);
  }

  private void verbatim(long[] values, int from, int to, int width) throws IOException {
    for (int i = from; i < to; i++) {
      values[i] = bits.signed(width);
    }
  }

  private void residual(long[] values, int order) throws IOException {
    int method = bits.small(2);
    int partitionOrder = bits.small(4);
    int partition = size >> partitionOrder;
    require(
        method < 2 && partition << partitionOrder == size && partition >= order,
        "has invalid partitions");
    int parameterBits = 4 + method;
    for (int from = order, to = partition; to <= size; from = to, to += partition) {
      int parameter = bits.small(parameterBits);
      if (parameter == (1 << parameterBits) - 1) {
        verbatim(values, from, to, bits.small(5));
      } else {
        bits.rice(parameter, values, from, to);
      }
    }
  }

  /** Turns the residuals after the warm-up samples into samples. */
  private void predict(long[] values, long[] coefficients, int shift) {
    int order = coefficients.length;
    for (int i = order; i < size; i++) {
      long sum = 0;
      for (int j = 0; j < order; j++) {
        sum += coefficients[j] * values[i - order + j];
      }
      values[i] += sum >> shift;
    }
  }

  private void restoreStereo(int layout, long[] left, long[] right) {
    for (int i = 0; i < size; i++) {
      switch (layout) {
        case LEFT_SIDE -> right[i] = left[i] - right[i];
        case SIDE_RIGHT -> left[i] += right[i];
        default -> {
          long side = right[i];
          long mid = left[i] << 1 | (side & 1);
          left[i] = (mid + side) >> 1;
          right[i] = (mid - side) >> 1;
        }
      }
    }
  }

  private void require(boolean valid, String problem) throws IOException {
    if (!valid) {
      throw damaged(problem);
    }
  }
}
