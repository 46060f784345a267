package dev.cortado.io;

import static dev.cortado.DType.BOOL;
import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT32;
import static dev.cortado.DType.INT64;
import static dev.cortado.DType.INT8;
import static dev.cortado.DType.UINT8;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.ops.Activations;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Pooling;
import dev.cortado.ops.Rng;
import dev.cortado.ops.Upsampling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs every pair of the steps that ONNX Runtime's optimiser fuses or removes. */
@EnabledIfSystemProperty(named = "cortado.python", matches = ".+")
class OnnxFusionsTest {
  private static final long SIDE = 4;

  private final OnnxCases cases;
  private final Map<String, UnaryOperator<NDArray>> steps = new LinkedHashMap<>();

  OnnxFusionsTest(@TempDir Path folder) {
    cases = new OnnxCases(folder);
    Rng.seed(1);
  }

  /** Adds a model for each first step, with an input and an output for each second one. */
  private void assertPairsMatch(NDArray... inputs) throws Exception {
    List<UnaryOperator<NDArray>> all = List.copyOf(steps.values());
    List<List<NDArray>> calls = new ArrayList<>();
    for (NDArray input : inputs) {
      calls.add(Collections.nCopies(all.size(), input));
    }
    steps.forEach(
        (name, first) ->
            cases.add(
                name,
                in ->
                    IntStream.range(0, all.size())
                        .mapToObj(i -> all.get(i).apply(first.apply(in.get(i))))
                        .toList(),
                List.of(),
                calls));
    cases.assertAllMatch();
  }

  private void addArithmetic() {
    NDArray other = Rng.normal(SIDE, SIDE);
    steps.put("reciprocal", NDArray::reciprocal);
    steps.put("one_over", x -> NDArray.ones(1, 1, 1, 1, 1).div(x).squeeze(0));
    steps.put("times", x -> x.mul(other));
    steps.put("times_left", other::mul);
    steps.put("plus", x -> x.add(other));
    steps.put("scale", x -> x.mul(0.3));
    steps.put("scale_wide", x -> x.mul(NDArray.full(Shape.of(1, 1, 1, 1, 1), 2, FLOAT32)).sum(0));
    steps.put("times_zero", x -> x.mul(0));
    steps.put("times_one", x -> x.mul(1));
    steps.put("divide", x -> x.div(3));
    steps.put("divide_into", x -> x.mul(0).add(1).div(x.abs().add(2)).rdiv(3));
    steps.put("zero_minus", x -> x.rsub(0));
    steps.put("minus_zero", x -> x.sub(0));
    steps.put("relu", NDArray::relu);
    steps.put("clip", x -> x.clip(-0.5, 0.75));
    steps.put("clip_below", x -> x.clip(-2, -1));
    steps.put("relu6", Activations::relu6);
    steps.put("leaky", x -> Activations.leakyRelu(x, 0.1));
    steps.put("sigmoid", NDArray::sigmoid);
    steps.put("tanh", NDArray::tanh);
    steps.put("silu", Activations::silu);
    steps.put("quick_gelu", x -> x.mul(x.mul(1.702).sigmoid()));
    steps.put("gelu", Activations::gelu);
    steps.put("gelu_tanh", Activations::geluTanh);
    steps.put("gelu_by_hand", x -> x.mul(x.div(Math.sqrt(2)).erf().add(1)).mul(0.5));
    steps.put("not_where", x -> NDArray.where(x.gt(0.1).not(), x, other));
    steps.put("softmax", x -> Functional.softmax(x, -1));
  }

