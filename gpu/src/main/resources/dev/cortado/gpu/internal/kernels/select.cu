// Selects the `kept` first entries of each chunk of a line without sorting, and leaves them in their
// order. A warp holds a chunk in registers, and finds the key that divides it a bit at a time.

#include "sort.cuh"

const int CHUNK = 32 * ITEMS;

extern "C" __global__ void __launch_bounds__(THREADS) select_chunks(Pass pass, int64 new_length, Rows tasks) {
  const int lane = tasks.lane();
  const int64 chunks = (pass.length + CHUNK - 1) / CHUNK;
  FOR_EACH_ROW(task, tasks) {
    if (task >= tasks.count) continue;
    const Line line(pass, task / chunks);
    const int64 chunk = task - line.number * chunks;
    const int size = min(pass.length - chunk * CHUNK, (int64)CHUNK), wanted = min(size, (int)pass.kept);
    Entry entries[ITEMS];
    line.read(chunk * CHUNK + lane, 32, size - lane, entries);

    // Finds a key that has no more than the wanted number below it, and enough ties for the rest.
    Key threshold = 0;
    int below = 0;
    for (Key bit = ~(~(Key)0 >> 1); bit != 0 && below < wanted; bit >>= 1) {
      int count = 0;
      UNROLLED(k, ITEMS) count += entries[k].key() < (threshold | bit);
      count = all_reduce<Sum>(count, 32);
      if (count <= wanted) {
        threshold |= bit;
        below = count;
      }
    }

    Entry* to = pass.to + line.number * new_length + chunk * pass.kept;
    const uint32 earlier_lanes = (1u << lane) - 1;
    int ties_wanted = wanted - below;
    UNROLLED(k, ITEMS) {
      bool chosen = entries[k].key() < threshold;
      if (ties_wanted > 0) {
        const bool tied = entries[k].key() == threshold;
        const uint32 ties = __ballot_sync(WHOLE_WARP, tied);
        chosen |= tied && __popc(ties & earlier_lanes) < ties_wanted;
        ties_wanted -= __popc(ties);
      }
      const uint32 all_chosen = __ballot_sync(WHOLE_WARP, chosen);
      if (chosen) to[__popc(all_chosen & earlier_lanes)] = entries[k];
      to += __popc(all_chosen);
    }
  }
}
