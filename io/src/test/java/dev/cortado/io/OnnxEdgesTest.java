package dev.cortado.io;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Shape;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.GroupNorm;
import dev.cortado.nn.Gru;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.TransformerEncoder;
import dev.cortado.nn.TransformerEncoderLayer;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Pooling;
import dev.cortado.ops.Rng;
import dev.cortado.ops.Sequences;
import dev.cortado.ops.Upsampling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs models in ONNX Runtime at sizes and on values where they must match, or must fail. */
@EnabledIfSystemProperty(named = "cortado.python", matches = ".+")
class OnnxEdgesTest {
  private static final Map<Integer, String> FIRST = Map.of(0, "n");

  private final OnnxCases cases;

  OnnxEdgesTest(@TempDir Path folder) {
    cases = new OnnxCases(folder);
    Rng.seed(1);
  }

  /** Exports a function of a vector of 12, and expects it to match at some other sizes. */
  private void addVector(String name, UnaryOperator<NDArray> function, long... sizes) {
    List<List<NDArray>> calls = new ArrayList<>(List.of(List.of(Rng.normal(12))));
    Arrays.stream(sizes).forEach(size -> calls.add(List.of(Rng.normal(size))));
    cases.add(name, in -> List.of(function.apply(in.getFirst())), List.of(FIRST), calls);
  }

  private void addFixed(String name, UnaryOperator<NDArray> function, NDArray input) {
    cases.add(
        name, in -> List.of(function.apply(in.getFirst())), List.of(), List.of(List.of(input)));
  }

  private void addPair(
      String name,
      BinaryOperator<NDArray> function,
      List<Map<Integer, String>> axes,
      NDArray a,
      NDArray b) {
    cases.add(
        name, in -> List.of(function.apply(in.get(0), in.get(1))), axes, List.of(List.of(a, b)));
  }

  @Test
  void theSizeArithmeticOfOperatorsHoldsFarFromTheExample() throws Exception {
    long[] sizes = {1, 2, 63, 5003};
    addVector(
        "capped_mean",
        x ->
            x.slice(0, 0, 3000).mean().add(x.slice(0, 0, 2000).variance(new int[] {0}, false, 0.5)),
        sizes);
    addVector(
        "tail",
        x -> x.slice(0, 4500, Long.MAX_VALUE).sum().add(x.slice(0, -700, -1).sum()),
        0,
        1,
        701,
        5003);
    addVector("band", x -> x.outer(x.slice(0, 0, 90)).tril(70).triu(-200).sum(1), sizes);
    addVector("rolled", x -> x.roll(0, 1500).add(x.roll(0, -7)), sizes);
    addVector("chunks", x -> NDArray.concat(x.chunk(0, 2).reversed(), 0), 2, 3, 5003);
    addVector("repeated", x -> x.repeat(0, 3).add(x.tile(3)), sizes);
    addVector("median", x -> x.median().add(x.argmax()), sizes);
    addVector("reflected", x -> x.pad(Padding.of(0, 3, 2).reflect()), 4, 5003);
    addVector("like", x -> NDArray.onesLike(x).assign(x.slice(0, 0, 1)).reshape(x.shape()), sizes);
    addVector(
        "nearest", x -> Upsampling.nearest(x.reshape(1, 1, -1), Upsampling.scale(1.37)), sizes);
    addVector(
        "nearest_to", x -> Upsampling.nearest(x.reshape(1, 1, -1), Upsampling.size(126)), sizes);
    addVector("linear", x -> Upsampling.linear(x.reshape(1, 1, -1), Upsampling.scale(1.37)), sizes);
    addVector(
        "linear_to", x -> Upsampling.linear(x.reshape(1, 1, -1), Upsampling.size(126)), sizes);
    addVector("linear_by", x -> Upsampling.linear(x.reshape(1, 1, -1), Upsampling.scale(3)), sizes);
    addVector("mean", NDArray::mean, 0, 1);
    cases.assertAllMatch();
  }