  @Test
  void pairsRoundProductsMatch() throws Exception {
    addArithmetic();
    NDArray matrix = Rng.normal(SIDE, SIDE);
    NDArray stack = Rng.normal(SIDE, SIDE, SIDE, SIDE);
    NDArray row = Rng.normal(SIDE);
    steps.put("matmul", x -> x.matmul(matrix));
    steps.put("matmul_left", matrix::matmul);
    steps.put("matmul_stack", x -> x.matmul(stack));
    steps.put("matmul_self", x -> x.matmul(x));
    steps.put("matmul_vector", x -> x.matmul(row).unsqueeze(-1).tile(SIDE));
    steps.put("vector_matmul", x -> row.matmul(x).unsqueeze(-1).tile(SIDE));
    steps.put("linear", new Linear(SIDE, SIDE)::forward);
    steps.put("bias", x -> x.add(row));
    steps.put("layer_norm", new LayerNorm(SIDE)::forward);
    steps.put(
        "norm_by_hand",
        x -> {
          NDArray gap = x.sub(x.mean(-1, true));
          return gap.div(gap.pow(2).mean(-1, true).add(1e-2).sqrt()).mul(row).add(row);
        });
    steps.put("transpose", x -> x.transpose(-1, -2));
    steps.put("transpose_front", x -> x.transpose(0, 1));
    steps.put("rotate_axes", x -> x.moveAxis(0, -2));
    steps.put("rotate_all", x -> x.moveAxis(0, -1));
    steps.put("reshape", x -> x.reshape(-1, SIDE).reshape(x.shape()));
    steps.put("expand", x -> x.slice(0, 0, 1).broadcastTo(x.shape()));
    steps.put("selects", x -> NDArray.stack(x.unbind(0).reversed(), 1));
    steps.put("slices", x -> NDArray.concat(x.chunk(-1, 2).reversed(), -1));
    steps.put("flip", x -> x.flip(0));
    steps.put("max", x -> x.sub(x.max(0, true)));
    NDArray x = Rng.normal(SIDE, SIDE, SIDE, SIDE);
    assertPairsMatch(x, withNaN(x));
  }

  @Test
  void pairsRoundMatricesMatch() throws Exception {
    NDArray matrix = Rng.normal(SIDE, SIDE);
    NDArray row = Rng.normal(SIDE);
    steps.put("matmul", x -> x.matmul(matrix));
    steps.put("matmul_left", matrix::matmul);
    steps.put("matmul_vector", x -> x.matmul(row).unsqueeze(0).tile(SIDE, 1));
    steps.put("vector_matmul", x -> row.matmul(x).unsqueeze(0).tile(SIDE, 1));
    steps.put("linear", new Linear(SIDE, SIDE)::forward);
    steps.put("transpose", NDArray::transpose);
    steps.put("same_axes", x -> x.permute(0, 1));
    steps.put("bias", x -> x.add(row));
    steps.put("column", x -> x.add(row.unsqueeze(1)));
    steps.put("number", x -> x.add(2));
    steps.put("scale", x -> x.mul(0.3));
    steps.put("times_zero", x -> x.mul(0));
    steps.put("divide", x -> x.div(3));
    steps.put("relu", NDArray::relu);
    steps.put("tanh", NDArray::tanh);
    steps.put("sigmoid", NDArray::sigmoid);
    steps.put("batch_norm", trained(SIDE, SIDE));
    NDArray x = Rng.normal(SIDE, SIDE);
    assertPairsMatch(x, withNaN(x));
  }

  @Test
  void pairsRoundConvolutionsMatch() throws Exception {
    long channels = 16;
    NDArray perChannel = Rng.normal(channels, 1, 1);
    steps.put("conv", Conv.builder(channels, channels, 3, 3).padding(1).build()::forward);
    steps.put(
        "conv_strided",
        Conv.builder(channels, channels, 1, 1).stride(2).bias(false).build()::forward);
    steps.put(
        "conv_depthwise",
        Conv.builder(channels, channels, 2, 2).groups(channels).samePadding().build()::forward);
    steps.put("batch_norm", trained(2, channels, 3, 3));
    steps.put("plus", x -> x.add(perChannel));
    steps.put("times", x -> x.mul(perChannel));
    steps.put("scale", x -> x.mul(-2));
    steps.put("number", x -> x.add(2));
    steps.put("residual", x -> x.add(x.neg().relu()));
    steps.put("relu", NDArray::relu);
    steps.put("clip", x -> x.clip(-0.5, 0.75));
    steps.put("sigmoid", NDArray::sigmoid);
    steps.put("tanh", NDArray::tanh);
    steps.put("negative", x -> x.abs().neg());
    steps.put("pad", x -> x.pad(Padding.of(2, 1, 1).and(3, 1, 0)));
    steps.put("pad_wide", x -> x.pad(3, 3, 3));
    steps.put("pad_value", x -> x.pad(Padding.of(2, 1, 1).constant(2)));
    steps.put("crop", x -> x.pad(3, -1, 1));
    steps.put("max_pool", x -> Pooling.max(x, Pooling.window(2)));
    steps.put(
        "max_padded", x -> Pooling.max(x, Pooling.window(3).stride(2).padding(1).ceilMode(true)));
    steps.put("average", x -> Pooling.average(x, Pooling.window(2)));
    steps.put(
        "average_padded",
        x -> Pooling.average(x, Pooling.window(3).stride(2).padding(1).countPadding(false)));
    steps.put(
        "average_ceiling",
        x -> Pooling.average(x, Pooling.window(3).stride(2).padding(1).ceilMode(true)));
    steps.put("global", x -> x.mul(Pooling.adaptiveAverage(x, 1)));
    steps.put("nearest", x -> Upsampling.nearest(x, Upsampling.scale(3)));
    steps.put("bilinear", x -> Upsampling.linear(x, Upsampling.scale(2)));
    steps.put("transpose", x -> x.transpose(2, 3));
    NDArray x = Rng.normal(2, channels, 8, 7);
    assertPairsMatch(x, withNaN(x));
  }

