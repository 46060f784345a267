package dev.cortado.io;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Activation;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Flatten;
import dev.cortado.nn.GroupNorm;
import dev.cortado.nn.Gru;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.MultiHeadAttention;
import dev.cortado.nn.Pool;
import dev.cortado.nn.Recurrent;
import dev.cortado.nn.Rnn;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.SinusoidalPositions;
import dev.cortado.nn.TransformerDecoder;
import dev.cortado.nn.TransformerDecoderLayer;
import dev.cortado.nn.TransformerEncoder;
import dev.cortado.nn.TransformerEncoderLayer;
import dev.cortado.nn.Upsample;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.KeyValueCache;
import dev.cortado.ops.Pooling;
import dev.cortado.ops.Rng;
import dev.cortado.ops.Rotary;
import dev.cortado.ops.Sequences;
import dev.cortado.ops.Upsampling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs exported models in ONNX Runtime, at sizes other than the exported ones. */
@EnabledIfSystemProperty(named = "cortado.python", matches = ".+")
class OnnxRuntimeTest {
  private static final Map<Integer, String> BATCH = Map.of(0, "batch");
  private static final Map<Integer, String> TIME_MAJOR = Map.of(0, "time", 1, "batch");

  private final OnnxCases cases;

  OnnxRuntimeTest(@TempDir Path folder) {
    cases = new OnnxCases(folder);
    Rng.seed(1);
  }

  @Test
  void modelsMatch() throws Exception {
    addPerceptron();
    addConvolutional();
    addResizing();
    addTransformer();
    addDecoding();
    addSpeech();
    addLogMel();
    addRecurrentWithStates();
    addProjected();
    cases.assertAllMatch();
  }

  private void addPerceptron() {
    Sequential model =
        new Sequential(new Linear(12, 32), Activation.gelu(), new Dropout(0.5), new Linear(32, 5));
    addUnary(
        "mlp", model::forward, BATCH, Rng.normal(1, 12), Rng.normal(77, 12), Rng.normal(0, 12));
  }

  private void addConvolutional() {
    Sequential model =
        new Sequential(
            Conv.builder(3, 8, 3, 3).stride(2).padding(1).build(),
            new BatchNorm(8),
            Activation.relu(),
            Pool.max(Pooling.window(3).stride(2).ceilMode(true)),
            Conv.builder(8, 8, 2, 3).samePadding().groups(2).build(),
            new GroupNorm(2, 8),
            Upsample.linear(Upsampling.scale(2)),
            Pool.average(Pooling.window(3).stride(2).padding(1).ceilMode(true)),
            Pool.adaptiveAverage(3, 2),
            new Flatten(),
            new Linear(48, 4));
    try (var _ = Autograd.training(true)) {
      model.forward(Rng.normal(4, 3, 16, 16).add(2));
    }
    addUnary(
        "cnn",
        model::forward,
        Map.of(0, "batch", 2, "height", 3, "width"),
        Rng.normal(2, 3, 16, 16),
        Rng.normal(1, 3, 7, 41),
        Rng.normal(9, 3, 54, 23));
  }

  private void addResizing() {
    Upsampling.Target size = Upsampling.size(8, 11);
    addUnary(
        "antialiased",
        x -> Upsampling.antialiasedCubic(x, size).sub(Upsampling.antialiasedLinear(x, size).mul(2)),
        Map.of(0, "batch", 2, "height", 3, "width"),
        Rng.normal(2, 3, 20, 30),
        Rng.normal(1, 3, 8, 41),
        Rng.normal(1, 3, 1, 5),
        Rng.normal(1, 3, 8, 11),
        Rng.normal(5, 3, 154, 3));
  }

  private void addTransformer() {
    Embedding words = new Embedding(11, 16);
    NDArray table = Rng.normal(200, 1, 16);
    TransformerEncoder encoder =
        new TransformerEncoder(TransformerEncoderLayer.builder(16, 2).feedForward(24), 2);
    TransformerDecoder decoder =
        new TransformerDecoder(
            TransformerDecoderLayer.builder(16, 4).feedForward(24).normFirst(true), 1);
    List<List<NDArray>> calls = new ArrayList<>();
    for (long[] sizes : new long[][] {{6, 2, 6}, {1, 1, 1}, {37, 5, 150}, {23, 1, 4}}) {
      calls.add(
          List.of(
              tokens(sizes[0], sizes[1]),
              NDArray.arange(sizes[1]).mul(-7).add(sizes[0]).maximum(1),
              tokens(sizes[2], sizes[1])));
    }
    cases.add(
        "transformer",
        in -> {
          AttentionMask padding = AttentionMask.ofLengths(in.get(1));
          NDArray source = new SinusoidalPositions().forward(words.forward(in.get(0)));
          NDArray target = words.forward(in.get(2)).add(table.slice(0, 0, in.get(2).size(0)));
          NDArray memory = encoder.forward(source, padding);
          return List.of(decoder.forward(target, memory, AttentionMask.causal(), padding));
        },
        List.of(TIME_MAJOR, BATCH, Map.of(0, "target", 1, "batch")),
        calls);
  }

