// A key and its position in its line. No two are equal, so every sort of them is stable.

template <bool WIDE> struct EntryOf;

template <> struct EntryOf<false> {
  typedef uint32 Key;
  uint64 bits;

  static FUNCTION Key key_of(int64 key) { return key; }
  static FUNCTION EntryOf of(Key key, int64 position) { return {(uint64)key << 32 | (uint32)position}; }
  FUNCTION Key key() const { return bits >> 32; }
  FUNCTION int64 position() const { return (uint32)bits; }
  FUNCTION bool operator<(EntryOf other) const { return bits < other.bits; }
};

template <> struct alignas(16) EntryOf<true> {
  typedef uint64 Key;
  uint64 high, low;

  static FUNCTION Key key_of(int64 key) { return (uint64)key ^ 1ULL << 63; }
  static FUNCTION EntryOf of(Key key, int64 position) { return {key, (uint64)position}; }
  FUNCTION Key key() const { return high; }
  FUNCTION int64 position() const { return low; }
  FUNCTION bool operator<(EntryOf other) const { return high < other.high || (high == other.high && low < other.low); }
};

typedef EntryOf<WIDE_ENTRIES != 0> Entry;
typedef Entry::Key Key;

// Pads a run: it goes after every real entry.
FUNCTION Entry last_entry() { return Entry::of(~(Key)0, -1); }
