package dev.cortado.checks;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Profiler;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Audio;
import dev.cortado.io.AudioReader;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.DataFolder;
import dev.cortado.io.ImportOptions;
import dev.cortado.io.ImportedOperator;
import dev.cortado.io.LogMel;
import dev.cortado.io.MxnetModel;
import dev.cortado.io.OnnxModel;
import dev.cortado.io.Subset;
import dev.cortado.io.Table;
import dev.cortado.io.Weights;
import dev.cortado.models.Lora;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.ModelHub;
import dev.cortado.models.Quantization;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.models.recognition.CtcNetworks;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.Evaluation;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.NgramModel;
import dev.cortado.models.recognition.Sample;
import dev.cortado.models.recognition.SpeechFeatures;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.models.recognition.Transcript;
import dev.cortado.models.recognition.WordScorer;
import dev.cortado.models.text.Embedder;
import dev.cortado.models.text.Reranker;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.text.TokenClassifier;
import dev.cortado.models.text.Tokenizer;
import dev.cortado.models.text.TrainingSet;
import dev.cortado.models.vision.ImageClassifier;
import dev.cortado.nn.Fan;
import dev.cortado.nn.GruCell;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.CustomOperator;
import dev.cortado.ops.KeyValueCache;
import dev.cortado.ops.Rng;
import dev.cortado.train.TensorBoardLog;
import dev.cortado.train.TrainingRun;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Has a value of any type in the API: a known one, or one that some public call makes. */
final class SampleValues implements AutoCloseable {
  private static final Map<Class<?>, Object> PRIMITIVES =
      Map.of(
          boolean.class,
          true,
          char.class,
          ',',
          byte.class,
          (byte) 1,
          short.class,
          (short) 1,
          int.class,
          1,
          long.class,
          1L,
          float.class,
          1f,
          double.class,
          1.0);

  private static final String SYMBOL =
      """
      {"nodes": [{"op": "null", "name": "x", "inputs": []}], "heads": [[0, 0]]}""";

  private final Scope scope = Scope.open();
  private final Profiler profiler = Profiler.start();
  private final TensorBoardLog log;
  private final Weights weights;
  private final TrainingRun run =
      TrainingRun.builder(Checkpoint.of("x", Rng.stateful()), 1)
          .progressBar(false)
          .log(_ -> {})
          .epochs(9)
          .start();
  private final List<Object> known = new ArrayList<>();
  private final Set<Class<?>> sought = new HashSet<>();

  /** Files go into a folder. */
  SampleValues(Path folder) {
    log = TensorBoardLog.open(folder);
    Parameter parameter = Parameter.of(NDArray.ones(1, 1));
    known.addAll(
        List.of(
            "x",
            folder.resolve("x.npz"),
            InputStream.nullInputStream(),
            OutputStream.nullOutputStream(),
            ByteBuffer.allocate(64),
            StandardCharsets.UTF_8,
            new IOException(),
            Duration.ZERO,
            List.of(),
            new LinkedHashMap<>(),
            DType.FLOAT32,
            Device.cpu(),
            Shape.of(1, 1),
            NDArray.ones(1, 1),
            Fan.IN,
            Linear.class,
            log,
            run,
            LogMel.builder(16_000).build(),
            scope,
            profiler,
            parameter,
            new Linear(1, 1),
            DataLoader.builder(List.of(1), batch -> batch).build(),
            new GruCell(1, 1),
            KeyValueCache.allocate(Shape.of(1, 1, 1, 1), DType.FLOAT32, Device.cpu()),
            CustomOperator.builder("x", "x -> y", "attributes"),
            CustomOperator.builder("x", "x -> y", "attributes")
                .forward(call -> call.input(0))
                .noGradient()
                .sample(List::of)
                .build(),
            Table.read("x\n1\n".getBytes(StandardCharsets.UTF_8)),
            MxnetModel.load(SYMBOL.getBytes(StandardCharsets.UTF_8))));
    ArrayFiles.write(folder.resolve("weights.npz"), Map.of("x", NDArray.ones(1)));
    weights = Weights.open(folder.resolve("weights.npz"));
    known.add(weights);
    known.addAll(importing());
    Audio audio = Audio.of(new float[1600], 16_000);
    audio.write(folder.resolve("sound.wav"));
    known.addAll(List.of(audio, AudioReader.open(folder.resolve("sound.wav"))));
    known.add(new Linear(1, 1).loadMatching(new Linear(1, 1).state()));
    // Without these, the search for a specimen would fetch a model from the hub.
    known.add(ModelFiles.of(folder));
    Tokenizer tokenizer =
        Tokenizer.load(ModelFiles.of(Path.of("../models/src/test/resources/tokenizers/bert")));
    known.addAll(List.of(tokenizer, tokenizer.encode("a")));
    known.add(
        TextGenerator.load(ModelFiles.of(Path.of("../models/src/test/resources/decoders/gpt2"))));
    known.add(NgramModel.estimate(List.of("x"), 2));
    known.add((WordScorer) (_, _) -> 0);
    known.add(Quantization.int8());
    known.add(Lora.builder(new Linear(1, 1)).heads().attach());
    known.add(trainingSet());
    known.addAll(speechRecognition());
    known.add(ModelHub.builder().cache(folder).offline(true).build());
    known.add(
        ImageClassifier.load(ModelFiles.of(Path.of("../models/src/test/resources/vision/vit"))));
    known.addAll(textTasks());
    known.addAll(recognitionTraining());
    known.addAll(List.of(DataFolder.list(folder), Subset.TEST));
    for (Class<?> optimizer : Sgd.class.getSuperclass().getPermittedSubclasses()) {
      ApiClasses.callsOf(optimizer)
          .forEach(builder -> attempt(builder, Map.of("x", parameter)).ifPresent(known::add));
    }
  }

