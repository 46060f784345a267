// Gathers packs of WIDTH elements by index. An index out of range gives zero, and is reported.

#include "packs.cuh"

typedef LoopsOf<Index, RANK, 3> Loops;

extern "C" __global__ void gather(
    Loops loops, Element* output, const IndexValue* indices, const Element* source, IndexedAxis axis,
    KernelError* error) {
  FOR_EACH(Index, i, (Index)loops.count) {
    Index offsets[3] = {};
    loops.advance(i, offsets);
    const int64 index = indices[offsets[1]];
    Pack<Element, WIDTH> pack = {};
    if (axis.check_index(index, error)) pack = load<WIDTH>(source + offsets[2] + index * axis.stride);
    store(output + offsets[0], pack);
  }
}