  @Test
  void sizesThatJavaReadsMatchWhereTheyWereCheckedAndFailElsewhere() throws Exception {
    addVector("capped", x -> x.slice(0, 0, Math.min(x.size(0), 3000)), 1, 2999, 3001, 4096);
    cases.expectFailure("capped", Rng.normal(4097));
    addVector(
        "odd_one", x -> x.mul(x.size(0) == 777 ? 5 : Math.sin((double) x.size(0))), 776, 777, 778);
    addVector("short_cut", x -> x.size(0) == 1 ? x : x.sub(x.mean()), 2);
    cases.expectFailure("short_cut", Rng.normal(1));
    addVector(
        "multiples",
        x -> {
          if (x.size(0) % 4 != 0) {
            throw new IllegalArgumentException("not a multiple of 4");
          }
          return x.neg();
        },
        4,
        4000);
    cases.expectFailure("multiples", Rng.normal(1001));
    cases.assertAllMatch();
  }

  @Test
  void whatCortadoRefusesFails() throws Exception {
    NDArray x = Rng.normal(3, 2, 4);
    NDArray valid = NDArray.of(new long[] {1, 2});
    Lstm lstm = Lstm.builder(4, 3).build();
    Embedding table = new Embedding(3, 2);
    Map<String, BinaryOperator<NDArray>> functions =
        Map.of(
            "embedding", (_, indices) -> table.forward(indices),
            "take", (a, indices) -> a.take(0, indices),
            "gather", (a, indices) -> a.gather(0, indices.reshape(2, 1, 1)),
            "index", NDArray::index,
            "one_hot", (_, indices) -> indices.oneHot(3),
            "index_add", (a, indices) -> a.indexAdd(0, indices, NDArray.scalar(1.0)),
            "index_copy", (a, indices) -> a.indexCopy(0, indices, NDArray.scalar(1.0)),
            "mask", (a, lengths) -> Sequences.mask(a, lengths, 0),
            "lstm", (a, lengths) -> lstm.forward(a, lengths).output());
    functions.forEach(
        (name, function) -> {
          addPair(name, function, List.of(), x, valid);
          for (long bad : new long[] {-1, 4, 1L << 32}) {
            cases.expectFailure(name, x, NDArray.of(new long[] {1, bad}));
          }
        });
    Gru gru = Gru.builder(4, 3).build();
    addPair(
        "gru",
        (a, lengths) -> gru.forward(a, lengths).output(),
        List.of(),
        Sequences.mask(x, valid, Double.NaN),
        valid);
    cases.expectFailure("gru", x.log(), valid);
    addPair(
        "lstm_frames",
        (a, lengths) -> lstm.forward(a, lengths).output(),
        List.of(),
        Sequences.mask(x, valid, Double.NaN),
        valid);
    cases.expectFailure("lstm_frames", x.log(), valid);
    addPair("divisor", NDArray::floorDiv, List.of(), valid, valid);
    cases.expectFailure("divisor", valid, NDArray.of(new long[] {1, 0}));
    addPair("one_name", NDArray::add, List.of(FIRST, FIRST), Rng.normal(5), Rng.normal(5));
    cases.expectFailure("one_name", Rng.normal(5), Rng.normal(1));
    addVector("window", a -> Pooling.max(a.reshape(1, 1, -1), Pooling.window(3).stride(2)), 3);
    cases.expectFailure("window", Rng.normal(2));
    addVector("greatest", NDArray::max, 1);
    cases.expectFailure("greatest", Rng.normal(0));
    addVector("recurrent", a -> lstm.forward(a.reshape(1, -1, 1).tile(4)).output(), 1);
    cases.expectFailure("recurrent", Rng.normal(0));
    cases.assertAllMatch();
  }

  @Test
  void productsBroadcastOverABatchThatIsEmptyAtRunTime() throws Exception {
    NDArray matrix = Rng.normal(3, 3);
    for (NDArray fixed : List.of(matrix, matrix.unsqueeze(0), matrix.tile(2, 1, 1, 1))) {
      UnaryOperator<NDArray> batch = x -> x.unsqueeze(1).unsqueeze(2).mul(matrix);
      addVector("left" + fixed.rank(), x -> batch.apply(x).matmul(fixed), 0, 1, 5);
      addVector("right" + fixed.rank(), x -> fixed.matmul(batch.apply(x)), 0, 1, 5);
    }
    cases.assertAllMatch();
  }

