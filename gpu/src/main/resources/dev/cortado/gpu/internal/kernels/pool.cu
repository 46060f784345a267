// Pooling and its gradient. A thread computes WIDTH channels of one pixel of the result, so a
// gradient is gathered from the windows that cover the pixel, and needs no atomics.

#include "packs.cuh"

typedef Pack<Value, WIDTH> Values;

// Depth, height and width, of which the last AXES are in use.
struct Point { Index z, y, x; };

struct Range { Index first, end; };

// The windows along one axis, as PoolKernel.Axis describes them. Index arithmetic takes longer than
// the loads, so a small square window has its SIZE and STRIDE compiled in. For others both are 0.
struct Axis {
  int64 inputs;
  int64 outputs;
  int64 any_extent;
  int64 any_stride;
  int64 padding;
  int64 any_dilation;
  int64 counts_padding;

  FUNCTION Index extent() const { return SIZE ? SIZE : any_extent; }
  FUNCTION Index stride() const { return SIZE ? STRIDE : any_stride; }
  FUNCTION Index dilation() const { return SIZE || ADAPTIVE ? 1 : any_dilation; }

  // The part of a window that is inside the input.
  FUNCTION Range window(Index number) const {
    const Index in = inputs, out = outputs, pad = padding, start = number * stride();
    if (ADAPTIVE) return {number * in / out, ((number + 1) * in + out - 1) / out};
    const Index first = start >= pad ? start - pad : dilation() - 1 - (pad - start - 1) % dilation();
    return {first, min(in, start + extent() - pad)};
  }

  FUNCTION Index last(Range window) const { return window.end - 1 - (window.end - 1 - window.first) % dilation(); }

  // The windows that reach over a position. Dilated ones may step over it.
  FUNCTION Range windows_over(Index position) const {
    const Index in = inputs, out = outputs, padded = position + (Index)padding;
    if (ADAPTIVE) return {position * out / in, ((position + 1) * out + in - 1) / in};
    return {padded < extent() ? 0 : (padded - extent()) / stride() + 1, min(out, padded / stride() + 1)};
  }

  FUNCTION bool skips(Index number, Index position) const {
    return dilation() > 1 && (position + (Index)padding - number * stride()) % dilation() != 0;
  }

  FUNCTION Value divisor(Index number) const {
    const Range inside = window(number);
    const Index padded_rest = (Index)(inputs + 2 * padding) - number * stride();
    return counts_padding ? min(extent(), padded_rest) : inside.end - inside.first;
  }
};

struct Box { Range z, y, x; };

struct Windows {
  Axis z, y, x;

  FUNCTION Box at(Point p) const {
    return {AXES > 2 ? z.window(p.z) : Range{0, 1}, AXES > 1 ? y.window(p.y) : Range{0, 1}, x.window(p.x)};
  }

  FUNCTION Value divisor(Point p) const {
    return (AXES > 2 ? z.divisor(p.z) : 1) * (AXES > 1 ? y.divisor(p.y) : 1) * x.divisor(p.x);
  }

  template <typename Visit> FUNCTION void for_each_pixel(Point window, Visit visit) const {
    const Box box = at(window);
    for (Index k = box.z.first; k < box.z.end; k += AXES > 2 ? z.dilation() : 1) {
#pragma unroll 1
      for (Index j = box.y.first; j < box.y.end; j += AXES > 1 ? y.dilation() : 1) {
        UNROLLED(i, SIZE) if (box.x.first + i < box.x.end) visit(Point{k, j, box.x.first + i});
#pragma unroll 1
        for (Index i = box.x.first; !SIZE && i < box.x.end; i += x.dilation()) visit(Point{k, j, i});
      }
    }
  }