  @Test
  void reciprocalsAndScalesKeepTheirPlaces() throws Exception {
    Map<String, UnaryOperator<NDArray>> functions =
        Map.of(
            "axes", x -> NDArray.ones(1, 1, 1).div(x).mul(x.neg()),
            "reciprocal", x -> x.reciprocal().mul(x),
            "scaled", x -> x.div(1e30).matmul(x));
    NDArray x = NDArray.of(new float[] {1e30f, 1e-40f, 2, 3}, 2, 2);
    functions.forEach(
        (name, f) ->
            cases.add(name, in -> List.of(f.apply(in.getFirst())), List.of(), List.of(List.of(x))));
    cases.assertAllMatch();
  }

  @Test
  void chainsOfCastsMatch() throws Exception {
    for (DType type : List.of(BOOL, UINT8, INT8, INT32, INT64, FLOAT16, FLOAT32, FLOAT64)) {
      steps.put(type.name(), x -> x.to(type));
      steps.put(type.name() + "_and_back", x -> x.to(type).to(x.dtype()));
    }
    steps.put("bfloat16_and_back", x -> x.to(DType.BFLOAT16).to(x.dtype()));
    double infinity = Double.POSITIVE_INFINITY;
    assertPairsMatch(
        NDArray.of(
            new double[] {
              0,
              0.4,
              -0.6,
              1.5,
              -3,
              129,
              256,
              -257,
              2049,
              70_000,
              16_777_217,
              0x1p31,
              -0x1p31 - 1,
              0x1p32,
              0x1p53 + 2,
              1e19,
              -1e19,
              1e-60,
              1e60,
              infinity,
              -infinity,
              Double.NaN
            }));
  }

  @Test
  void pairsOnIntegersMatchAtTheirLimits() throws Exception {
    steps.put("abs", NDArray::abs);
    steps.put("neg", NDArray::neg);
    steps.put("sign", NDArray::sign);
    steps.put("relu", NDArray::relu);
    steps.put("times", x -> x.mul(3));
    steps.put("plus", x -> x.add(Long.MAX_VALUE));
    steps.put("cube", x -> x.pow(3));
    steps.put("floor_div", x -> x.floorDiv(7));
    steps.put("by_minus_one", x -> x.floorDiv(-1));
    steps.put("one_over", x -> NDArray.onesLike(x).floorDiv(x.or(NDArray.scalar(1L))));
    steps.put("remainder", x -> x.remainder(-7));
    steps.put("fmod", x -> x.fmod(5));
    steps.put("maximum", x -> x.maximum(x.flip(0)));
    steps.put("clip", x -> x.clip(-5, 1L << 31));
    steps.put("max", x -> x.sub(x.max(1, true)));
    steps.put("min", x -> x.sub(x.min()));
    steps.put("sum", x -> x.add(x.sum(0, true)).add(x.sum(1, true)).add(x.sum()));
    steps.put("prod", x -> x.add(x.prod(0, true)).add(x.prod(1, true)));
    steps.put("cumsum", x -> x.cumsum(1));
    steps.put("cummax", x -> x.cummax(1).values());
    steps.put("sort", x -> x.sort(1));
    steps.put("argmax", x -> x.add(x.argmax(1, true)).add(x.argmin()));
    steps.put("matmul", x -> x.matmul(x));
    steps.put("less", x -> x.add(x.lt(x.transpose())));
    steps.put("narrow", x -> x.to(INT32));
    steps.put("narrow_bool", x -> x.to(INT32).to(BOOL).to(INT64));
    steps.put("narrow_float", x -> x.to(INT8).to(FLOAT64).to(INT64));
    steps.put("byte", x -> x.to(INT8).to(INT64));
    long half = 1L << 31;
    assertPairsMatch(
        NDArray.of(
            new long[] {
              0,
              5,
              half,
              7,
              -1,
              2 * half - 1,
              -half,
              -half - 9,
              Long.MAX_VALUE,
              Long.MIN_VALUE,
              (1L << 53) + 1,
              1L << 53,
              half - 1,
              3 * half,
              2 * half + 1,
              -13
            },
            SIDE,
            SIDE));
  }

