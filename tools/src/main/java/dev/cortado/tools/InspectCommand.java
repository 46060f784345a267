package dev.cortado.tools;

import dev.cortado.examples.run.BaseCommand;
import dev.cortado.io.FileSummary;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Prints a summary of an array file or a model file. */
@Command(
    name = "inspect",
    description =
        "List the names, types, shapes and statistics in a file, and say whether a model will load.")
final class InspectCommand extends BaseCommand implements Runnable {
  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Parameters(
      paramLabel = "FILE",
      description = "Safetensors, .npy, .npz, .params, a checkpoint, an MXNet symbol or ONNX.")
  Path file;

  @Override
  public void run() {
    out().print(FileSummary.of(file));
    out().flush();
  }
}
