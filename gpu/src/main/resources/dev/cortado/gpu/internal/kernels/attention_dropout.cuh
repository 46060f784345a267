// Dropout on attention's probabilities. Drawing costs several times all the rest, so if it SAVES, the
// forward pass leaves a bit for each pair in further rows of the statistics: a row for each 32 keys.

#if DROPOUT

// A bit for each of a thread's pairs in a tile.
struct Kept {
  uint32 bits[(COLUMNS + 63) / 64];
  Value scale;

  INLINE Value factor(int i) const { return bits[i / 32] & 1u << i % 32 ? scale : 0; }
};

#define DECLARE_ARGUMENT(n, type, width) type argument##n;
#define LOAD_ARGUMENT(n, type, width) scale = argument##n = *(const type*)p.dropout_arguments[n];
#define PASS_ARGUMENT(n, type, width) argument##n,

struct Dropout {
  DROPOUT_ARGUMENTS(DECLARE_ARGUMENT)
  Value scale;  // The last argument.
  Matrix<Value> statistics;
  int64 start;
  int queries, keys;

  INLINE Dropout(const Problem& p, Index head)
      : statistics(p.matrix<Value>(STATISTICS, head)), start(head * p.keys * p.queries),
        queries(p.queries), keys(p.keys) {
    DROPOUT_ARGUMENTS(LOAD_ARGUMENT)
  }

  template <bool BY_KEY> INLINE Kept draw(int first_row, int first_column) const {
    const int64 down = BY_KEY ? queries : 1, across = BY_KEY ? 1 : queries;
    int64 position = start + (first_row + row_of(0)) * down + (first_column + column_of(0)) * across;
    Kept kept = {{}, scale};
    UNROLLED(word, (COLUMNS + 63) / 64) {
      ROLLED for (int done = 0; done < (COLUMNS < 64 ? COLUMNS / 2 : 32); done += 8, position += 16 * across) {
        uint32 eight = 0;
        UNROLLED(i, 8) {
          Value factor;
          const int64 at = position + 8 * half_of(i) * down + (i / 4 * 8 + i % 2) * across;
          dropout_factor(at, DROPOUT_ARGUMENTS(PASS_ARGUMENT) factor);
          if (factor != 0) eight |= 1 << i;
        }
        kept.bits[word] |= eight << done;
      }
    }
    return kept;
  }

  INLINE uint32& saved(int query, int key) const {
    return (uint32&)statistics.at(2 + min(key, keys - 1) / 32, min(query, queries - 1));
  }

  INLINE void save(const Kept& kept, int first_query, int first_key) const {
    if (SAVES) UNROLLED(word, COLUMNS / 32) UNROLLED(half, 2) {
      uint32 bits = 0;
      UNROLLED(j, 4) bits |= (kept.bits[word / 2] >> (word % 2 * 16 + 4 * j + 2 * half) & 3) << 8 * j;
      bits <<= column_of(0);
      bits |= __shfl_xor_sync(WHOLE_WARP, bits, 1);
      bits |= __shfl_xor_sync(WHOLE_WARP, bits, 2);
      const int query = first_query + row_of(half), key = first_key + 32 * word;
      if (threadIdx.x % 4 == 0 && query < queries && key < keys) saved(query, key) = bits;
    }
  }

  // The forward pass skips tiles that are hidden as a whole, whose bits are therefore arbitrary.
  template <bool BY_KEY> INLINE Kept recall(int first_row, int first_column) const {
    if (!SAVES) return draw<BY_KEY>(first_row, first_column);
    Kept kept = {{}, scale};
    UNROLLED(word, (COLUMNS + 31) / 32) {
      const int column = first_column + 32 * word, row = first_row + row_of(0);
      uint32 sixteen = 0;
      if (BY_KEY) {
        const uint32 of_lane = saved(column + threadIdx.x % 32, row);
        UNROLLED(j, 8) {
          const uint32 bits = __shfl_sync(WHOLE_WARP, of_lane, column_of(j / 2 * 4 + j % 2)) >> row % 32;
          sixteen |= (bits & 1 | bits >> 6 & 4) << (j / 2 * 4 + j % 2);
        }
      } else {
        UNROLLED(half, 2) {
          const uint32 bits = saved(row + 8 * half, column) >> (column % 32 + column_of(0));
          UNROLLED(j, 4) sixteen |= (bits >> 8 * j & 3) << (4 * j + 2 * half);
        }
      }
      kept.bits[word / 2] |= sixteen << word % 2 * 16;
    }
    return kept;
  }
};

#else

struct Kept {
  INLINE Value factor(int) const { return 1; }
};

struct Dropout {
  INLINE Dropout(const Problem&, Index) {}
  template <bool> INLINE Kept draw(int, int) const { return {}; }
  template <bool> INLINE Kept recall(int, int) const { return {}; }
  INLINE void save(const Kept&, int, int) const {}
};

#endif
