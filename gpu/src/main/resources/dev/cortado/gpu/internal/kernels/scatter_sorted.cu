// Scatter-add through sorted indices. A group is a line of indices, which all its columns share. A
// run is a group's sorted entries that have one index, and one thread sums it for a pack of columns,
// so sums need no atomics. A long run is summed as a tree: each aligned block of 32, 32 * 32, ...
// entries inside a run gets a partial sum, in a launch for each such level.

#include "packs.cuh"
#include "sort_entries.cuh"

typedef LoopsOf<Index, RANK, 3> Loops;
typedef Pack<Sum, WIDTH> Sums;
enum { UPDATES, INDICES, OUTPUT };

// How many updates a thread loads before it adds the first.
const int BATCH = 4;

struct Scatter {
  int64 length;
  int64 update_stride;
  int64 index_stride;
  int64 levels;
  const Update* updates;
  const Entry* entries;
  Sums* partials;  // For each level from 1: (groups, blocks, columns).
};

// One thread's place: a pack of columns, and an entry or a block of a group.
struct Task {
  const Scatter& scatter;
  const int64 groups, columns;
  int64 group, column, place;
  Index starts[3] = {};
  const Entry* entries;

  FUNCTION Task(const Scatter& scatter, const Loops& all_groups, const Loops& all_columns, Index places, Index i)
      : scatter(scatter), groups(all_groups.count), columns(all_columns.count) {
    const Index row = i / (Index)columns;
    column = i - row * (Index)columns;
    group = row / places;
    place = row - (Index)group * places;
    all_groups.advance(group, starts);
    all_columns.advance(column, starts);
    entries = scatter.entries + group * scatter.length;
  }

  FUNCTION Sums* partial(int level, int64 block) const {
    int64 earlier = 0;
    for (int lower = 1; lower < level; lower++) earlier += groups * (scatter.length >> LEVEL_BITS * lower);
    return scatter.partials + (earlier + group * (scatter.length >> LEVEL_BITS * level) + block) * columns + column;
  }

  // Adds the entries in a range, which the level's blocks must fill exactly.
  FUNCTION void add(int level, int64 first, int64 end, Sums& sums) const {
    const int count = (end - first) >> LEVEL_BITS * level;
    if (level > 0) {
      const Sums* parts = partial(level, first >> LEVEL_BITS * level);
#pragma unroll 4
      for (int i = 0; i < count; i++) {
        const Sums part = parts[i * columns];
        UNROLLED(w, WIDTH) add_partial(0, part.lanes[w], sums.lanes[w], sums.lanes[w]);
      }
      return;
    }
    for (int i = 0; i < count; i += BATCH) {
      Index positions[BATCH];
      Pack<Update, WIDTH> packs[BATCH];
      UNROLLED(b, BATCH) if (i + b < count) positions[b] = entries[first + i + b].position();
      UNROLLED(b, BATCH) if (i + b < count) {
        packs[b] = load<WIDTH>(scatter.updates + (starts[UPDATES] + positions[b] * (Index)scatter.update_stride));
      }
      UNROLLED(b, BATCH) if (i + b < count) {
        UNROLLED(w, WIDTH) add_update(0, packs[b].lanes[w], sums.lanes[w], sums.lanes[w]);
      }
    }
  }

  // Finds the end of the run that starts here, in steps that double and then halve.
  FUNCTION int64 end_of_run(Key key) const {
    const auto is_in_run = [&](int64 i) { return i < scatter.length && entries[i].key() == key; };
    int64 last = place, step = 1;
    for (; is_in_run(last + step); step *= 2) last += step;
    for (step /= 2; step > 0; step /= 2) last += is_in_run(last + step) ? step : 0;
    return last + 1;
  }
};

extern "C" __global__ void scatter_partials(Scatter scatter, Loops groups, Loops columns, int64 level) {
  const int64 size = 1LL << LEVEL_BITS * level, blocks = scatter.length >> LEVEL_BITS * level;
  FOR_EACH(Index, i, (Index)(groups.count * blocks * columns.count)) {
    const Task task(scatter, groups, columns, blocks, i);
    const int64 first = task.place * size;
    if (task.entries[first].key() != task.entries[first + size - 1].key()) continue;
    Sums sums;
    // Only -0 is an identity: 0 would turn a sum of -0 into 0.
    UNROLLED(w, WIDTH) sums.lanes[w] = Stored<Sum>::of(-0.0f);
    task.add(level - 1, first, first + size, sums);
    *task.partial(level, task.place) = sums;
  }
}

extern "C" __global__ void scatter_runs(
    Scatter scatter, Loops groups, Loops columns, const IndexValue* indices, Sum* output, IndexedAxis axis,
    KernelError* error) {
  FOR_EACH(Index, i, (Index)(groups.count * scatter.length * columns.count)) {
    const Task task(scatter, groups, columns, scatter.length, i);
    const Entry head = task.entries[task.place];
    if (task.place > 0 && task.entries[task.place - 1].key() == head.key()) continue;
    const int64 index = indices[task.starts[INDICES] + head.position() * scatter.index_stride];
    if (!axis.check_index(index, error)) continue;
    Sum* target = output + task.starts[OUTPUT] + index * axis.stride;
    Sums sums = load<WIDTH>(target);
    const int64 end = task.end_of_run(head.key());
    // Blocks grow until the next larger one would pass the end, and then shrink.
    int level = 0;
    for (int64 first = task.place; first < end;) {
      const int64 size = 1LL << LEVEL_BITS * level, larger = size << LEVEL_BITS;
      const int64 boundary = (first + larger - 1) & -larger;
      const bool grows = level < scatter.levels && boundary + larger <= end;
      const int64 stop = grows ? boundary : end & -size;
      task.add(level, first, stop, sums);
      first = stop;
      level += grows ? 1 : -1;
    }
    store(target, sums);
  }
}
