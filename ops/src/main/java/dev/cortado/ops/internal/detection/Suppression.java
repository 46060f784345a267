package dev.cortado.ops.internal.detection;

import java.util.Arrays;

/**
 * The greedy pass of non-maximum suppression. A box can only be suppressed by one that it overlaps,
 * so the kept boxes are filed in the cells of a grid, and a box is compared with those in its
 * cells.
 */
final class Suppression {
  /** A box over more cells than this is filed in one list, which every box is compared with. */
  private static final int MAX_CELLS = 64;

  /** (x1, y1, x2, y2) for each box. */
  private final double[] boxes;

  private final double threshold;

  /** Whether to round each step to float32, which decides an overlap right at the threshold. */
  private final boolean single;

  private final Ruler columns;
  private final Ruler rows;
  private final BoxList[] cells;
  private final BoxList large = new BoxList();
  private final BoxList kept = new BoxList();

  /** Prepares for the boxes from start to before end. */
  private Suppression(double[] boxes, int start, int end, double threshold, boolean single) {
    this.boxes = boxes;
    this.threshold = threshold;
    this.single = single;
    columns = Ruler.fit(boxes, start, end, 0);
    rows = Ruler.fit(boxes, start, end, 1);
    cells = new BoxList[columns.count * rows.count];
    Arrays.setAll(cells, _ -> new BoxList());
  }

  /** Returns which boxes to keep, up to a limit for each group. Each group is a run, best first. */
  static boolean[] run(
      double[] boxes, long[] groups, double threshold, long limit, boolean single) {
    boolean[] keep = new boolean[groups.length];
    for (int start = 0, end = 0; start < groups.length; start = end) {
      while (end < groups.length && groups[end] == groups[start]) {
        end++;
      }
      Suppression group = new Suppression(boxes, start, end, threshold, single);
      long left = limit;
      for (int box = start; box < end && left > 0; box++) {
        keep[box] = group.offer(box);
        left -= keep[box] ? 1 : 0;
      }
    }
    return keep;
  }

  /** Keeps a box unless a kept one suppresses it. */
  private boolean offer(int box) {
    int at = 4 * box;
    if (!(boxes[at] < boxes[at + 2] && boxes[at + 1] < boxes[at + 3])) {
      // It has no area, or is NaN, so it overlaps nothing.
      return true;
    }
    int left = columns.cell(boxes[at]);
    int top = rows.cell(boxes[at + 1]);
    int width = columns.cell(boxes[at + 2]) - left + 1;
    int covered = width * (rows.cell(boxes[at + 3]) - top + 1);
    boolean isLarge = covered > MAX_CELLS;
    if (suppresses(isLarge ? kept : large, at)) {
      return false;
    }
    int corner = top * columns.count + left;
    for (int i = 0; !isLarge && i < covered; i++) {
      if (suppresses(cells[corner + i / width * columns.count + i % width], at)) {
        return false;
      }
    }
    for (int i = 0; !isLarge && i < covered; i++) {
      cells[corner + i / width * columns.count + i % width].add(at);
    }
    if (isLarge) {
      large.add(at);
    }
    kept.add(at);
    return true;
  }

  private boolean suppresses(BoxList others, int a) {
    for (int i = 0; i < others.size; i++) {
      int b = others.offsets[i];
      if (boxes[a] < boxes[b + 2]
          && boxes[b] < boxes[a + 2]
          && boxes[a + 1] < boxes[b + 3]
          && boxes[b + 1] < boxes[a + 3]) {
        double shared = area(a, b);
        if (round(shared / round(round(area(a, a) + area(b, b)) - shared)) > threshold) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns the area that two overlapping boxes share. */
  private double area(int a, int b) {
    double width = Math.min(boxes[a + 2], boxes[b + 2]) - Math.max(boxes[a], boxes[b]);
    double height = Math.min(boxes[a + 3], boxes[b + 3]) - Math.max(boxes[a + 1], boxes[b + 1]);
    return round(round(width) * round(height));
  }

  private double round(double value) {
    return single ? (float) value : value;
  }

  /** The cells along an axis. The first and the last reach to infinity. */
  private record Ruler(double origin, double step, int count) {
    /** Makes cells about as large as the median box, and no more of them than boxes. */
    static Ruler fit(double[] boxes, int start, int end, int axis) {
      int most = (int) Math.sqrt(end - start);
      double[] lows = new double[most];
      double[] extents = new double[most];
      for (int i = 0; i < most; i++) {
        int at = 4 * (start + i * most) + axis;
        lows[i] = boxes[at];
        extents[i] = boxes[at + 2] - boxes[at];
      }
      Arrays.sort(lows);
      Arrays.sort(extents);
      // Leaving out the extremes keeps a stray box from crowding the rest into one cell.
      double origin = lows[most / 32];
      double span = lows[most - 1 - most / 32] - origin;
      double step = Math.max(extents[most / 2], span / most);
      return Double.isFinite(step) && step > 0
          ? new Ruler(origin, step, (int) (span / step) + 1)
          : new Ruler(0, 1, 1);
    }

    int cell(double coordinate) {
      return Math.clamp((long) ((coordinate - origin) / step), 0, count - 1);
    }
  }

  /** A growing list of the offsets of boxes. */
  private static final class BoxList {
    int[] offsets = {};
    int size;

    void add(int offset) {
      if (size == offsets.length) {
        offsets = Arrays.copyOf(offsets, 2 * size + 4);
      }
      offsets[size++] = offset;
    }
  }
}
