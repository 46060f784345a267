// The time steps of a recurrent layer's backward pass. Values carried between steps stay in the
// compute type. Per-frame values, kept for the large matmuls, are in the stored type and 0 in the
// padding. All weights are transposed.

#include "rnn.cuh"

const bool GRU = GATES == 3;

// Backpropagation through the hidden state.
struct Flow {
  const Element* output_gradient;
  PerDirection weights;
  // (D, N, G H): the gradient of the hidden-to-hidden gate inputs at the next time step. In a WIDE
  // layer it is (D, G, N, H), and each gate's has been multiplied by its weights.
  const Value* later;
  // (D, N, P): the part of the hidden state's gradient that bypasses the weights.
  Value* carried;

  FUNCTION Value gradient(const Layer& layer, const ThreadSlot& slot, int64 step) const {
    const bool ran_later = slot.runs(layer, step + 1);
    Value direct = 0, incoming = 0, product = 0;
    if (slot.active && (GRU || !ran_later)) direct = carried[slot.in_state(layer, layer.outputs)];
    if (slot.runs(layer, step)) incoming = widen(output_gradient[slot.in_frame(layer, step, layer.outputs)]);
    if constexpr (WIDE) {
#pragma unroll
      for (int gate = 0; gate < GATES; gate++) {
        if (ran_later) product += later[slot.in_gate(layer, gate)];
      }
    } else {
      multiply<1>(&product, ran_later, layer, slot, later, weights, layer.outputs, GATES * layer.cells);
    }
    return direct + product + incoming;
  }
};

// Leaves the whole gradient of the hidden state in `carried`. Step -1 gives the initial state's.
extern "C" __global__ void __launch_bounds__(THREADS) rnn_hidden_gradient(
    Layer layer, int64 step, Flow flow, Element* d_frames) {
  FOR_EACH_TASK(task, layer, layer.outputs) {
    const ThreadSlot slot(layer, layer.outputs, task);
    const Value gradient = flow.gradient(layer, slot, step);
    if (!slot.active) continue;
    flow.carried[slot.in_state(layer, layer.outputs)] = gradient;
    if (step >= 0) {
      d_frames[slot.in_frame(layer, step, layer.outputs)] =
          Stored<Element>::of(slot.runs(layer, step) ? gradient : 0);
    }
  }
}

// With a projection, rnn_hidden_gradient has run for this step. Only a GRU has `d_hidden_gates`.
extern "C" __global__ void __launch_bounds__(THREADS) rnn_step_gradient(
    Layer layer, int64 step, Flow flow, Value* now, PerDirection projections, const Element* reserve,
    Value* d_cell, Element* d_input_gates, Element* d_hidden_gates, Element* unprojected, Element* factors) {
  const int64 cells = layer.cells;
  FOR_EACH_TASK(task, layer, cells) {
    const ThreadSlot slot(layer, cells, task);
    const bool runs = slot.runs(layer, step);
    const int64 own = slot.in_state(layer, cells);
    Value given[2] = {};
    Element saved[SAVED] = {};
    if (runs) {
#pragma unroll
      for (int i = 0; i < SAVED; i++) saved[i] = reserve[slot.in_frame(layer, step, SAVED * cells) + i * cells];
      if (d_cell) given[1] = d_cell[own];
    }
    if constexpr (PROJECTED) {
      multiply<1>(given, runs, layer, slot, flow.carried, projections, cells, layer.outputs);
    } else {
      given[0] = flow.gradient(layer, slot, step);
    }
    if (!slot.active) continue;
    Value results[2 * GATES + 1] = {};
    if (runs) cell_gradient(0 EACH_GIVEN(GIVEN) EACH_SAVED(SAVED_VALUE) EACH_RESULT(RESULT));
    if (runs && d_cell) d_cell[own] = results[GATES];
    if (!PROJECTED) flow.carried[own] = runs ? results[2 * GATES] : given[0];
    if (PROJECTED) unprojected[slot.in_frame(layer, step, cells)] = Stored<Element>::of(results[GATES + 1]);
#pragma unroll
    for (int gate = 0; gate < GATES; gate++) {
      const int64 at = slot.in_frame(layer, step, GATES * cells) + gate * cells;
      d_input_gates[at] = Stored<Element>::of(results[gate]);
      if (GRU) d_hidden_gates[at] = Stored<Element>::of(results[GATES + gate]);
      const Value hidden_gate = results[GRU ? GATES + gate : gate];
      if (WIDE) {
        factors[slot.in_gate(layer, gate)] = Stored<Element>::of(hidden_gate);
      } else {
        now[slot.in_state(layer, GATES * cells) + gate * cells] = hidden_gate;
      }
    }
  }
}

// Sets (T, N, D, P) to the hidden state that each frame started from.
extern "C" __global__ void rnn_earlier_states(
    Layer layer, const Element* initial, const Element* output, Element* earlier) {
  const int64 width = layer.directions * layer.outputs;
  FOR_EACH(int64, i, layer.steps * layer.samples * width) {
    const int64 row = i / width, column = i % width, frame = row / layer.samples, sample = row % layer.samples;
    const bool reverse = column >= layer.outputs;
    const int64 length = min(layer.lengths[sample], layer.steps);
    const int64 from = reverse ? frame + 1 : frame - 1;
    const int64 in_initial = (reverse ? layer.samples - 1 + sample : sample) * layer.outputs + column;
    earlier[i] = frame >= length              ? Element{}
                 : from < 0 || from >= length ? initial[in_initial]
                                              : output[(from * layer.samples + sample) * width + column];
  }
}
