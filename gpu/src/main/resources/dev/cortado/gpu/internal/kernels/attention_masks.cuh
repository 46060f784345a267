// Which pairs of a query and a key count in attention.

INLINE Value addend_of(bool8 open) { return open.bits ? 0 : HIDDEN; }
template <typename T> INLINE Value addend_of(T x) { return widen(x); }

// One head's masks. A mask that is the same for all queries, as for padding, is not MASK_VARIES.
struct Masks {
  Matrix<MaskElement> mask;
  int queries, reach, reach_step;
  int keys;  // No query sees a key from here on, so those are never read.
  Value scale;

  INLINE Masks(const Problem& p, Index head)
      : mask(p.matrix<MaskElement>(MASK, head)), queries(p.queries), reach(p.reach),
        reach_step(p.reach_step), keys(p.keys), scale(p.scale * UNIT) {
    if (p.offset) reach += (int)min(max(*p.offset, 0LL), p.keys);
    reach = uniform(reach);
    keys = seen_by(queries - 1);
    while (MASKED && !MASK_VARIES && keys > 0) {
      const int first = (keys - 1) / 64 * 64, key = first + threadIdx.x % 32;
      if (__any_sync(WHOLE_WARP, (addend(0, key) != HIDDEN) | (addend(0, key + 32) != HIDDEN))) break;
      keys = first;
    }
    keys = uniform(keys);
  }

  INLINE int seen_by(int query) const { return min(keys, reach + query * reach_step); }

  INLINE Value addend(int query, int key) const {
    return addend_of(mask.at(MASK_VARIES ? min(query, queries - 1) : 0, min(key, keys - 1)));
  }

  // Tells whether the masks leave this warp's part of a tile as it is, which most tiles are.
  template <bool BY_KEY> INLINE bool leave_alone(int first_row, int first_column) const {
    const int row = first_row + threadIdx.x / 32 * 16, count = BY_KEY ? 16 : COLUMNS;
    const int query = BY_KEY ? first_column : row, key = BY_KEY ? row : first_column;
    if (MASK_VARIES || key + count > seen_by(query)) return false;
    if (!MASKED) return true;
    bool zero = true;
    UNROLLED(i, (count + 31) / 32) zero &= addend(0, key + (32 * i + threadIdx.x % 32) % count) == 0;
    return __all_sync(WHOLE_WARP, zero);
  }

  // Turns dot products into scores.
  template <bool BY_KEY>
  INLINE void apply(Value (&x)[COLUMNS / 2], bool left_alone, int first_row, int first_column) const {
    if (left_alone) {
      UNROLLED(i, COLUMNS / 2) x[i] *= scale;
      return;
    }
    UNROLLED(i, COLUMNS / 2) {
      const int row = first_row + row_of(half_of(i)), column = first_column + column_of(i);
      const int query = BY_KEY ? column : row, key = BY_KEY ? row : column;
      const Value added = MASKED ? addend(query, key) : 0;
      x[i] = key >= seen_by(query) || added == HIDDEN ? HIDDEN : fma(x[i], scale, added);
    }
  }
};
