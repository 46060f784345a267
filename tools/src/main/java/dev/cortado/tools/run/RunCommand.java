package dev.cortado.tools.run;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.examples.run.BaseCommand;
import dev.cortado.examples.run.Commands;
import dev.cortado.io.Texts;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Quantization;
import dev.cortado.models.internal.pretrained.TooLongException;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a pretrained model on texts or files. */
@Command(
    name = "run",
    description = "Run a pretrained model: embed, rerank, classify, generate, transcribe or read.",
    sortOptions = false,
    footer = "%nPut -- before an input that starts with a hyphen.")
public final class RunCommand extends BaseCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Parameters(
      index = "0",
      paramLabel = "MODEL",
      description =
          "A folder, an .onnx file, or a name on the Hugging Face hub with an optional @REVISION. It decides the task.")
  private String model;

  @Parameters(
      index = "1..*",
      paramLabel = "INPUT",
      description =
          "A text for a text model, an .npz of inputs for ONNX, and otherwise a file. For speech, - is standard input.")
  private List<String> arguments = new ArrayList<>();

  @Option(
      names = "--inputs",
      paramLabel = "FILE",
      description = "Take each line of this file as an input; - is standard input.")
  private @Nullable String inputFile;

  @Option(names = "--json", description = "Print a line of JSON for each input.")
  private boolean json;

  @Option(
      names = "--truncate",
      description = "Cut a text that is too long for the model, instead of refusing it.")
  private boolean truncate;

  @Option(
      names = "--prompt",
      paramLabel = "TEXT",
      description = "Put this text, or the model's prompt of this name, before each text to embed.")
  private @Nullable String prompt;

  @Option(
      names = "--query",
      paramLabel = "TEXT",
      description = "Pair this text with each input, for a reranker or a classifier of pairs.")
  private @Nullable String query;

  @Option(
      names = "--output",
      paramLabel = "PATH",
      description =
          "Write an ONNX model's outputs to this array file, or each recording's subtitles to a file in this folder.")
  private @Nullable Path output;

  @Option(
      names = "--value",
      paramLabel = "NAME",
      description =
          "Compute this value of an ONNX model in place of its outputs. It may be repeated.")
  private List<String> values = new ArrayList<>();

  @Mixin private GenerationOptions generation = new GenerationOptions();
  @Mixin private RecognizerArguments recognition = new RecognizerArguments();

  @Option(
      names = "--device",
      paramLabel = "DEVICE",
      description = "The device, such as cpu or gpu:0. The default is ${DEFAULT-VALUE}.")
  private String device = "cpu";

  @Option(
      names = "--dtype",
      paramLabel = "TYPE",
      description = "The type of the weights. The default is ${DEFAULT-VALUE}.")
  private String dtype = "float32";

  @Option(
      names = "--quantize",
      paramLabel = "TYPE",
      description = "Round the large weights to int8 or int4 after loading them.")
  private @Nullable String quantize;

  private int status = ExitCode.OK;

  @Override
  public Integer call() {
    List<String> inputs = inputs();
    Device place = Device.parse(device);
    DType type = DType.of(dtype);
    Consumer<Layer> shrink = quantization();
    ModelFiles files = ModelTask.isOnnxFile(model) ? null : ModelFiles.resolve(model);
    ModelTask task = files == null ? ModelTask.ONNX : ModelTask.of(files);
    if (task.takesFiles() && inputFile != null) {
      inputs = inputs.stream().map(String::strip).filter(line -> !line.isEmpty()).toList();
    }
    checkOptions(task, inputs.size());
    var printer = new ResultPrinter(out(), json, inputFile != null || inputs.size() > 1);
    try {
      if (files == null) {
        DType given = parser().getParseResult().hasMatchedOption("--dtype") ? type : null;
        OnnxRunner runner = new OnnxRunner(Path.of(model), values, place, given, shrink, output);
        printer.forEachFile(inputs, input -> runner.run(input, printer), this::fail);
      } else {
        run(
            task,
            new Runners(
                files, place, type, shrink, truncate, inputs, printer, this::warn, this::fail));
      }
    } catch (TooLongException e) {
      String fewer = e.tokensLeft() > 0 ? "pass --max-tokens " + e.tokensLeft() + ", " : "";
      throw new CortadoException(e.problem() + ", " + fewer + "or pass --truncate to cut it", e);
    }
    if (out().checkError()) {
      fail("cannot write the results to standard output");
    }
    return status;
  }

  private Consumer<Layer> quantization() {
    return switch (quantize) {
      case null -> _ -> {};
      case "int8" -> Quantization.int8()::apply;
      case "int4" -> Quantization.int4()::apply;
      default -> throw usageError("--quantize is " + quantize + "; expected int8 or int4");
    };
  }

  private void checkOptions(ModelTask task, int inputs) {
    Set<String> given = new HashSet<>();
    for (OptionSpec option : parser().getParseResult().matchedOptions()) {
      if (task.refuses(option.longestName())) {
        throw usageError(model + " is " + task + ", which takes no " + option.longestName());
      }
      given.add(option.longestName());
    }
    Optional<String> conflict = OptionGroups.conflict(task, given, inputs);
    if (conflict.isPresent()) {
      throw usageError(conflict.get());
    }
  }

  private void run(ModelTask task, Runners runners) {
    switch (task) {
      case EMBEDDING -> runners.embed(prompt);
      case RERANKING -> {
        if (query == null) {
          throw usageError(model + " is a reranker: give --query TEXT, and the passages as inputs");
        }
        runners.rerank(query);
      }
      case TEXT_CLASSIFICATION -> runners.classifyTexts(query);
      case TOKEN_CLASSIFICATION -> runners.classifyTokens();
      case IMAGE_CLASSIFICATION -> runners.classifyImages();
      case GENERATION -> runners.generate(generation);
      case CTC_SPEECH, WHISPER -> runners.transcribe(recognition, output);
      case LINES -> runners.readLines(recognition);
      case ONNX -> throw new AssertionError("an ONNX model has no ModelFiles");
    }
  }

  private List<String> inputs() {
    if (arguments.isEmpty() == (inputFile == null)) {
      throw usageError("give the inputs either after MODEL or with --inputs FILE");
    }
    if (inputFile == null) {
      return arguments;
    }
    String text = inputFile.equals("-") ? Texts.read(System.in) : Texts.read(Path.of(inputFile));
    List<String> lines = new ArrayList<>(text.lines().toList());
    while (!lines.isEmpty() && lines.getLast().isBlank()) {
      lines.removeLast();
    }
    return lines;
  }

  private void warn(String message) {
    err().println("cortado: " + Commands.oneLine(message));
  }

  private void fail(String message) {
    warn(message);
    status = ExitCode.SOFTWARE;
  }
}
