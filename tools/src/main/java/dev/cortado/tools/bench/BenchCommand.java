package dev.cortado.tools.bench;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.Scope;
import dev.cortado.examples.run.BaseCommand;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.kernel.Backend;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Times workloads, alone or beside PyTorch and ONNX Runtime. */
@Command(
    name = "bench",
    description = "Time whole workloads, alone or beside PyTorch and ONNX Runtime.")
public final class BenchCommand extends BaseCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "NAME",
      completionCandidates = WorkloadNames.class,
      description =
          "Any of ${COMPLETION-CANDIDATES}; or 'small' or 'models', which together are the"
              + " default.")
  List<String> names = new ArrayList<>();

  @Option(names = "--json", description = "End with one JSON object: name to median milliseconds.")
  boolean json;

  @Option(
      names = "--sweep",
      description = "Time single operators on many shapes instead. A NAME is then an operation.")
  boolean sweep;

  @Option(
      names = "--large",
      description =
          "Time models and operators at sizes that fill a GPU instead. A NAME is then one of"
              + " those, or 'models' or 'operators'.")
  boolean large;

  @Option(
      names = "--cold",
      paramLabel = "SECONDS",
      description =
          "Start a new JVM for each run instead, time its first call, and count its steps until"
              + " this many seconds after its start.")
  @Nullable Integer cold;

  @Option(
      names = "--library",
      description = "With --cold, give the JVM only --add-modules, and not the launcher's flags.")
  boolean library;

  @Option(
      names = "--speech",
      paramLabel = "FOLDER",
      description = "English FLAC files, such as LibriSpeech's, for the model whisper-tiny.")
  @Nullable Path speech;

  @Option(
      names = "--runs",
      paramLabel = "COUNT",
      description =
          "Repeat each workload this often, and show its median run. The default is 3 for"
              + " workloads beside a peer on the CPU, and otherwise 1.")
  @Nullable Integer runs;

  @Option(
      names = "--device",
      paramLabel = "DEVICE",
      description = "The device, such as cpu, gpu or gpu:1. The default is ${DEFAULT-VALUE}.")
  String device = "cpu";

  @Option(
      names = "--smoke",
      description =
          "Only check that the workloads run: a few steps at small sizes, no measurement.")
  boolean smoke;

  @Option(
      names = "--peer",
      paramLabel = "PYTHON",
      description =
          "Also time PyTorch and ONNX Runtime, with this Python. The ratio is the faster one's"
              + " time divided by Cortado's.")
  @Nullable String python;

  @Option(
      names = "--compile-limit",
      paramLabel = "SECONDS",
      description = "Give up on torch.compile after this long. On a GPU the default is 120.")
  @Nullable Integer compileLimit;

  private final BiFunction<Stopwatch.Plan, Runnable, Stopwatch.Timing> timer;

  BenchCommand() {
    this((plan, step) -> Stopwatch.ofSystem(plan).measure(step));
  }

  BenchCommand(BiFunction<Stopwatch.Plan, Runnable, Stopwatch.Timing> timer) {
    this.timer = timer;
  }

  /** Lists the workloads in {@code --help}. */
  static final class WorkloadNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Stream.concat(namedWorkloads().map(Workload::name), Stream.of(Transcription.NAME))
          .iterator();
    }
  }

  static Stream<Workload> namedWorkloads() {
    return Stream.of(Workload.SMALL, RealModels.ALL, RealModels.EXTRA, Workload.EXTRA)
        .flatMap(List::stream);
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Transcription transcription = speech == null ? null : new Transcription(speech);
    List<List<Workload>> groups = large ? largeGroups() : sweep ? sweeps() : groups(transcription);
    BenchConfig config = config();
    List<String> options = peerOptions(config);
    if (cold != null) {
      ColdTable table = new ColdTable(out(), config, requirePositive("--cold", cold), library);
      for (List<Workload> group : groups) {
        int count = runs == null ? 1 : requirePositive("--runs", runs);
        table.add(group.getFirst(), count, python, peerScript(group.getFirst()), options);
      }
      table.finish();
      return ExitCode.OK;
    }
    if (transcription != null && python != null) {
      options.addAll(transcription.peerOptions());
    }
    boolean comparesOnCpu = python != null && config.onCpu() && !smoke && !sweep;
    int count = runs != null ? requirePositive("--runs", runs) : comparesOnCpu ? 3 : 1;
    ResultTable table =
        new ResultTable(out(), config, groups.stream().flatMap(List::stream).toList());
    Map<String, List<RunResult>> results = new HashMap<>();
    Map<String, Double> medians = new LinkedHashMap<>();
    for (int run = 1; run <= count; run++) {
      for (List<Workload> group : groups) {
        // Machine speed drifts, so both sides run back to back. PyTorch goes first, to fail fast.
        Iterator<Peer.Timing> peer = peerTimings(group, options).iterator();
        for (Workload workload : group) {
          List<RunResult> workloadRuns =
              results.computeIfAbsent(workload.name(), _ -> new ArrayList<>());
          workloadRuns.add(measure(workload, config, peer.hasNext() ? peer.next() : null));
          if (run == count) {
            table.add(workload, workloadRuns);
            medians.put(workload.name(), RunResult.median(workloadRuns).ours().millis());
          } else {
            err().printf("run %d of %d: %s%n", run, count, workload.name());
          }
        }
      }
    }
    if (sweep) {
      table.summarize();
    }
    table.finish();
    if (json) {
      out().println(JSON.std.asString(medians));
    }
    return ExitCode.OK;
  }

  /** Returns the selected workloads in groups, each of which shares one process of the peer. */
  private List<List<Workload>> groups(@Nullable Transcription transcription) {
    List<Workload> models = new ArrayList<>(RealModels.ALL);
    if (transcription != null) {
      models.add(transcription.workload());
    } else if (names.contains(Transcription.NAME)) {
      throw usageError(Transcription.NAME + " needs recordings; expected --speech FOLDER");
    }
    Map<String, List<Workload>> known = new LinkedHashMap<>();
    known.put("small", Workload.SMALL);
    known.put("models", models);
    List<Workload> extra =
        Stream.concat(RealModels.EXTRA.stream(), Workload.EXTRA.stream()).toList();
    return select(known, extra).stream().map(List::of).toList();
  }

  private List<List<Workload>> largeGroups() {
    Map<String, List<Workload>> known = new LinkedHashMap<>();
    known.put("models", RealModels.LARGE);
    known.put("operators", LargeOperators.ALL);
    return List.of(select(known, List.of()));
  }

  private List<List<Workload>> sweeps() throws IOException {
    Map<String, List<Workload>> known = new LinkedHashMap<>();
    for (Workload each : SweepCase.all()) {
      known.computeIfAbsent(SweepCase.operationOf(each), _ -> new ArrayList<>()).add(each);
    }
    Collection<String> wanted = names.isEmpty() ? known.keySet() : names;
    return wanted.stream().distinct().map(name -> groupNamed(name, known)).toList();
  }

  /** Returns the named workloads and sets of them, or else those of all the sets. */
  private List<Workload> select(Map<String, List<Workload>> sets, List<Workload> extra) {
    List<Workload> all = sets.values().stream().flatMap(List::stream).toList();
    Map<String, List<Workload>> known = new LinkedHashMap<>(sets);
    Stream.concat(all.stream(), extra.stream()).forEach(w -> known.put(w.name(), List.of(w)));
    Stream<Workload> named = names.stream().flatMap(name -> groupNamed(name, known).stream());
    return names.isEmpty() ? all : named.distinct().toList();
  }

  private List<Peer.Timing> peerTimings(List<Workload> group, List<String> options)
      throws IOException, InterruptedException {
    List<String> wanted = group.stream().map(Workload::name).toList();
    String script = peerScript(group.getFirst());
    return python == null ? List.of() : Peer.measure(python, script, wanted, options);
  }

  private String peerScript(Workload workload) {
    boolean small = Workload.SMALL.contains(workload) || Workload.EXTRA.contains(workload);
    return sweep ? Peer.SWEEP : large ? Peer.LARGE : small ? Peer.WORKLOADS : Peer.MODELS;
  }

  private BenchConfig config() {
    BenchConfig config;
    try {
      config = new BenchConfig(Device.parse(device), smoke);
    } catch (CortadoException e) {
      throw usageError(e.getMessage());
    }
    if (sweep && large) {
      throw usageError("got both --sweep and --large; expected at most one");
    }
    if (speech != null && (sweep || large)) {
      throw usageError("got --speech with --sweep or --large, which have no workload for it");
    }
    if (cold != null && (sweep || large || json || speech != null || !config.onCpu())) {
      throw usageError(
          "got --cold with --sweep, --large, --json, --speech or a GPU; expected none");
    }
    if (library && cold == null) {
      throw usageError("got --library without --cold");
    }
    if (sweep && !config.onCpu()) {
      throw usageError("--sweep got the device " + device + "; expected cpu");
    }
    // Fail fast on a missing device, before PyTorch is started.
    var _ = Memory.of(config.device());
    return config;
  }

  private List<String> peerOptions(BenchConfig config) {
    List<String> options = new ArrayList<>();
    if (!config.onCpu()) {
      options.add("--device=" + config.device().toString().replace("gpu:", "cuda:"));
      if (BenchConfig.allowsTf32()) {
        options.add("--tf32");
      }
    }
    if (smoke) {
      options.add("--smoke");
    }
    if (compileLimit != null && !sweep) {
      options.add("--compile-limit=" + requirePositive("--compile-limit", compileLimit));
    }
    return options;
  }

  private int requirePositive(String option, int value) {
    if (value < 1) {
      throw usageError(option + " is " + value + "; expected 1 or more");
    }
    return value;
  }

  private List<Workload> groupNamed(String name, Map<String, List<Workload>> known) {
    List<Workload> group = known.get(name);
    if (group == null) {
      String kind = sweep ? "operation" : "workload";
      String names = String.join(", ", known.keySet());
      throw usageError("unknown %s '%s'; expected any of %s".formatted(kind, name, names));
    }
    return group;
  }

  private RunResult measure(Workload workload, BenchConfig config, Peer.@Nullable Timing peer) {
    Memory memory = Memory.of(config.device());
    // Blocks cached by earlier workloads would distort the memory figure and fill the pool.
    memory.trim();
    memory.resetPeakBytes();
    long before = memory.liveBytes();
    Rng.seed(1);
    try (Scope _ = Scope.open()) {
      DoubleSupplier step = workload.setUp().apply(config);
      Backend backend = Backends.of(config.device());
      Map<String, Long> earlier = backend.launchCounts();
      Stopwatch.Timing timing = timer.apply(plan(workload, config), () -> runOnce(workload, step));
      Set<String> launched = new TreeSet<>();
      backend
          .launchCounts()
          .forEach(
              (name, count) -> {
                if (!count.equals(earlier.get(name))) {
                  launched.add(name);
                }
              });
      return new RunResult(timing, memory.peakBytes() - before, launched, peer);
    }
  }

  private Stopwatch.Plan plan(Workload workload, BenchConfig config) {
    if (!smoke && sweep) {
      return Stopwatch.Plan.SWEEP;
    }
    boolean operatorOnGpu = !smoke && !config.onCpu() && LargeOperators.ALL.contains(workload);
    return operatorOnGpu ? Stopwatch.Plan.GPU_OPERATOR : Stopwatch.Plan.of(config);
  }

  static void runOnce(Workload workload, DoubleSupplier step) {
    try (Scope _ = Scope.open()) {
      double result = step.getAsDouble();
      if (!Double.isFinite(result)) {
        throw new CortadoException(workload.name() + " gave " + result + ", so its time is void");
      }
    }
  }
}