  /** The offset is an input in one case, and follows the dynamic sizes in the other. */
  private void addDecoding() {
    MultiHeadAttention attention =
        MultiHeadAttention.builder(16, 4)
            .keyValueHeads(2)
            .rotary(Rotary.halfSplit(Rotary.frequencies(4, 10)))
            .build();
    List<List<NDArray>> calls = new ArrayList<>();
    for (long[] sizes : new long[][] {{3, 2, 7}, {1, 1, 1}, {1, 5, 30}}) {
      calls.add(
          List.of(
              Rng.normal(sizes[0], sizes[1], 16),
              Rng.normal(sizes[2], sizes[1], 16),
              NDArray.scalar(sizes[2] / 2)));
    }
    cases.add(
        "decoding",
        in -> {
          NDArray all = NDArray.concat(List.of(in.get(1), in.get(0)), 0);
          return List.of(
              attention.forward(in.get(0), all, all, AttentionMask.causal(in.get(2))),
              attention.forward(in.get(0), all, all, AttentionMask.causal(in.get(1).size(0))));
        },
        List.of(TIME_MAJOR, Map.of(0, "past", 1, "batch"), Map.of()),
        calls);
    KeyValueCache cache = attention.newCache(2, 6);
    List<List<NDArray>> steps = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      NDArray x = Rng.normal(2, 2, 16);
      steps.add(Stream.concat(cache.arrays().stream().map(NDArray::copy), Stream.of(x)).toList());
      var _ = attention.decode(x, cache);
    }
    cases.add(
        "cache",
        in -> {
          var own = KeyValueCache.of(in.subList(0, 3).stream().map(NDArray::copy).toList());
          return Stream.concat(Stream.of(attention.decode(in.get(3), own)), own.arrays().stream())
              .toList();
        },
        Collections.nCopies(4, Map.of()),
        steps);
  }

  private static NDArray tokens(long... sizes) {
    return Rng.normal(sizes).abs().mul(100).to(DType.INT64).remainder(11);
  }

  /** The speech example's model. */
  private void addLogMel() {
    LogMel standard = LogMel.builder(8000).build();
    LogMel whisper = LogMel.whisper(80);
    Map<Integer, String> samples = Map.of(0, "samples");
    NDArray[] sounds = {Rng.normal(1000), Rng.normal(1), Rng.normal(201), Rng.normal(50_001)};
    addUnary("log_mel", standard::apply, samples, sounds);
    addUnary("whisper_mel", whisper::apply, samples, sounds);
    addUnary("fixed_mel", whisper::apply, Map.of(), Rng.normal(8000));
    addUnary("split_mel", LogMel.builder(44_100).build()::apply, samples, sounds);
  }

  private void addSpeech() {
    Lstm lstm = Lstm.builder(120, 128).layers(3).bidirectional(true).dropout(0.25).build();
    Linear head = new Linear(256, 28);
    cases.add(
        "speech",
        in -> List.of(head.forward(lstm.forward(in.get(0), in.get(1)).output())),
        List.of(TIME_MAJOR, BATCH),
        List.of(
            List.of(Rng.normal(8, 2, 120), NDArray.of(new long[] {8, 5})),
            List.of(Rng.normal(83, 5, 120), NDArray.of(new long[] {17, 83, 1, 0, 60})),
            List.of(Rng.normal(1, 1, 120), NDArray.of(new long[] {1}))));
  }

  private void addProjected() {
    Lstm lstm = Lstm.builder(3, 5).layers(2).bidirectional(true).projection(2).build();
    cases.add(
        "projected",
        in -> {
          Lstm.Result result =
              lstm.forward(in.get(0), in.get(1), Lstm.State.of(in.get(2), in.get(3)));
          return List.of(result.output(), result.hidden(), result.cell());
        },
        List.of(TIME_MAJOR, BATCH, Map.of(1, "batch"), Map.of(1, "batch")),
        List.of(
            List.of(
                Rng.normal(5, 2, 3),
                NDArray.of(new int[] {5, 2}),
                Rng.normal(4, 2, 2),
                Rng.normal(4, 2, 5)),
            List.of(
                Rng.normal(29, 3, 3),
                NDArray.of(new int[] {0, 29, 1}),
                Rng.normal(4, 3, 2),
                Rng.normal(4, 3, 5))));
  }

  private void addRecurrentWithStates() {
    Gru gru = Gru.builder(3, 4).layers(2).batchMajor(true).build();
    Rnn rnn = Rnn.builder(4, 4).bidirectional(true).relu(true).bias(false).build();
    Lstm lstm = Lstm.builder(8, 2).build();
    cases.add(
        "recurrent",
        in -> {
          NDArray lengths = in.get(1);
          var first = gru.forward(in.get(0), lengths, Recurrent.State.of(in.get(2)));
          var second = rnn.forward(first.output().transpose(0, 1), lengths, first.state());
          Lstm.Result third = lstm.forward(Sequences.reverse(second.output(), lengths));
          return List.of(first.hidden(), second.hidden(), third.output(), third.cell());
        },
        List.of(Map.of(0, "batch", 1, "time"), BATCH, Map.of(1, "batch")),
        List.of(
            List.of(Rng.normal(2, 5, 3), NDArray.of(new int[] {5, 2}), Rng.normal(2, 2, 4)),
            List.of(Rng.normal(3, 29, 3), NDArray.of(new int[] {0, 29, 9}), Rng.normal(2, 3, 4))));
  }

  @Test
  void sizesComputedInJavaFollowTheInputs() throws Exception {
    Map<String, UnaryOperator<NDArray>> functions = new TreeMap<>();
    functions.put("merged", x -> x.reshape(x.size(0) * x.size(1), 2, 2));
    functions.put("mean", x -> x.sum().div(x.size()).add(1.0 / (x.size(0) + 1)));
    functions.put("root", x -> x.mul(3 / Math.sqrt((double) x.size(0))));
    functions.put("thirds", x -> x.slice(0, 0, (x.size(0) + 2) / 3));
    functions.put("padded", x -> x.pad(0, 0, Math.floorMod(-x.size(0), 8)).reshape(-1, 8));
    functions.put("limited", x -> x.slice(0, -Math.min(x.size(0), 12), x.size(0)).sum(0));
    functions.put("last", x -> x.get(x.size(0) - 1));
    functions.put("causal", x -> NDArray.ones(x.size(0), x.size(0)).tril().matmul(x.flatten(1, 2)));
    functions.put("identity", x -> NDArray.eye(x.size(1)).mul(x.sum()));
    functions.put("ramp", x -> x.mul(NDArray.linspace(0, 1, x.size(0)).reshape(-1, 1, 1)));
    functions.put("rolled", x -> x.roll(0, 1).flip(1).cumsum(0).sort(0));
    functions.put("statistics", x -> x.logSumExp(0).add(x.median(0)).add(x.norm(0)));
    functions.put("windows", x -> x.pad(0, 2, 0).unfold(0, 3, 2).mean(-1));
    functions.put(
        "written",
        x -> {
          NDArray page = NDArray.zeros(x.size(0) + 2, x.size(1), 4);
          NDArray earlierView = page.transpose(0, 1);
          page.slice(0, 1, -1).assign(x);
          page.select(2, 1).mulInPlace(3);
          return earlierView.add(page.addInPlace(1).sum());
        });
    functions.put("half", x -> x.to(DType.FLOAT16).mul(3).to(DType.BFLOAT16).to(DType.FLOAT32));
    functions.forEach(
        (name, function) ->
            addUnary(
                name,
                function,
                TIME_MAJOR,
                Rng.normal(10, 2, 4),
                Rng.normal(1, 1, 4),
                Rng.normal(47, 7, 4),
                Rng.normal(200, 1, 4)));
    cases.assertAllMatch();
  }

  private void addUnary(
      String name, UnaryOperator<NDArray> function, Map<Integer, String> axes, NDArray... inputs) {
    cases.add(
        name,
        in -> List.of(function.apply(in.getFirst())),
        List.of(axes),
        Arrays.stream(inputs).map(List::of).toList());
  }
}
