"""Times an imported MiniLM and ResNet-50 beside Cortado's own, in turns, eager and compiled.

Run from the project's root, after compare_onnx_models.py has filled FOLDER:
python3 io/src/test/python/time_onnx_models.py FOLDER [COMMAND...]
COMMAND runs a Java source file, and is ./cortado by default. With one thread, it gives CPU time.
"""

import subprocess
import sys
from pathlib import Path

TIME = """
import module java.base;
import dev.cortado.*;
import dev.cortado.graph.Graph;
import dev.cortado.io.OnnxModel;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.text.Embedder;
import dev.cortado.models.vision.ImageClassifier;
import dev.cortado.ops.Rng;
import java.lang.management.ManagementFactory;

void main(String[] arguments) {
  Path folder = Path.of(arguments[0]);
  var bert = Embedder.load(ModelFiles.fetch("sentence-transformers/all-MiniLM-L6-v2")).network();
  OnnxModel minilm = OnnxModel.load(folder.resolve("minilm/model.onnx"));
  for (Shape shape : List.of(Shape.of(4, 128), Shape.of(1, 16))) {
    NDArray ids = Rng.integer(shape, 1000, 20000, DType.INT64);
    NDArray ones = NDArray.onesLike(ids);
    NDArray mask = ones.to(DType.BOOL);
    compare("MiniLM " + shape, ids, x -> bert.forward(x, mask, ones), x -> minilm.forward(
        Map.of("input_ids", x, "attention_mask", ones, "token_type_ids", ones)).getFirst());
  }
  var resnet = ImageClassifier.load(ModelFiles.fetch("microsoft/resnet-50")).network();
  OnnxModel imported = OnnxModel.load(folder.resolve("resnet50-dynamo/model.onnx"));
  compare("ResNet-50", Rng.normal(1, 3, 224, 224), resnet::forward, imported::forward);
}

void compare(String name, NDArray x, UnaryOperator<NDArray> own, UnaryOperator<NDArray> imported) {
  List<UnaryOperator<NDArray>> ways = List.of(own, imported, compile(own), compile(imported));
  double[] best = {1e9, 1e9, 1e9, 1e9};
  long start = now();
  for (int round = 0; round < 10 || now() - start < 4e9; round++) {
    for (int way = 0; way < 4; way++) {
      try (var _ = Scope.open()) {
        long before = now();
        ways.get(way).apply(x);
        best[way] = Math.min(best[way], (now() - before) / 1e6);
      }
    }
  }
  IO.println("%s: eager %.2f ms own, %.2f imported; compiled %.2f own, %.2f imported"
      .formatted(name, best[0], best[1], best[2], best[3]));
}

UnaryOperator<NDArray> compile(UnaryOperator<NDArray> f) {
  Graph graph = Graph.compile(in -> List.of(f.apply(in.getFirst()))).assumingConstantState();
  return x -> graph.call(x).getFirst();
}

long now() {
  return Cpu.threads() > 1
      ? System.nanoTime()
      : ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
}
"""

if __name__ == "__main__":
    source = Path(sys.argv[1]) / "Time.java"
    source.write_text(TIME)
    subprocess.run([*(sys.argv[2:] or ["./cortado"]), str(source), sys.argv[1]], check=True)
