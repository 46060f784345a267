// Lists the positions at which a mask is true. Each warp takes a span of the mask: it counts in the
// first kernel, and in the second writes after the positions of the earlier spans.

#include "lanes.cuh"
#include "packs.cuh"

const int BATCH = 8;

struct Mask {
  const bool8* flags;
  int64 length;
  int64 stride;
  int64 span;

  // Calls `visit(position, flag)` on the whole warp for each 32 flags, which are false past the end.
  template <typename Visit> FUNCTION void for_each(int64 number, int lane, Visit visit) const {
    const int64 end = min(length, (number + 1) * span);
    for (int64 first = number * span; first < end; first += 32 * BATCH) {
      bool8 batch[BATCH] = {};
      const int64 own = first + lane;
      UNROLLED(b, BATCH) if (own + 32 * b < end) batch[b] = flags[(own + 32 * b) * stride];
      UNROLLED(b, BATCH) visit(own + 32 * b, widen(batch[b]));
    }
  }
};

extern "C" __global__ void count_true(Mask mask, int64* counts, Rows spans) {
  FOR_EACH_ROW(span, spans) {
    int own = 0;
    mask.for_each(span, spans.lane(), [&](int64, bool flag) { own += flag; });
    const int64 count = all_reduce<Sum>((int64)own, 32);
    if (span < spans.count && spans.lane() == 0) counts[span] = count;
  }
}

extern "C" __global__ void write_positions(Mask mask, const int64* counts, int64* positions, int64 room, Rows spans) {
  const int lane = spans.lane();
  FOR_EACH_ROW(span, spans) {
    if (span >= spans.count) continue;
    int64 next = 0;
#pragma unroll 8
    for (int earlier = lane; earlier < (int)span; earlier += 32) next += counts[earlier];
    next = all_reduce<Sum>(next, 32);
    mask.for_each(span, lane, [&](int64 position, bool flag) {
      const uint32 flags = __ballot_sync(WHOLE_WARP, flag);
      const int64 own = next + __popc(flags & ((1u << lane) - 1));
      // Another thread may have changed the mask since the host counted it.
      if (flag && own < room) positions[own] = position;
      next += __popc(flags);
    });
  }
}
