// The steps of a recurrent layer. States stay in the compute type from the first to the last.

#include "rnn.cuh"

extern "C" __global__ void rnn_check(Layer layer, uint64 code, KernelError* error) {
  FOR_EACH(int64, sample, layer.samples) {
    const int64 length = layer.lengths[sample];
    if (length < 0 || length > layer.steps) report(error, code, length, sample, layer.steps);
  }
}

// `from_input` (T, N, D, G H) is x times the input weights. Only an LSTM has `cell`. If a projection
// follows there is no `output`, and `after` is what it will read. A WIDE layer reads `products`
// (D, N, G H), and leaves `factors` (D, N, H) for the next step's matmul.
extern "C" __global__ void __launch_bounds__(THREADS) rnn_step(
    Layer layer, int64 step, const Value* before, Value* after, Element* output, PerDirection weights,
    PerDirection input_biases, PerDirection hidden_biases, const Value* from_input, Value* cell, Element* reserve,
    const Value* products, Element* factors) {
  const int64 cells = layer.cells;
  FOR_EACH_TASK(task, layer, cells) {
    const ThreadSlot slot(layer, cells, task);
    const bool runs = slot.runs(layer, step);
    const int64 own = slot.in_state(layer, cells);
    // These loads come first, so that they arrive while the block multiplies.
    Value given[2 * GATES + 1] = {};
    Value biases[2 * GATES] = {};
    if (runs) {
#pragma unroll
      for (int gate = 0; gate < GATES; gate++) {
        given[gate] = from_input[slot.in_frame(layer, step, GATES * cells) + gate * cells];
        if (WIDE) given[GATES + gate] = products[slot.in_state(layer, GATES * cells) + gate * cells];
        if (input_biases.first) {
          biases[gate] = widen(input_biases.of(slot.direction)[gate * cells + slot.unit]);
          biases[GATES + gate] = widen(hidden_biases.of(slot.direction)[gate * cells + slot.unit]);
        }
      }
      given[2 * GATES] = cell ? cell[own] : before[own];
    }
    if constexpr (!WIDE) multiply<GATES>(given + GATES, runs, layer, slot, before, weights, cells, layer.outputs);
    Value results[2] = {};
    if (runs) {
#pragma unroll
      for (int i = 0; i < 2 * GATES; i++) given[i] += biases[i];
      Element saved[SAVED];
      cell_step(0 EACH_GIVEN(GIVEN) EACH_RESULT(RESULT) EACH_SAVED(SAVED_VALUE));
      after[own] = results[0];
      if (WIDE) factors[own] = Stored<Element>::of(results[0]);
      if (cell) cell[own] = results[1];
#pragma unroll
      for (int i = 0; i < SAVED; i++) {
        if (reserve) reserve[slot.in_frame(layer, step, SAVED * cells) + i * cells] = saved[i];
      }
    }
    if (slot.active && output) {
      if (!runs) after[own] = before[own];
      output[slot.in_frame(layer, step, cells)] = Stored<Element>::of(results[0]);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) rnn_project(
    Layer layer, int64 step, const Value* unprojected, Value* hidden, Element* output, PerDirection weights) {
  FOR_EACH_TASK(task, layer, layer.outputs) {
    const ThreadSlot slot(layer, layer.outputs, task);
    const bool runs = slot.runs(layer, step);
    Value product = 0;
    if constexpr (!WIDE) multiply<1>(&product, runs, layer, slot, unprojected, weights, layer.outputs, layer.cells);
    if (runs) hidden[slot.in_state(layer, layer.outputs)] = product;
    if (slot.active) output[slot.in_frame(layer, step, layer.outputs)] = Stored<Element>::of(product);
  }
}
