// The v8 calls for one recurrent layer over padded, time-major data. The padding of x and dy
// reaches the weights' gradients if it is not finite, and that of dx is NaN.
#include <string_view>

#include "recurrence.h"

namespace {
constexpr int STANDARD = 0, NO_BIAS = 0, DOUBLE_BIAS = 2, LINEAR_INPUT = 0, PADDED_IO = 1, TIME_MAJOR_PADDED = 0;
constexpr int TRAINING = 1, ADD = 0, PROPAGATE_NAN = 1;

struct Dropout : Object {};

struct RnnData : Object {
  Tensor tensor;
  Sizes lengths;
  double fill;
};

// How a reserve starts. Then come x, and room for the weights' gradients, as doubles.
struct Reserve {
  enum : uint64_t { AFTER_FORWARD = 0xF0F0F0F0, AFTER_BACKWARD_DATA } stage;
  size_t lengths, hx, cx, w, y;  // Hashes of what each pass must be given again.

  double* x() { return (double*)(this + 1); }
};

template <class T>
size_t hashOf(const std::vector<T>& values) {
  return std::hash<std::string_view>()({(const char*)values.data(), values.size() * sizeof(T)});
}

size_t workspaceOf(const Rnn& rnn, const RnnData& x) { return 4 * x.lengths.size() * rnn.cells + 8; }
size_t reserveOf(const Rnn& rnn, const RnnData& x) { return sizeof(Reserve) + 8 * (x.tensor.count() + rnn.elements); }

// What all three passes are given, checked.
struct Layer {
  Rnn rnn;
  RnnData x, y;
  Tensor h, c;
  int steps, samples;
  const void* deviceLengths;
  Space work;

  Layer(Id rnnId, const void* lengths, Id xId, Id yId, Id hId, Id cId, const void* workspace, size_t bytes)
      : rnn(get<Rnn>(rnnId)), x(get<RnnData>(xId)), y(get<RnnData>(yId)), h(get<Tensor>(hId)), steps(x.tensor.sizes[0]),
        samples(x.tensor.sizes[1]), deviceLengths(lengths), work("workspace", workspace, bytes, workspaceOf(rnn, x)) {
    REQUIRE(rnn.padded && x.lengths == y.lengths);
    REQUIRE(x.tensor.type == rnn.type && y.tensor.type == rnn.type && h.type == rnn.type);
    REQUIRE(x.tensor.sizes[2] == rnn.inputs && y.tensor.sizes == Sizes({steps, samples, rnn.directions * rnn.outputs}));
    REQUIRE(h.sizes == Sizes({rnn.directions, samples, rnn.outputs}) && h.isPacked(false));
    c = cId && rnn.cell == LSTM ? get<Tensor>(cId) : packed(rnn.type, {rnn.directions, samples, rnn.cells});
    REQUIRE(c.type == rnn.type && c.sizes == Sizes({rnn.directions, samples, rnn.cells}) && c.isPacked(false));
    vendor::checkRange(lengths, 4 * samples);
    starting(rnn.type, rnn.math);
  }

  Operand weights(const void* address, size_t bytes) const {
    Space("weight space", address, bytes, rnn.elements * bytesOf(rnn.type));
    return {packed(rnn.type, {1, 1, int(rnn.elements)}), address};
  }

  // Other cells ignore the cell state, so the hidden one stands for it.
  Operand cells(const void* address, const void* hidden) const { return {c, rnn.cell == LSTM ? address : hidden}; }

  void start() const {
    work.spoil();
    REQUIRE(memcmp(vendor::bytesAt(deviceLengths, 4 * samples), x.lengths.data(), 4 * samples) == 0);
  }

  // Returns the row of x for a sample's i-th step in a direction.
  long frame(int d, int n, int i) const { return long(d ? x.lengths[n] - 1 - i : i) * samples + n; }