  private static List<Object> importing() {
    List<Object> specimens = new ArrayList<>();
    ImportedOperator operator =
        node -> {
          specimens.add(node);
          return inputs -> inputs;
        };
    Path file = Path.of("../io/src/test/resources/dev/cortado/io/linear.onnx");
    OnnxModel model = OnnxModel.load(file, ImportOptions.defaults().operator("Add", operator));
    specimens.addAll(List.of(operator, model, model.type("x"), model.nodes().getFirst()));
    return specimens;
  }

  private static List<Object> speechRecognition() {
    SpeechRecognizer recognizer =
        SpeechRecognizer.load(ModelFiles.of(Path.of("../models/src/test/resources/wav2vec2/base")));
    Transcript transcript =
        Decoding.greedy().decode(Alphabet.ofCharacters("x"), NDArray.of(new float[] {0, 1}, 1, 2));
    return List.of(
        recognizer,
        recognizer.stream(),
        recognizer.network(),
        SpeechRecognizer.load(ModelFiles.of(Path.of("../models/src/test/resources/whisper/model")))
            .network(),
        transcript,
        transcript.words().getFirst(),
        transcript.segments().getFirst());
  }

  private static List<Object> textTasks() {
    Path models = Path.of("../models/src/test/resources/encoders");
    ModelFiles files = ModelFiles.of(models.resolve("reranker"));
    Embedder embedder = Embedder.load(ModelFiles.of(models.resolve("plain")));
    return List.of(
        embedder,
        embedder.network(),
        embedder.tokenizer(),
        Reranker.load(files),
        TextClassifier.load(files),
        TokenClassifier.withNewHead(files, List.of("x")));
  }

  private static List<Object> recognitionTraining() {
    Alphabet alphabet = Alphabet.ofCharacters("x");
    LineRecognizer lines = LineRecognizer.of(CtcNetworks.lineLstm(alphabet), alphabet);
    List<Sample> samples = List.of(Sample.of("x", NDArray.ones(32, 8), "x"));
    return List.of(
        lines,
        samples.getFirst(),
        SpeechFeatures.waveform(1).withoutNormalization().stream(),
        CtcDataset.of(lines, samples),
        Evaluation.of(samples, List.of("x")),
        Corpus.of(samples, List.of(), List.of()));
  }

  private static TrainingSet trainingSet() {
    ModelFiles files = ModelFiles.of(Path.of("../models/src/test/resources/encoders/bert"));
    List<String> labels = List.of("x", "y");
    return TrainingSet.of(TextClassifier.withNewHead(files, labels), labels, labels);
  }

  /** Returns a value for each parameter of a call. */
  Object[] argumentsOf(Executable call) {
    return Stream.of(call.getParameterTypes()).map(this::get).toArray();
  }

  /** Calls a constructor, or a method on a specimen of its class. */
  Object invoke(Executable call, Object... arguments) throws ReflectiveOperationException {
    call.setAccessible(true);
    if (call instanceof Method method) {
      boolean isStatic = Modifier.isStatic(method.getModifiers());
      return method.invoke(isStatic ? null : get(method.getDeclaringClass()), arguments);
    }
    return ((Constructor<?>) call).newInstance(arguments);
  }

  @Override
  public void close() {
    log.close();
    weights.close();
    run.close();
    profiler.close();
    scope.close();
  }

  private Object get(Class<?> type) {
    return Optional.ofNullable(PRIMITIVES.get(type))
        .or(() -> known.stream().filter(type::isInstance).findFirst())
        .or(() -> make(type))
        .orElseThrow(() -> new IllegalStateException("add a specimen of " + type));
  }

  private Optional<Object> make(Class<?> type) {
    if (type.isArray()) {
      Object array = Array.newInstance(type.getComponentType(), 1);
      Array.set(array, 0, get(type.getComponentType()));
      return Optional.of(array);
    }
    if (type.getPackageName().equals("java.util.function")) {
      return Optional.of(
          Proxy.newProxyInstance(null, new Class<?>[] {type}, (_, _, arguments) -> arguments[0]));
    }
    // A call that needs the very type that it makes is of no help.
    if (!sought.add(type)) {
      return Optional.empty();
    }
    Optional<Object> made =
        ApiClasses.ALL.stream()
            .flatMap(ApiClasses::callsOf)
            .filter(call -> type.isAssignableFrom(resultOf(call)))
            .flatMap(call -> attempt(call).stream())
            .findFirst();
    sought.remove(type);
    made.ifPresent(known::add);
    return made;
  }

  private static Class<?> resultOf(Executable call) {
    return call instanceof Method method ? method.getReturnType() : call.getDeclaringClass();
  }

  private Optional<Object> attempt(Executable call, Object... given) {
    try {
      return Optional.ofNullable(invoke(call, given.length > 0 ? given : argumentsOf(call)));
    } catch (ReflectiveOperationException | IllegalStateException _) {
      return Optional.empty();
    }
  }
}