  // Visits the pixels of a window of fixed size that come before one of them in row-major order.
  template <typename Visit> FUNCTION void for_each_before(const Box& box, Point own, Visit visit) const {
    for (Index k = box.z.first; k <= own.z; k++) {
#pragma unroll 1
      for (Index j = box.y.first; j < (k < own.z ? box.y.end : own.y + 1); j++) {
        const Index end = k < own.z || j < own.y ? box.x.end : own.x;
        UNROLLED(i, SIZE) if (box.x.first + i < end) visit(Point{k, j, box.x.first + i});
      }
    }
  }

  template <typename Visit> FUNCTION void for_each_window(Point pixel, Visit visit) const {
    const Range planes = AXES > 2 ? z.windows_over(pixel.z) : Range{0, 1};
    const Range rows = AXES > 1 ? y.windows_over(pixel.y) : Range{0, 1};
    const Range columns = x.windows_over(pixel.x);
    for (Index k = planes.first; k < planes.end; k++) {
      if (AXES > 2 && z.skips(k, pixel.z)) continue;
#pragma unroll 1
      for (Index j = rows.first; j < rows.end; j++) {
        if (AXES > 1 && y.skips(j, pixel.y)) continue;
#pragma unroll 1
        for (Index i = columns.first; i < columns.end; i++) {
          if (!x.skips(i, pixel.x)) visit(Point{k, j, i});
        }
      }
    }
  }

  // Moves to the previous pixel of a window in row-major order, if there is one.
  FUNCTION bool step_back(const Box& box, Point& p) const {
    if (p.x > box.x.first) {
      p.x -= x.dilation();
    } else if (AXES > 1 && p.y > box.y.first) {
      p = {p.z, p.y - y.dilation(), x.last(box.x)};
    } else if (AXES > 2 && p.z > box.z.first) {
      p = {p.z - z.dilation(), y.last(box.y), x.last(box.x)};
    } else {
      return false;
    }
    return true;
  }
};

struct Task {
  Index image;
  Index channel;
  Point point;
};

// Divides numbers below 2^31 by a multiplication: see Granlund and Montgomery (1994).
struct Radix {
  int64 size;
  int64 multiplier;
  int64 shift;

  FUNCTION Index take_digit(Index& number) const {
    const Index rest = sizeof(Index) == 4 ? (uint64)number * (uint32)multiplier >> (int)shift : number / size;
    const Index digit = number - rest * (Index)size;
    number = rest;
    return digit;
  }
};

// Adjacent threads take adjacent packs of channels, or adjacent pixels if the channels come first
// in memory. So one of the two counts of packs is 1.
struct Tasks {
  int64 count;
  Radix inner_packs;
  Radix width;
  Radix height;
  Radix depth;
  Radix outer_packs;

  FUNCTION Task operator[](Index i) const {
    const Index inner = inner_packs.take_digit(i), x = width.take_digit(i);
    const Index y = AXES > 1 ? height.take_digit(i) : 0, z = AXES > 2 ? depth.take_digit(i) : 0;
    const Index outer = outer_packs.take_digit(i);
    return {i, (inner + outer) * WIDTH, {z, y, x}};
  }
};

struct Images {
  Element* elements;
  int64 image_stride;
  int64 channel_stride;
  int64 z_stride;
  int64 y_stride;
  int64 x_stride;

  FUNCTION Element* at(const Task& task, Point p) const {
    const Index start = task.image * (Index)image_stride + task.channel * (Index)channel_stride;
    return elements + (start + p.z * (Index)z_stride + p.y * (Index)y_stride + p.x * (Index)x_stride);
  }

  FUNCTION Values read(const Task& task, Point p) const {
    const Element* first = at(task, p);
    Values values;
    if (PACKED) {
      const Pack<Element, WIDTH> pack = load<WIDTH>(first);
      UNROLLED(c, WIDTH) values.lanes[c] = widen(pack.lanes[c]);
    } else {
      UNROLLED(c, WIDTH) values.lanes[c] = widen(first[c * (Index)channel_stride]);
    }
    return values;
  }

