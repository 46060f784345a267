package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.LINE;

import dev.cortado.DType;
import dev.cortado.internal.cpu.conv.Patches.SlidingWindow;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.StridedArray;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Images (N, ..., groups, channels) as tiles read them: in the type of the sums, and with the
 * values of a pixel together. They are copied only if they are not like that already.
 */
final class ConvImages {
  /** The layout, in which addresses count from what {@link #load} returns. */
  final StridedArray layout;

  private final StridedArray source;

  /** The copy with its padding, and the part of it that the images fill; null if there is none. */
  private final @Nullable StridedArray whole;

  private final StridedArray filled;
  private final long bytes;

  /** Plans to read the images alone, whose address is 0. */
  static ConvImages of(StridedArray images, ConvColumns columns) {
    return new ConvImages(images, List.of(), columns);
  }

  /** Plans to read dense lines of pixels, with zeros wherever the windows leave the bounds. */
  static ConvImages padded(StridedArray images, List<SlidingWindow> windows, ConvColumns columns) {
    return new ConvImages(images, windows, columns);
  }

  private ConvImages(StridedArray images, List<SlidingWindow> windows, ConvColumns columns) {
    source = columns.arrange(images);
    DType type = columns.type();
    long[] sizes = source.sizes();
    boolean usable =
        source.type() == type
            && source.isDenseFrom(windows.isEmpty() ? -2 : -3)
            && (!columns.lanewise() || columns.count() == columns.padded());
    for (int i = 0; i < windows.size(); i++) {
      SlidingWindow window = windows.get(i);
      sizes[1 + i] = Math.max(sizes[1 + i], window.highest() + 1) + Math.max(0, -window.lowest());
      usable &= sizes[1 + i] == source.size(1 + i);
    }
    if (usable) {
      layout = images;
      filled = source;
      whole = null;
      bytes = 0;
      return;
    }
    StridedArray copy = StridedArray.rowMajor(0, type, sizes);
    // The extra line is room for a vector that starts at the last element.
    bytes = copy.count() * type.bytes() + LINE;
    whole = copy;
    for (int i = 0; i < windows.size(); i++) {
      copy = copy.slice(1 + i, Math.max(0, -windows.get(i).lowest()), source.size(1 + i), 1);
    }
    filled = copy;
    layout = columns.arrange(copy);
  }

  boolean isCopied() {
    return whole != null;
  }

  /** Takes the address of the images, and returns that from which the layout counts. */
  long load(long address, KernelWorkspace workspace) {
    if (whole == null) {
      return address;
    }
    long copy = workspace.bytes(bytes);
    StridedArray rest = whole.movedBy(copy);
    long before = filled.address();
    for (int axis = 1; axis < whole.axes().size() - 2; axis++) {
      if (whole.size(axis) > filled.size(axis)) {
        long start = before / whole.stride(axis);
        long end = start + filled.size(axis);
        before %= whole.stride(axis);
        rest.slice(axis, 0, start, 1).zero();
        rest.slice(axis, end, whole.size(axis) - end, 1).zero();
        rest = rest.slice(axis, start, filled.size(axis), 1);
      }
    }
    source.movedBy(address).copyTo(rest);
    return copy;
  }
}
