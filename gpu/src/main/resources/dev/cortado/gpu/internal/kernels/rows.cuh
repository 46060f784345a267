// Dense rows, whose lanes each hold a batch of BATCH packs in registers. A row of one batch is read
// from memory once, and a longer one again in each pass. RowBatches.java defines the constants.

#include "lanes.cuh"
#include "packs.cuh"

// The packs that one lane takes from a stretch of a row.
struct Batch {
  int64 first;  // The column of the first pack.
  int step;
  int left;  // The columns from the first to the end of the row, or to the end of the stretch.

  FUNCTION bool has(int b) const { return b * step < left; }

  template <typename T> FUNCTION Pack<T, WIDTH> read(const T* row, int b) const {
    return load<WIDTH>(row + first + b * step);
  }

  template <typename T> FUNCTION void read(const T* row, Pack<T, WIDTH>* packs) const {
    UNROLLED(b, BATCH) if (has(b)) packs[b] = read(row, b);
  }

  // Stores `formula(w)` as element w of a pack.
  template <typename T, typename Formula> FUNCTION void write(T* row, int b, Formula formula) const {
    Pack<T, WIDTH> pack;
    UNROLLED(w, WIDTH) pack.lanes[w] = Stored<T>::of(formula(w));
    store(row + first + b * step, pack);
  }
};

#define FOR_EACH_PACK(b, batch) UNROLLED(b, BATCH) if (batch.has(b))

// Visits this lane's batches, which are empty if there is no such row.
template <typename Visit> FUNCTION void for_each_batch(int64 length, int64 row, const Rows& rows, Visit visit) {
  const int step = (int)rows.lanes * WIDTH;
  const int64 end = row < rows.count ? length : 0;
  int64 first = rows.lane() * WIDTH;
  do {
    visit(Batch{first, step, (int)min(end - first, (int64)(BATCH * step))});
    first += BATCH * step;
  } while (LONG_ROWS && first < end);
}

// Each batch is summed in Value. A lane of a long row has many, and adds them in float64.
template <bool> struct LaneSums { typedef Value Type; };
template <> struct LaneSums<true> { typedef float64 Type; };
typedef LaneSums<LONG_ROWS != 0>::Type LaneSum;
