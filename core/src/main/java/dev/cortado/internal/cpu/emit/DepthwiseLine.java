package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One line of a 3 x 3 depthwise convolution of channels-last images. For each vector of channels,
 * the weights stay in registers and the window slides along the line, so a pixel is loaded once. A
 * sum starts from the bias, and adds the window's columns in order.
 */
public abstract class DepthwiseLine {
  public static final int SIDE = 3;

  /** The most channels, and the most pixels in a line. */
  public static final int MAX_COUNT = 0xFFFF;

  private record Key(DType type, int lanes, int stride) {}

  private static final Map<Key, DepthwiseLine> CACHE = new ConcurrentHashMap<>();

  /** Returns the kernel for a stride of 1 or 2, with the widest vectors that the channels fill. */
  public static DepthwiseLine of(DType type, int channels, int stride) {
    int lanes = GemmTiles.dividing(type, Integer.highestOneBit(channels)).lanes();
    return CACHE.computeIfAbsent(
        new Key(type, lanes, stride),
        key ->
            Bytecode.implement(
                DepthwiseLine.class,
                "DepthwiseLine_" + type + "_" + lanes + "_stride_" + stride,
                code -> new LineEmitter(code, key).emit()));
  }

  /**
   * Computes a dense line of at least one pixel. Only the outer rows and columns of the input may
   * be padding, whose addresses point to a pixel of zeros.
   *
   * @param table the address of nine longs, each three of which point to a column's pixels from the
   *     top: the input's first column, its second, and its last
   * @param step the distance in bytes between the input's columns
   * @param topMask 0 if the top row is padding, and otherwise -1; likewise for the bottom row
   * @param weights (3, 3, channels)
   */
  public abstract void run(
      int channels,
      int pixels,
      long table,
      long step,
      long topMask,
      long bottomMask,
      long weights,
      long bias,
      long result);

  private static final class LineEmitter extends Emitter {
    private static final long OFFSET_MASK = (1L << 48) - 1;

    // The parameters of run.
    private static final int CHANNELS = 0;
    private static final int PIXELS = 1;
    private static final int TABLE = 2;
    private static final int STEP = 3;
    private static final int TOP_MASK = 4;
    private static final int BOTTOM_MASK = 5;
    private static final int WEIGHTS = 6;
    private static final int BIAS = 7;
    private static final int RESULT = 8;

    private final DType type;
    private final int stride;
    private final Local[] weights = new Local[SIDE * SIDE];

    // Slots: the table, the bytes of a result pixel, and the offset of the current channels.
    private int table;
    private int pixelBytes;
    private int channel;

    LineEmitter(CodeBuilder code, Key key) {
      super(code, key.lanes);
      type = key.type;
      stride = key.stride;
    }

    void emit() {
      skipFirstCompiler();
      table = maskedParameter(TABLE, Raw.ADDRESS_MASK);
      code.iload(code.parameterSlot(CHANNELS)).i2l().loadConstant((long) type.bytes()).lmul();
      pixelBytes = popMasked(Integer.MAX_VALUE);
      code.iinc(code.parameterSlot(PIXELS), -1);
      loop(code.parameterSlot(CHANNELS), MAX_COUNT, lanes.count(), this::slide);
    }

    private void slide(int firstChannel) {
      channel = overlappingOffset(firstChannel, code.parameterSlot(CHANNELS), type);
      int first = atChannel(() -> code.lload(code.parameterSlot(WEIGHTS)));
      Arrays.setAll(weights, tap -> lanes.load(type, pixel(first, () -> code.loadConstant(tap))));
      int biasAddress = atChannel(() -> code.lload(code.parameterSlot(BIAS)));
      Local bias = lanes.load(type, () -> code.lload(biasAddress));
      int result = atChannel(() -> code.lload(code.parameterSlot(RESULT)));
      int[] second = column(1);
      // The sums of the windows that have had one column and, with stride 1, two.
      Local one = add(bias, 0, load(column(0)));
      Local two = one;
      if (stride == 1) {
        Local[] values = load(second);
        two = add(one, 1, values);
        one = add(bias, 0, values);
      }
      Local hadOne = one;
      Local hadTwo = two;
      int last = code.parameterSlot(PIXELS);
      loop(
          last,
          MAX_COUNT,
          1,
          x -> {
            Local before = stride == 1 ? hadTwo : add(hadOne, 1, load(second, x, 0));
            Local[] values = load(second, x, 1);
            lanes.store(add(before, 2, values), type, pixel(result, () -> code.iload(x)));
            if (stride == 1) {
              hadTwo.assign(code, add(hadOne, 1, values));
            }
            hadOne.assign(code, add(bias, 0, values));
          });
      Local before = stride == 1 ? hadTwo : add(hadOne, 1, load(second, last, 0));
      lanes.store(add(before, 2, load(column(2))), type, pixel(result, () -> code.iload(last)));
    }

    private Local add(Local sum, int column, Local[] values) {
      Local total = sum;
      for (int row = 0; row < SIDE; row++) {
        total = lanes.apply(Opcode.FMA, type, values[row], weights[row * SIDE + column], total);
      }
      return total;
    }

    /** Returns the slots of the addresses of one of the table's columns. */
    private int[] column(int index) {
      int[] slots = new int[SIDE];
      for (int row = 0; row < SIDE; row++) {
        Runnable entry = plus(() -> code.lload(table), ((long) index * SIDE + row) * Long.BYTES);
        slots[row] = atChannel(() -> scalar.load(DType.INT64, entry).push(code));
      }
      return slots;
    }

    private Local[] load(int[] column) {
      Local[] values = new Local[SIDE];
      Arrays.setAll(values, row -> lanes.load(type, () -> code.lload(column[row])));
      return values;
    }

    /** Loads the column that is {@code x * stride + extra} past another. */
    private Local[] load(int[] column, int x, int extra) {
      code.iload(x).loadConstant(stride).imul().loadConstant(extra).iadd().i2l();
      code.lload(code.parameterSlot(STEP)).lmul();
      int offset = popMasked(OFFSET_MASK);
      Local[] values = new Local[SIDE];
      for (int row = 0; row < SIDE; row++) {
        int start = column[row];
        int mask = code.parameterSlot(row == 0 ? TOP_MASK : BOTTOM_MASK);
        Runnable address =
            row == 1
                ? () -> code.lload(offset).lload(start).ladd()
                : () -> code.lload(offset).lload(mask).land().lload(start).ladd();
        values[row] = lanes.load(type, address);
      }
      return values;
    }

    private int atChannel(Runnable pushPixel) {
      pushPixel.run();
      code.lload(channel).ladd();
      return popMasked(Raw.ADDRESS_MASK);
    }

    private Runnable pixel(int start, Runnable pushIndex) {
      return () -> {
        pushIndex.run();
        code.i2l().lload(pixelBytes).lmul().lload(start).ladd();
      };
    }
  }
}
