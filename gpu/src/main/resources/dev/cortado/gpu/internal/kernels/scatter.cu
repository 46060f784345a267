// Scatter-add without a sort, where that is quick. scatter_sorted.cu does the rest.

typedef LoopsOf<Index, RANK, 3> Loops;

// A thread applies the updates of a line in order. If the order cannot matter, because the sums are
// of bools, a line has one update.
extern "C" __global__ void scatter_add(
    Loops lines, Loops along, const Update* updates, const IndexValue* indices, Sum* output,
    IndexedAxis axis, KernelError* error) {
  FOR_EACH(Index, line, (Index)lines.count) {
    Index offsets[3] = {};
    lines.advance(line, offsets);
    for (Index i = 0; i < (Index)along.count; i++) {
      const int64 index = indices[offsets[1] + i * (Index)along.axes[0].strides[1]];
      if (!axis.check_index(index, error)) continue;
      Sum& target = output[offsets[2] + index * axis.stride];
      Sum sum = {};
      add_update(0, updates[offsets[0] + i * (Index)along.axes[0].strides[0]], OF_BOOLS ? sum : target, sum);
      // Threads that share a target only ever set it to true.
      if (!OF_BOOLS || widen(sum)) target = sum;
    }
  }
}
