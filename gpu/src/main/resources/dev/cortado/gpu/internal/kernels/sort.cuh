// The arguments of every pass of a sort or a selection. GpuSort.java fills them in.

#include "lanes.cuh"
#include "packs.cuh"
#include "sort_entries.cuh"

// The first pass reads the source, and the last may write indices. All else is dense entries.
struct Pass {
  LoopsOf<Index, RANK, 2> lines;
  int64 length;
  int64 kept;  // How many of the first entries of a line are wanted.
  const Element* source;
  int64 source_stride;
  const Entry* from;
  int64* indices;
  int64 index_stride;
  Entry* to;
};

struct Line {
  const Pass& pass;
  const int64 number;
  Index starts[2] = {};

  FUNCTION Line(const Pass& pass, int64 number) : pass(pass), number(number) { pass.lines.advance(number, starts); }

  // Sets each entry k to that at `first + k * step`, or to padding from `first + count` on.
  template <int N> FUNCTION void read(int64 first, int step, int count, Entry (&entries)[N]) const {
    if (pass.from) {
      const Entry* from = pass.from + number * pass.length + first;
      UNROLLED(k, N) entries[k] = k * step < count ? from[k * step] : last_entry();
      return;
    }
    const Index stride = pass.source_stride, start = starts[0] + (Index)first * stride;
    Element elements[N] = {};
    UNROLLED(k, N) if (k * step < count) elements[k] = pass.source[start + k * step * stride];
    UNROLLED(k, N) {
      int64 key;
      key_of(0, elements[k], key);
      entries[k] = k * step < count ? Entry::of(Entry::key_of(key), first + k * step) : last_entry();
    }
  }

  FUNCTION void write(int64 i, Entry entry) const {
    if (pass.to) {
      pass.to[number * pass.length + i] = entry;
    } else {
      pass.indices[starts[1] + (Index)i * (Index)pass.index_stride] = entry.position();
    }
  }
};