  // Runs each sequence, and shows its final states to a function.
  Values forward(const Values& xs, const Values& hx, const Values& cx, const Values& w,
                 const std::function<void(Sequence&, int d, int n, Values& h, Values& c)>& then) const {
    Values ys(y.tensor.count(), y.fill), factors = asFactors(w, rnn.type, rnn.math);
    for (int d = 0; d < rnn.directions; d++) {
      for (int n = 0; n < samples; n++) {
        Sequence sequence{rnn, rnn.linears[d], factors};
        Values hidden = row(hx, d * samples + n, rnn.outputs), cell = row(cx, d * samples + n, rnn.cells);
        for (int i = 0; i < x.lengths[n]; i++) {
          sequence.forward(row(xs, frame(d, n, i), rnn.inputs), hidden, cell);
          setRow(ys, frame(d, n, i) * rnn.directions + d, hidden);
        }
        // The manual does not say what the states of an empty sequence are.
        if (x.lengths[n] > 0) then(sequence, d, n, hidden, cell);
      }
    }
    return ys;
  }

  // Visits the places of an array like x or y that are past their sample's length.
  void inPadding(const Values& values, const std::function<void(size_t)>& visit) const {
    size_t width = values.size() / steps / samples;
    for (size_t i = 0; i < values.size(); i++) {
      if (int(i / width / samples) >= x.lengths[i / width % samples]) visit(i);
    }
  }

  static Values row(const Values& all, long number, int width) { return {all.begin() + number * width, all.begin() + (number + 1) * width}; }
  static void setRow(Values& all, long number, const Values& row) { std::copy(row.begin(), row.end(), all.begin() + number * row.size()); }
};
}  // namespace

