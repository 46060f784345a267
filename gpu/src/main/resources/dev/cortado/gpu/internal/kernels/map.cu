// Runs `program` on packs of WIDTH elements. A thread loads BATCH packs before it uses the first,
// to keep enough bytes in flight. INPUTS and OUTPUTS list each operand's number, type and vector
// width, which is 1 if it is broadcast. The last operand has no memory: its offset is the element's
// position.

#include "packs.cuh"

typedef LoopsOf<Index, RANK, OPERANDS> Loops;
typedef AddressesOf<OPERANDS> Addresses;

#define DECLARE(k, T, N) Pack<T, N> packs##k[BATCH];
#define LOAD(k, T, N) packs##k[b] = load<N>((const T*)at.of[k] + offsets[b][k]);
#define LANE(k, T, N) , packs##k[b].lanes[lane % N]
#define STORE(k, T, N) store((T*)at.of[k] + offsets[b][k], packs##k[b]);

extern "C" __global__ void map_elements(Loops loops, Addresses at, const KernelError* pending_error) {
  if (pending_error && pending_error->code) return;
  const Index count = loops.count, per_block = BATCH * blockDim.x;
  for (Index first = blockIdx.x * per_block + threadIdx.x; first < count; first += gridDim.x * per_block) {
    Index offsets[BATCH][OPERANDS] = {};
    INPUTS(DECLARE)
    OUTPUTS(DECLARE)
    UNROLLED(b, BATCH) loops.advance(first + b * blockDim.x, offsets[b]);
    UNROLLED(b, BATCH) if (first + b * blockDim.x < count) { INPUTS(LOAD) }
    UNROLLED(b, BATCH) if (first + b * blockDim.x < count) {
      UNROLLED(lane, WIDTH) program(offsets[b][OPERANDS - 1] + lane INPUTS(LANE) OUTPUTS(LANE));
      OUTPUTS(STORE)
    }
  }
}
