// Adjacent elements that one instruction loads or stores. Packs.java says how many there may be.

template <typename T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack { T lanes[N]; };

template <int N, typename T> FUNCTION Pack<T, N> load(const T* first) { return *(const Pack<T, N>*)first; }

template <int N, typename T> FUNCTION void store(T* first, Pack<T, N> pack) { *(Pack<T, N>*)first = pack; }

// Unrolled, so that arrays indexed by `i` stay in registers.
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