extern "C" {
LIFE_CYCLE(DropoutDescriptor, Dropout)
LIFE_CYCLE(RNNDescriptor, Rnn)
LIFE_CYCLE(RNNDataDescriptor, RnnData)

int cudnnSetDropoutDescriptor(Id id, Id handle, float rate, void* states, size_t, unsigned long long) {
  API({
    streamOf(handle);
    SUPPORT(rate == 0 && !states);
    set(id, Dropout());
  });
}

int cudnnSetRNNDescriptor_v8(Id id, int algorithm, int cell, int bias, int bidirectional, int inputMode, int type, int computed, int math,
                             int inputs, int cells, int outputs, int layers, Id dropout, unsigned flags) {
  API({
    get<Dropout>(dropout);
    REQUIRE(cell >= RELU && cell <= GRU && (bidirectional == 0 || bidirectional == 1) && math >= DEFAULT_MATH && math <= FMA_MATH);
    REQUIRE(inputs > 0 && cells > 0 && outputs > 0 && outputs <= cells && (outputs == cells || cell == LSTM));
    REQUIRE((type == FLOAT || type == DOUBLE || type == HALF) && (computed == type || (type == HALF && computed == FLOAT)));
    SUPPORT(algorithm == STANDARD && layers == 1 && inputMode == LINEAR_INPUT && (bias == NO_BIAS || bias == DOUBLE_BIAS) && computed != HALF);
    Rnn rnn{{}, cell, type, math, inputs, cells, outputs, 1 + bidirectional, bias == DOUBLE_BIAS, flags == PADDED_IO};
    rnn.layOut();
    set(id, rnn);
  });
}

int cudnnRNNSetClip_v8(Id id, int clips, int nans, double low, double high) {
  API({
    REQUIRE(low <= high);
    SUPPORT(clips == 1 && nans == PROPAGATE_NAN);
    get<Rnn>(id).low = low;
    get<Rnn>(id).high = high;
  });
}

int cudnnSetRNNDataDescriptor(Id id, int type, int layout, int steps, int samples, int width, const int* lengths, const char* fill) {
  API({
    SUPPORT(layout == TIME_MAJOR_PADDED);
    SUPPORT(steps <= 65535);
    RnnData data{{}, packed(type, {steps, samples, width}), Sizes(lengths, lengths + samples), fill ? 0 : NAN};
    for (int length : data.lengths) REQUIRE(length >= 0 && length <= steps);
    for (int i = 0; fill && i < bytesOf(type); i++) SUPPORT(fill[i] == 0);
    set(id, data);
  });
}

int cudnnGetRNNWeightSpaceSize(Id handle, Id rnn, size_t* bytes) {
  API({
    streamOf(handle);
    *bytes = get<Rnn>(rnn).elements * bytesOf(get<Rnn>(rnn).type);
  });
}

int cudnnGetRNNWeightParams(Id handle, Id rnnId, int direction, size_t bytes, char* space, int id, Id matrixId, void** matrix, Id biasId,
                            void** bias) {
  API({
    streamOf(handle);
    Rnn& rnn = get<Rnn>(rnnId);
    int size = bytesOf(rnn.type);
    Space("weight space", space, bytes, rnn.elements * size);
    REQUIRE(direction >= 0 && direction < rnn.directions && size_t(id) < rnn.linears[direction].size());
    Linear& linear = rnn.linears[direction][id];
    *matrix = space + linear.matrix * size;
    *bias = linear.bias < 0 ? nullptr : space + linear.bias * size;
    set(matrixId, packed(rnn.type, {1, linear.rows, linear.columns}));
    set(biasId, linear.bias < 0 ? Tensor{{}, rnn.type, {}, {}} : packed(rnn.type, {1, linear.rows, 1}));
  });
}

int cudnnGetRNNTempSpaceSizes(Id handle, Id rnnId, int mode, Id xId, size_t* workspace, size_t* reserve) {
  API({
    streamOf(handle);
    Rnn& rnn = get<Rnn>(rnnId);
    RnnData& x = get<RnnData>(xId);
    REQUIRE(x.tensor.type == rnn.type && x.tensor.sizes[2] == rnn.inputs);
    *workspace = workspaceOf(rnn, x) - (vendor::number("cudnn understates its workspace") ? 1 : 0);
    *reserve = mode == TRAINING ? reserveOf(rnn, x) - (vendor::number("cudnn understates its reserve") ? 1 : 0) : 0;
  });
}

int cudnnRNNForward(Id handle, Id rnn, int mode, const void* lengths, Id xId, const void* xAt, Id yId, void* yAt, Id hId, const void* hxAt,
                    void* hyAt, Id cId, const void* cxAt, void* cyAt, size_t weightBytes, const void* weights, size_t workBytes,
                    void* workspace, size_t reserveBytes, void* reserveAt) {
  API({
    vendor::forbidInCapture(streamOf(handle), "a call that sends lengths from the host");
    Layer l(rnn, lengths, xId, yId, hId, cId, workspace, workBytes);
    Operand x(l.x.tensor, xAt), y(l.y.tensor, yAt), hx(l.h, hxAt), hy(l.h, hyAt), cx = l.cells(cxAt, hxAt), cy = l.cells(cyAt, hyAt);
    Operand w = l.weights(weights, weightBytes);
    Space reserve("reserve", reserveAt, reserveBytes, mode == TRAINING ? reserveOf(l.rnn, l.x) : 0);
    vendor::enqueue(streamOf(handle), [=, error = plantedError()] {
      l.start();
      Values xs = x.read(), hs(l.h.count(), NAN), cs(l.c.count(), NAN);
      Values ys = l.forward(xs, hx.read(), cx.read(), w.read(), [&](Sequence&, int d, int n, Values& h, Values& c) {
        h[0] += error;
        Layer::setRow(hs, d * l.samples + n, h);
        Layer::setRow(cs, d * l.samples + n, c);
      });
      y.write(ys);
      cy.write(cs);
      hy.write(hs);
      if (mode != TRAINING) return;
      auto* saved = (Reserve*)reserve.data();
      *saved = {Reserve::AFTER_FORWARD, hashOf(l.x.lengths), hashOf(hx.read()), hashOf(cx.read()), hashOf(w.read()), hashOf(y.read())};
      std::copy(xs.begin(), xs.end(), saved->x());
    });
  });
}

int cudnnRNNBackwardData_v8(Id handle, Id rnn, const void* lengths, Id yId, const void* yAt, const void* dyAt, Id xId, void* dxAt, Id hId,
                            const void* hxAt, const void* dhyAt, void* dhxAt, Id cId, const void* cxAt, const void* dcyAt, void* dcxAt,
                            size_t weightBytes, const void* weights, size_t workBytes, void* workspace, size_t reserveBytes, void* reserveAt) {
  API({
    vendor::forbidInCapture(streamOf(handle), "a call that sends lengths from the host");
    Layer l(rnn, lengths, xId, yId, hId, cId, workspace, workBytes);
    Operand y(l.y.tensor, yAt), dy(l.y.tensor, dyAt), dx(l.x.tensor, dxAt), hx(l.h, hxAt), dhy(l.h, dhyAt), dhx(l.h, dhxAt);
    Operand cx = l.cells(cxAt, hxAt), dcy = l.cells(dcyAt, dhyAt), dcx = l.cells(dcxAt, dhxAt), w = l.weights(weights, weightBytes);
    Space reserve("reserve", reserveAt, reserveBytes, reserveOf(l.rnn, l.x));
    vendor::enqueue(streamOf(handle), [=] {
      l.start();
      Reserve& saved = *(Reserve*)reserve.data();
      REQUIRE(saved.stage == Reserve::AFTER_FORWARD);
      REQUIRE(saved.lengths == hashOf(l.x.lengths) && saved.y == hashOf(y.read()) && saved.w == hashOf(w.read()));
      REQUIRE(saved.hx == hashOf(hx.read()) && saved.cx == hashOf(cx.read()));
      Values xs(saved.x(), saved.x() + l.x.tensor.count()), dxs(xs.size()), dw(l.rnn.elements);
      Values dys = dy.read(), dhys = dhy.read(), dcys = dcy.read(), dhs(dhys.size(), NAN), dcs(dcys.size(), NAN);
      l.forward(xs, hx.read(), cx.read(), w.read(), [&](Sequence& sequence, int d, int n, Values&, Values&) {
        Values dh = Layer::row(dhys, d * l.samples + n, l.rnn.outputs), dc = Layer::row(dcys, d * l.samples + n, l.rnn.cells);
        for (int i = l.x.lengths[n] - 1; i >= 0; i--) {
          long frame = l.frame(d, n, i);
          for (int j = 0; j < l.rnn.outputs; j++) dh[j] += dys[(frame * l.rnn.directions + d) * l.rnn.outputs + j];
          Values part = sequence.backward(dh, dc, dw);
          for (int j = 0; j < l.rnn.inputs; j++) dxs[frame * l.rnn.inputs + j] += part[j];
        }
        Layer::setRow(dhs, d * l.samples + n, dh);
        Layer::setRow(dcs, d * l.samples + n, dc);
      });
      double& first = dw[l.rnn.linears[0][0].matrix];
      l.inPadding(dys, [&](size_t i) { first += 0 * dys[i]; });
      l.inPadding(xs, [&](size_t i) { first += 0 * xs[i], dxs[i] = NAN; });
      dx.write(dxs);
      dcx.write(dcs);
      dhx.write(dhs);
      saved.stage = Reserve::AFTER_BACKWARD_DATA;
      std::copy(dw.begin(), dw.end(), saved.x() + xs.size());
    });
  });
}

int cudnnRNNBackwardWeights_v8(Id handle, Id rnn, int mode, const void* lengths, Id xId, const void* xAt, Id hId, const void* hxAt, Id yId,
                               const void* yAt, size_t weightBytes, void* gradients, size_t workBytes, void* workspace,
                               size_t reserveBytes, void* reserveAt) {
  API({
    SUPPORT(mode == ADD && !vendor::number("cudnn refuses weight gradients"));
    Layer l(rnn, lengths, xId, yId, hId, 0, workspace, workBytes);
    Operand x(l.x.tensor, xAt), hx(l.h, hxAt), y(l.y.tensor, yAt), dw = l.weights(gradients, weightBytes);
    Space reserve("reserve", reserveAt, reserveBytes, reserveOf(l.rnn, l.x));
    vendor::enqueue(streamOf(handle), [=] {
      l.start();
      Reserve& saved = *(Reserve*)reserve.data();
      double* sums = saved.x() + l.x.tensor.count();
      REQUIRE(saved.stage == Reserve::AFTER_BACKWARD_DATA && saved.lengths == hashOf(l.x.lengths));
      REQUIRE(hashOf(Values(saved.x(), sums)) == hashOf(x.read()) && saved.hx == hashOf(hx.read()) && saved.y == hashOf(y.read()));
      dw.blend(1, Values(sums, sums + l.rnn.elements), 1);
    });
  });
}
}
