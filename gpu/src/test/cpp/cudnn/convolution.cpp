// Convolutions in two and three dimensions. Doubles work only with their channels first.
#include "cudnn.h"

namespace {
enum Pass { FORWARD, BACKWARD_DATA, BACKWARD_FILTER };
constexpr int CROSS_CORRELATION = 1, NHWC = 1;

// The heuristics offer these in order. Algorithm 0 of a backward pass adds with atomics.
constexpr int ABSENT = 4, GREEDY = 2, ATOMIC = 0, SOUND = 1, SPARE = 3;

struct Filter : Object {
  Tensor tensor;
  bool channelsLast;
};

struct Convolution : Object {
  Sizes padding, stride, dilation;
  int computed, math = DEFAULT_MATH, groups = 1;
};

struct Performance {
  int algorithm, status;
  float time;
  size_t memory;
  int deterministic, math, reserved[3];
};

Sizes outputOf(const Convolution& conv, const Tensor& x, const Tensor& w) {
  REQUIRE(x.sizes.size() == conv.stride.size() + 2 && w.sizes.size() == x.sizes.size());
  REQUIRE(x.sizes[1] == w.sizes[1] * conv.groups && w.sizes[0] % conv.groups == 0);
  Sizes y{x.sizes[0], w.sizes[0]};
  for (size_t i = 0; i < conv.stride.size(); i++) {
    long room = x.sizes[i + 2] + 2L * conv.padding[i] - ((w.sizes[i + 2] - 1L) * conv.dilation[i] + 1);
    REQUIRE(room >= 0);
    y.push_back(1 + room / conv.stride[i]);
  }
  return y;
}

struct Problem {
  Pass pass;
  Convolution conv;
  Tensor x, w, y;
  bool channelsLast;

  Problem(Pass pass, Id convId, Id xId, Id wId, Id yId)
      : pass(pass), conv(get<Convolution>(convId)), x(get<Tensor>(xId)), w(get<Filter>(wId).tensor), y(get<Tensor>(yId)),
        channelsLast(get<Filter>(wId).channelsLast) {
    REQUIRE(x.type == w.type && x.type == y.type);
    REQUIRE(y.sizes == outputOf(conv, x, w));
    SUPPORT(conv.computed == (x.type == DOUBLE ? DOUBLE : FLOAT));
    SUPPORT(x.isPacked(channelsLast) && y.isPacked(channelsLast));
  }

  bool has(int algorithm) const {
    return !(channelsLast && x.type == DOUBLE) && (algorithm == SOUND || algorithm == SPARE || algorithm == GREEDY || (algorithm == ATOMIC && pass != FORWARD));
  }

  size_t workspace(int algorithm) const {
    SUPPORT(has(algorithm));
    return algorithm == GREEDY ? 1ul << 40 : algorithm == SOUND ? 4 * w.count() + 24 : 0;
  }
};

// The size, padding or step of three spatial axes, of which the first may be made up.
struct Triple {
  long of[3];
  Triple(const Sizes& values, size_t skipped, long absent) : of{absent} { std::copy_backward(values.begin() + skipped, values.end(), of + 3); }
  long count() const { return of[0] * of[1] * of[2]; }
};

// Adds every product to whichever of the three arrays the pass computes.
__attribute__((optimize("O2"))) void addProducts(const Problem& p, double* x, double* w, double* y) {
  Triple in(p.x.sizes, 2, 1), taps(p.w.sizes, 2, 1), out(p.y.sizes, 2, 1);
  Triple padding(p.conv.padding, 0, 0), stride(p.conv.stride, 0, 1), dilation(p.conv.dilation, 0, 1);
  long samples = p.x.sizes[0], channels = p.x.sizes[1], filters = p.w.sizes[0], each = p.w.sizes[1];
  long inCount = in.count(), tapCount = taps.count(), outCount = out.count(), perGroup = filters / p.conv.groups;
  for (long at = 0; at < outCount; at++) {
    for (long tap = 0; tap < tapCount; tap++) {
      long from = 0, scale = 1;
      bool inside = true;
      for (long axis = 2, a = at, t = tap; axis >= 0; a /= out.of[axis], t /= taps.of[axis], scale *= in.of[axis--]) {
        long place = a % out.of[axis] * stride.of[axis] + t % taps.of[axis] * dilation.of[axis] - padding.of[axis];
        inside &= place >= 0 && place < in.of[axis];
        from += place * scale;
      }
      for (long row = 0; inside && row < samples * filters; row++) {
        long filter = row % filters, first = row / filters * channels + filter / perGroup * each;
        double& result = y[row * outCount + at];
        for (long c = 0; c < each; c++) {
          double &input = x[(first + c) * inCount + from], &weight = w[(filter * each + c) * tapCount + tap];
          if (p.pass == FORWARD) result += input * weight;
          else if (p.pass == BACKWARD_DATA) input += result * weight;
          else weight += result * input;
        }
      }
    }
  }
}

void offer(Id handle, const Problem& p, int room, int* count, Performance* offers) {
  streamOf(handle);
  REQUIRE(room > 0);
  SUPPORT(!vendor::number("cudnn has no heuristics"));
  *count = 0;
  for (int algorithm : {ABSENT, GREEDY, ATOMIC, SOUND, SPARE}) {
    if (*count == room) break;
    bool has = p.has(algorithm);
    offers[(*count)++] = {algorithm, has ? 0 : NOT_SUPPORTED, -1, has ? p.workspace(algorithm) : 0, algorithm != ATOMIC, p.conv.math, {}};
  }
}

void measure(Id handle, const Problem& p, int algorithm, size_t* bytes) {
  streamOf(handle);
  *bytes = p.workspace(algorithm) - (vendor::number("cudnn understates its workspace") ? 1 : 0);
}

void run(Id handle, const Problem& p, int algorithm, const void* alpha, const void* beta, const void* x, const void* w,
         const void* y, const void* workspace, size_t bytes) {
  Space work("workspace", workspace, bytes, p.workspace(algorithm));
  std::vector<Operand> operands{{p.y, y}, {p.x, x}, {p.w, w}};
  double a = factorAt(alpha, p.x.type), b = factorAt(beta, p.x.type), error = plantedError();
  starting(p.x.type, p.conv.math);
  SUPPORT(algorithm != SOUND || !vendor::number("cudnn refuses its first offer"));
  if (algorithm == ATOMIC) vendor::number("cudnn atomics")++;
  vendor::enqueue(streamOf(handle), [=] {
    work.spoil();
    Values values[3];
    for (int i = 0; i < 3; i++) {
      values[i] = i == p.pass ? Values(operands[i].tensor.count(), error) : asFactors(operands[i].read(), p.x.type, p.conv.math);
    }
    addProducts(p, values[1].data(), values[2].data(), values[0].data());
    operands[p.pass].blend(a, values[p.pass], b);
  });
}
}  // namespace