  @Test
  void functionsMatchAtExtremeValues() throws Exception {
    List<UnaryOperator<NDArray>> functions =
        List.of(
            NDArray::exp,
            NDArray::expm1,
            NDArray::exp2,
            NDArray::log,
            NDArray::log1p,
            NDArray::log2,
            NDArray::log10,
            NDArray::cbrt,
            NDArray::sin,
            NDArray::cos,
            NDArray::tan,
            NDArray::asin,
            NDArray::acos,
            NDArray::atan,
            NDArray::sinh,
            NDArray::cosh,
            NDArray::tanh,
            NDArray::asinh,
            NDArray::acosh,
            NDArray::atanh,
            NDArray::erf,
            x -> x.erfc().log(),
            NDArray::erfinv,
            NDArray::lgamma,
            x -> x.add(0).digamma(),
            x -> x.sigmoid().log(),
            NDArray::round,
            NDArray::trunc,
            NDArray::sign,
            NDArray::rsqrt,
            Activations::gelu,
            Activations::geluTanh,
            Activations::silu,
            Activations::mish,
            Activations::softplus,
            Activations::logSigmoid,
            Activations::selu,
            x -> x.pow(3),
            x -> x.pow(-0.5),
            x -> x.atan2(x.flip(0)),
            x -> x.hypot(x.flip(0)),
            x -> x.remainder(x.flip(0)),
            x -> x.floorDiv(3),
            x -> x.logAddExp(x.flip(0)),
            x -> x.argsort(0),
            x -> x.argsort(0, true),
            x -> x.logCumSumExp(0),
            x -> x.reciprocal().mul(x),
            x -> x.atan2(x.neg().abs().neg()));
    double infinity = Double.POSITIVE_INFINITY;
    NDArray positive =
        NDArray.of(
            new double[] {
              0,
              1e-300,
              1e-40,
              1e-8,
              0.5,
              0.9999999,
              1,
              1.0000001,
              2.5,
              7,
              25,
              80,
              700,
              12_345_678.9,
              1e25,
              3e38,
              1e50,
              1e308,
              infinity,
              Double.NaN
            });
    NDArray all = NDArray.concat(List.of(positive.neg().flip(0), positive.roll(0, -3)), 0);
    for (DType type : List.of(FLOAT32, FLOAT64)) {
      cases.add(
          type.name(),
          in -> functions.stream().map(f -> f.apply(in.getFirst())).toList(),
          List.of(),
          List.of(List.of(all.to(type))));
    }
    cases.assertAllMatch();
  }

  private static NDArray withNaN(NDArray x) {
    NDArray copy = x.copy();
    copy.flatten().get(6).fill(Double.NaN);
    return copy;
  }

  private static UnaryOperator<NDArray> trained(long... sizes) {
    BatchNorm norm = new BatchNorm(sizes[1]);
    try (var _ = Autograd.training(true)) {
      norm.forward(Rng.normal(sizes).mul(3).add(2));
    }
    return norm::forward;
  }
}
