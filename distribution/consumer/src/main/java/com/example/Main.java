package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.Cpu;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.FileSummary;
import dev.cortado.io.Images;
import dev.cortado.io.OnnxExport;
import dev.cortado.io.Table;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Adam;
import dev.cortado.ops.Linalg;
import dev.cortado.ops.Rng;
import dev.cortado.train.Trainer;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Trains a small model, and then uses each part of Cortado that depends on another library, a
 * service or reflection, since those are what packaging breaks.
 */
public final class Main {
  /** One white pixel as PNG, JPEG and TIFF, which have readers from different modules. */
  private static final List<String> PIXELS =
      List.of(
          "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==",
          "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0a"
              + "HBwgJC4nICIsIxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/wAALCAABAAEBAREA/8QAFAABAAAAAAAA"
              + "AAAAAAAAAAAAB//EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8Af3//2Q==",
          "SUkqAAwAAACAP+AgCQAAAQMAAQAAAAEAAAABAQMAAQAAAAEAAAACAQMAAQAAAAgAAAADAQMAAQAA"
              + "AAUAAAAGAQMAAQAAAAEAAAARAQQAAQAAAAgAAAAWAQMAAQAAAAEAAAAXAQQAAQAAAAQAAAAcAQMA"
              + "AQAAAAEAAAAAAAAA");

  /** Learns the running mean of a sequence. */
  private static final class Model extends Layer {
    final Lstm lstm = child("lstm", Lstm.builder(1, 8).build());
    final Linear head = child("head", new Linear(8, 1));

    NDArray forward(NDArray x) {
      return head.forward(lstm.forward(x).output());
    }
  }

  private Main() {}

  /** Takes a folder to write in. Throws if a result is wrong. */
  public static void main(String[] args) {
    Rng.seed(1);
    NDArray x = Rng.normal(4, 32, 1);
    NDArray y = x.cumsum(0).div(NDArray.of(new float[] {1, 2, 3, 4}, 4, 1, 1));
    Model model = new Model();
    Path folder = Path.of(args[0]);
    train(model, x, y, folder);
    check("training", distance(model.forward(x), y) < 0.1 * distance(y.mul(0), y));
    saveAndExport(model, x, folder);
    useOtherLibraries();
    IO.println(
        (Main.class.getModule().isNamed() ? "module path" : "class path")
            + (Cpu.vectorBits() > 0 ? ", vector kernels" : ", scalar kernels"));
  }

  private static NDArray squaredError(NDArray a, NDArray b) {
    return a.sub(b).pow(2).mean();
  }

  private static double distance(NDArray a, NDArray b) {
    return squaredError(a, b).item();
  }

  private static void train(Model model, NDArray x, NDArray y, Path folder) {
    Adam optimizer = Adam.builder(model.parameters()).learningRate(0.03).build();
    Graph loss = Graph.compile(in -> List.of(squaredError(model.forward(in.getFirst()), y)));
    try (DataLoader<NDArray> loader =
        DataLoader.builder(Collections.nCopies(25, x), batch -> batch.getFirst().mul(1))
            .batchSize(1)
            .build()) {
      Trainer.builder(model, optimizer, loader, batch -> loss.call(batch).getFirst())
          .epochs(4)
          .autocast(DType.FLOAT16)
          .tensorBoard(folder.resolve("events"))
          .log(_ -> {})
          .progressBar(false)
          .build()
          .fit();
    }
  }

  private static void saveAndExport(Model model, NDArray x, Path folder) {
    Path saved = folder.resolve("model.safetensors");
    Checkpoint.of("model", model).save(saved);
    Model copy = new Model();
    Checkpoint.of("model", copy).load(saved);
    check("a checkpoint", distance(copy.forward(x), model.forward(x)) == 0);

    Path exported = folder.resolve("model.onnx");
    OnnxExport.of(in -> List.of(model.forward(in.getFirst())))
        .input("x", x, Map.of(0, "time"))
        .output("mean")
        .write(exported);
    check("ONNX", FileSummary.of(exported).contains("LSTM"));
  }

  private static void useOtherLibraries() {
    check("jblas", Linalg.cholesky(NDArray.of(new float[] {4}, 1, 1)).item() == 2);
    check("CSV", Table.read("a,b\n1,2\n".getBytes(UTF_8)).numbers("b").item() == 2);
    for (String pixel : PIXELS) {
      check("an image", Images.readGray(Base64.getDecoder().decode(pixel)).item() > 0);
    }

    // The tape repeats the draw through a service that another module provides.
    NDArray w = NDArray.ones(8).requireGrad();
    try (var _ = Autograd.record()) {
      NDArray noise = Autograd.checkpoint(a -> a.mul(Rng.normal(8)), w);
      check("an activation checkpoint", distance(Autograd.gradient(noise.sum(), w), noise) == 0);
    }
  }

  private static void check(String subject, boolean right) {
    if (!right) {
      throw new AssertionError(subject + " gave a wrong result");
    }
  }
}