  @Test
  void linearUpsamplingSpreadsNaNNoFurtherThanCortado() throws Exception {
    float[] pixels = Rng.normal(7 * 7).toFloatArray();
    pixels[16] = Float.NaN;
    pixels[40] = Float.NaN;
    NDArray x = NDArray.of(pixels).reshape(1, 1, 7, 7);
    for (int size : new int[] {1, 3, 7, 13, 21, 43}) {
      addFixed("to" + size, a -> Upsampling.linear(a, Upsampling.size(size, 7)), x);
      addFixed("corners" + size, a -> Upsampling.linear(a, Upsampling.size(size), true), x);
    }
    for (int factor : new int[] {2, 3, 5, 7}) {
      addFixed("by" + factor, a -> Upsampling.linear(a, Upsampling.scale(factor)), x);
    }
    addFixed("rows", a -> Upsampling.linear(a, Upsampling.scale(2, 1)), x);
    addFixed("fraction", a -> Upsampling.linear(a, Upsampling.scale(1, 1.5)), x);
    cases.add(
        "dynamic",
        in ->
            List.of(
                Upsampling.linear(in.getFirst(), Upsampling.size(7, in.getFirst().size(3) + 3))),
        List.of(Map.of(3, "width")),
        List.of(List.of(x), List.of(x.slice(3, 0, 4))));
    cases.assertAllMatch();
  }

  @Test
  void maxPoolingAfterAConvolutionKeepsWhatIsNotFinite() throws Exception {
    Conv conv = Conv.builder(1, 16, 1, 1).build();
    BatchNorm norm = new BatchNorm(16);
    float[] pixels = Rng.normal(2 * 9 * 9).toFloatArray();
    Arrays.fill(pixels, 0, 27, Float.NEGATIVE_INFINITY);
    pixels[30] = Float.POSITIVE_INFINITY;
    pixels[60] = Float.NaN;
    pixels[161] = Float.NaN;
    NDArray x = NDArray.of(pixels).reshape(2, 1, 9, 9);
    List<UnaryOperator<NDArray>> fronts =
        List.of(conv::forward, a -> norm.forward(conv.forward(a)), a -> conv.forward(a).relu());
    List<Pooling.Window> windows =
        List.of(
            Pooling.window(2).ceilMode(true),
            Pooling.window(3).stride(2).padding(1),
            Pooling.window(2).dilation(2));
    for (int i = 0; i < fronts.size() * windows.size(); i++) {
      UnaryOperator<NDArray> front = fronts.get(i / windows.size());
      Pooling.Window window = windows.get(i % windows.size());
      cases.add(
          "pool" + i,
          in -> List.of(Pooling.max(front.apply(in.getFirst()), window)),
          List.of(Map.of(0, "n", 3, "width")),
          List.of(List.of(x), List.of(Rng.normal(1, 1, 9, 14))));
    }
    cases.assertAllMatch();
  }

  @Test
  void statisticsStayAccurate() throws Exception {
    NDArray rows =
        NDArray.stack(
            List.of(
                NDArray.full(Shape.of(50), 33.3, DType.FLOAT32),
                NDArray.arange(50).remainder(2).mul(2.0).add(19_999)),
            0);
    LayerNorm norm = new LayerNorm(50);
    addFixed("layer_norm", norm::forward, rows);
    addFixed("after_residual", x -> norm.forward(x.add(x.abs())), rows.unsqueeze(0));
    addFixed("group_norm", new GroupNorm(2, 2)::forward, rows.unsqueeze(0));
    NDArray tenths = NDArray.full(Shape.of(1_000_000, 2), 0.1, DType.FLOAT32);
    addFixed("long_sums", x -> x.mean(0).add(x.cumsum(0).get(-1).div(1e5)), tenths);
    cases.assertAllMatch();
  }

  @Test
  void paddingThatIsNaNStaysOut() throws Exception {
    NDArray lengths = NDArray.of(new long[] {5, 2});
    NDArray x = Sequences.mask(Rng.normal(5, 2, 8), lengths, Double.NaN);
    Lstm lstm = Lstm.builder(8, 3).bidirectional(true).build();
    TransformerEncoder encoder =
        new TransformerEncoder(TransformerEncoderLayer.builder(8, 2).feedForward(8), 2);
    addPair("lstm", (a, n) -> lstm.forward(a, n).output(), List.of(), x, lengths);
    addPair(
        "encoder",
        (a, n) -> Sequences.mask(encoder.forward(a, AttentionMask.ofLengths(n)), n, 0),
        List.of(),
        x,
        lengths);
    addFixed("pooled", a -> Pooling.max(a, Pooling.window(2)), x.permute(1, 2, 0));
    addFixed(
        "closed",
        a -> Pooling.max(a, Pooling.window(2)),
        x.permute(1, 2, 0).nanToNum(Double.NEGATIVE_INFINITY, 0, 0));
    cases.assertAllMatch();
  }
}