  FUNCTION void write(const Task& task, const Values& values) const {
    Pack<Element, WIDTH> pack;
    UNROLLED(c, WIDTH) pack.lanes[c] = Stored<Element>::of(values.lanes[c]);
    store(at(task, task.point), pack);
  }
};

struct Maximum {
  Values best;

  FUNCTION Maximum() { UNROLLED(c, WIDTH) best.lanes[c] = bitcast((int32)0xFF800000u); }
  FUNCTION void add(const Values& values) { UNROLLED(c, WIDTH) best.lanes[c] = float_max(best.lanes[c], values.lanes[c]); }
};

extern "C" __global__ void pool_max(Tasks tasks, Windows windows, Images x, Images y) {
  FOR_EACH(Index, i, (Index)tasks.count) {
    const Task task = tasks[i];
    Maximum maximum;
    windows.for_each_pixel(task.point, [&](Point pixel) { maximum.add(x.read(task, pixel)); });
    y.write(task, maximum.best);
  }
}

extern "C" __global__ void pool_average(Tasks tasks, Windows windows, Images x, Images y) {
  FOR_EACH(Index, i, (Index)tasks.count) {
    const Task task = tasks[i];
    Values sum = {};
    windows.for_each_pixel(task.point, [&](Point pixel) {
      const Values values = x.read(task, pixel);
      UNROLLED(c, WIDTH) sum.lanes[c] += values.lanes[c];
    });
    const Value divisor = windows.divisor(task.point);
    UNROLLED(c, WIDTH) sum.lanes[c] /= divisor;
    y.write(task, sum);
  }
}

FUNCTION bool is_maximum(Value value, Value best) { return (value == best) | (value != value); }

// A bit for each channel in which a pixel is its window's maximum.
FUNCTION uint32 maxima(const Values& pixel, const Values& best) {
  uint32 bits = 0;
  UNROLLED(c, WIDTH) bits |= is_maximum(pixel.lanes[c], best.lanes[c]) ? 1 << c : 0;
  return bits;
}

// The first maximum of a window gets its gradient.
extern "C" __global__ void pool_max_gradient(
    Tasks tasks, Windows windows, Images x, Images y, Images gradient, Images result) {
  FOR_EACH(Index, i, (Index)tasks.count) {
    const Task task = tasks[i];
    const Values own = x.read(task, task.point);
    Values sum = {};
    windows.for_each_window(task.point, [&](Point window) {
      const Values best = y.read(task, window), share = gradient.read(task, window);
      const Box box = windows.at(window);
      if (SIZE) {
        Maximum earlier;
        bool is_first = true;
        windows.for_each_before(box, task.point, [&](Point p) {
          earlier.add(x.read(task, p));
          is_first = false;
        });
        UNROLLED(c, WIDTH) {
          const bool is_late = !is_first & is_maximum(earlier.best.lanes[c], best.lanes[c]);
          if (is_maximum(own.lanes[c], best.lanes[c]) & !is_late) sum.lanes[c] += share.lanes[c];
        }
        return;
      }
      // The search stops at the nearest earlier maximum, so even a window of ties takes linear work.
      uint32 wins = maxima(own, best);
      for (Point p = task.point; wins && windows.step_back(box, p);) wins &= ~maxima(x.read(task, p), best);
      UNROLLED(c, WIDTH) if (wins >> c & 1) sum.lanes[c] += share.lanes[c];
    });
    result.write(task, sum);
  }
}

extern "C" __global__ void pool_average_gradient(Tasks tasks, Windows windows, Images gradient, Images result) {
  FOR_EACH(Index, i, (Index)tasks.count) {
    const Task task = tasks[i];
    Values sum = {};
    windows.for_each_window(task.point, [&](Point window) {
      const Values share = gradient.read(task, window);
      const Value factor = 1 / windows.divisor(window);
      UNROLLED(c, WIDTH) sum.lanes[c] = fma(share.lanes[c], factor, sum.lanes[c]);
    });
    result.write(task, sum);
  }
}