extern "C" {
LIFE_CYCLE(FilterDescriptor, Filter)
LIFE_CYCLE(ConvolutionDescriptor, Convolution)

int cudnnSetFilterNdDescriptor(Id id, int type, int format, int rank, const int* sizes) {
  API({
    REQUIRE(rank >= 3 && (format == 0 || format == NHWC));
    set(id, Filter{{}, packed(type, Sizes(sizes, sizes + rank), format == NHWC), format == NHWC});
  });
}

int cudnnSetConvolutionNdDescriptor(Id id, int axes, const int* padding, const int* stride, const int* dilation, int mode, int computed) {
  API({
    SUPPORT((axes == 2 || axes == 3) && mode == CROSS_CORRELATION);
    for (int i = 0; i < axes; i++) REQUIRE(padding[i] >= 0 && stride[i] > 0 && dilation[i] > 0);
    set(id, Convolution{{}, Sizes(padding, padding + axes), Sizes(stride, stride + axes), Sizes(dilation, dilation + axes), computed});
  });
}

int cudnnSetConvolutionGroupCount(Id id, int groups) {
  API({
    REQUIRE(groups > 0);
    get<Convolution>(id).groups = groups;
  });
}

int cudnnSetConvolutionMathType(Id id, int math) {
  API({
    REQUIRE(math >= DEFAULT_MATH && math <= FMA_MATH);
    get<Convolution>(id).math = math;
  });
}

int cudnnGetConvolutionNdForwardOutputDim(Id conv, Id x, Id w, int rank, int* sizes) {
  API({
    Sizes y = outputOf(get<Convolution>(conv), get<Tensor>(x), get<Filter>(w).tensor);
    REQUIRE(size_t(rank) == y.size());
    std::copy(y.begin(), y.end(), sizes);
  });
}

int cudnnGetConvolutionForwardAlgorithm_v7(Id handle, Id x, Id w, Id conv, Id y, int room, int* count, Performance* offers) {
  API({ offer(handle, {FORWARD, conv, x, w, y}, room, count, offers); });
}

int cudnnGetConvolutionBackwardDataAlgorithm_v7(Id handle, Id w, Id y, Id conv, Id x, int room, int* count, Performance* offers) {
  API({ offer(handle, {BACKWARD_DATA, conv, x, w, y}, room, count, offers); });
}

int cudnnGetConvolutionBackwardFilterAlgorithm_v7(Id handle, Id x, Id y, Id conv, Id w, int room, int* count, Performance* offers) {
  API({ offer(handle, {BACKWARD_FILTER, conv, x, w, y}, room, count, offers); });
}

int cudnnGetConvolutionForwardWorkspaceSize(Id handle, Id x, Id w, Id conv, Id y, int algorithm, size_t* bytes) {
  API({ measure(handle, {FORWARD, conv, x, w, y}, algorithm, bytes); });
}

int cudnnGetConvolutionBackwardDataWorkspaceSize(Id handle, Id w, Id y, Id conv, Id x, int algorithm, size_t* bytes) {
  API({ measure(handle, {BACKWARD_DATA, conv, x, w, y}, algorithm, bytes); });
}

int cudnnGetConvolutionBackwardFilterWorkspaceSize(Id handle, Id x, Id y, Id conv, Id w, int algorithm, size_t* bytes) {
  API({ measure(handle, {BACKWARD_FILTER, conv, x, w, y}, algorithm, bytes); });
}

int cudnnConvolutionForward(Id handle, const void* alpha, Id xId, const void* x, Id wId, const void* w, Id conv, int algorithm,
                            void* workspace, size_t bytes, const void* beta, Id yId, void* y) {
  API({ run(handle, {FORWARD, conv, xId, wId, yId}, algorithm, alpha, beta, x, w, y, workspace, bytes); });
}

int cudnnConvolutionBackwardData(Id handle, const void* alpha, Id wId, const void* w, Id yId, const void* y, Id conv, int algorithm,
                                 void* workspace, size_t bytes, const void* beta, Id xId, void* x) {
  API({ run(handle, {BACKWARD_DATA, conv, xId, wId, yId}, algorithm, alpha, beta, x, w, y, workspace, bytes); });
}

int cudnnConvolutionBackwardFilter(Id handle, const void* alpha, Id xId, const void* x, Id yId, const void* y, Id conv, int algorithm,
                                   void* workspace, size_t bytes, const void* beta, Id wId, void* w) {
  API({ run(handle, {BACKWARD_FILTER, conv, xId, wId, yId}, algorithm, alpha, beta, x, w, y, workspace, bytes); });
}
}
