"""Compares imported models with ONNX Runtime, and one step of fine-tuning with PyTorch.

Needs onnxruntime, onnxscript, torchvision, transformers and the hub. Run from the project's root:
python3 io/src/test/python/compare_onnx_models.py FOLDER [REGEX [DEVICE [COMMAND...]]]
REGEX picks models by name. COMMAND runs a Java source file, and is ./cortado by default. The
exported models and the expected values in FOLDER are reused.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

NETWORKS = ["resnet50", "mobilenet_v3_small", "efficientnet_b0", "lstm_ctc", "merged"]
MINILM = {"minilm": "model", "minilm-fp16": "model", "minilm-quantized": "model_quantized"}
MODELS = [*MINILM, *(f"{name}-{how}" for name in NETWORKS for how in ("script", "dynamo"))]

# Shares of the largest expected value. A rounding that flips moves a quantized value a whole step.
BOUNDS = {"eager": 1e-4, "compiled": 1e-4, "saved": 0, "step": 2e-3, "gradient": 2e-3}
BOUNDS |= {"float16": 5e-2, "autocast": 5e-2}
FILE_BOUNDS = {"minilm-fp16": 1e-2, "minilm-quantized": 1e-1}

RUN = """
import module java.base;
import dev.cortado.*;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.io.*;
import dev.cortado.ops.Autocast;

Device device;
Path folder;
Map<String, NDArray> results = new LinkedHashMap<>();

void main(String[] arguments) {
  device = Device.parse(arguments[0]);
  for (String name : List.of(arguments).subList(1, arguments.length)) {
    try (var _ = Scope.open()) {
      folder = Path.of(name);
      results.clear();
      compare();
      results.replaceAll((_, array) -> array.to(DType.FLOAT32));
      ArrayFiles.write(folder.resolve("cortado.npz"), results);
    }
  }
}

OnnxModel load() {
  OnnxModel model = OnnxModel.load(folder.resolve("model.onnx"));
  model.to(device);
  return model;
}

Map<String, NDArray> read(String name) {
  Map<String, NDArray> arrays = new LinkedHashMap<>(ArrayFiles.read(folder.resolve(name + ".npz")));
  arrays.replaceAll((_, array) -> array.to(device));
  return arrays;
}

Graph compile(OnnxModel model) {
  List<String> names = model.inputs();
  return Graph.compile(in -> {
    Map<String, NDArray> named = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      named.put(names.get(i), in.get(i));
    }
    return model.forward(named);
  });
}

void compare() {
  OnnxModel model = load();
  Graph graph = compile(model);
  for (int size = 0; Files.exists(folder.resolve("inputs" + size + ".npz")); size++) {
    Map<String, NDArray> inputs = read("inputs" + size);
    results.put("eager " + size, model.forward(inputs).getFirst());
    for (int call = 0; call < 2; call++) {
      NDArray[] given = model.inputs().stream().map(inputs::get).toArray(NDArray[]::new);
      results.put("compiled " + size, graph.call(given).getFirst());
    }
    if (graph.captureCount() != size + 1) {
      throw new AssertionError(folder + " was not replayed: " + graph.lastCapture().reason());
    }
  }
  if (!Files.exists(folder.resolve("step.npz"))) {
    return;
  }
  Map<String, NDArray> inputs = read("inputs0");
  try (var _ = Autocast.to(DType.FLOAT16)) {
    results.put("autocast 0", model.forward(inputs).getFirst());
  }
  Map<String, NDArray> step = read("step");
  DType type = step.get("rate").dtype();
  model.to(type);
  NDArray before = model.forward(inputs).getFirst();
  try (var _ = Autograd.record()) {
    model.forward(inputs).getFirst().mul(step.get("direction")).sum().backward();
  }
  model.parameters().forEach((name, parameter) -> {
    results.put("gradient " + name, parameter.grad());
    parameter.data().subInPlace(parameter.grad().mul(step.get("rate")));
  });
  results.put("step", model.forward(inputs).getFirst().sub(before));

  model.to(DType.FLOAT32);
  NDArray tuned = model.forward(inputs).getFirst();
  OnnxModel other = load();
  Map<String, NDArray> original = other.state();
  other.forward(inputs);
  ArrayFiles.write(folder.resolve("tuned.safetensors"), model.state());
  other.load(ArrayFiles.read(folder.resolve("tuned.safetensors")));
  results.put("saved", other.forward(inputs).getFirst().sub(tuned));
  other.load(original);
  other.to(DType.FLOAT16);
  results.put("float16 0", other.forward(inputs).getFirst());
}
"""

Arrays = dict[str, np.ndarray]


def network(name: str) -> tuple[object, list[Arrays], list[int]]:
    """Returns a module with random weights, some inputs, and their dynamic axes."""
    import torch
    import torchvision
    from torch import nn
    from torch.nn import functional

    class LstmCtc(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.conv = nn.Conv1d(20, 32, 3, padding=1)
            self.lstm = nn.LSTM(32, 48, 2, batch_first=True, bidirectional=True)
            self.head = nn.Linear(96, 29)

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            frames, _ = self.lstm(self.conv(x.transpose(1, 2)).relu().transpose(1, 2))
            return self.head(frames).log_softmax(-1)

    class Merged(nn.Module):
        """Has equal parameters, which exporters store once, beside buffers and literals."""

        def __init__(self) -> None:
            super().__init__()
            self.norms = nn.ModuleList(nn.LayerNorm(20) for _ in range(3))
            self.linears = nn.ModuleList(nn.Linear(20, 20) for _ in range(2))
            self.batch = nn.BatchNorm1d(20)
            self.positions = nn.Parameter(torch.randn(1, 64, 20))
            self.register_buffer("mean", torch.randn(20))
            self.register_buffer("mask", torch.full((64, 64), -1e9).triu(1))
            for linear in self.linears:
                nn.init.zeros_(linear.bias)

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            length = x.shape[1]
            x = (x - self.mean) * torch.linspace(1, 2, 20) + self.positions[:, :length]
            x = self.norms[1](functional.gelu(self.linears[0](self.norms[0](x))))
            x = functional.gelu(functional.silu(self.linears[1](x)), approximate="tanh")
            heads = x.unflatten(2, (2, 10)).transpose(1, 2)
            attend = functional.scaled_dot_product_attention
            y = attend(heads, heads * 2, heads, self.mask[:length, :length])
            y = self.norms[2](attend(y, heads, heads, is_causal=True).transpose(1, 2).flatten(2))
            return self.batch(self.norms[0](y).transpose(1, 2))

    torch.manual_seed(0)
    if name in ("lstm_ctc", "merged"):
        model = LstmCtc() if name == "lstm_ctc" else Merged()
        shapes, axes = [(2, 13, 20), (1, 5, 20), (3, 60, 20)], [0, 1]
    else:
        model = getattr(torchvision.models, name)()
        shapes, axes = [(2, 3, 64, 64), (1, 3, 97, 75), (1, 3, 224, 224)], [0, 2, 3]
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 1
                nn.init.uniform_(layer.weight, 0.2, 0.6)
                nn.init.normal_(layer.bias, 0, 0.3)
            elif getattr(layer, "bias", None) is not None and not layer.bias.any():
                # The newer exporter drops a bias of zeros.
                nn.init.normal_(layer.bias, 0, 0.1)
        with torch.no_grad():
            model(torch.randn(8, 3, 64, 64))
    return model.eval(), [{"x": torch.randn(shape).numpy()} for shape in shapes], axes


def export(name: str, path: Path) -> tuple[object, list[Arrays]]:
    """Writes a model, and returns a module with the parameters that the file has."""
    import onnx
    import torch
    from torch.fx.experimental.optimization import fuse

    base, how = name.split("-")
    model, inputs, axes = network(base)
    example = (torch.from_numpy(inputs[0]["x"]),)
    if how == "script":
        dynamic = {"dynamic_axes": {"x": {axis: f"axis{axis}" for axis in axes}}}
        options = {"dynamo": False, "opset_version": 14, **dynamic}
    else:
        dynamic = {"dynamic_shapes": (dict.fromkeys(axes, torch.export.Dim.AUTO),)}
        options = {"dynamo": True, "external_data": False, "verbose": False, **dynamic}
    if not path.exists():
        torch.onnx.export(model, example, path, input_names=["x"], **options)
    if len(axes) < 3:
        return model, inputs
    # Both exporters fold batch norms into convolutions. If that or the arithmetic rounded another
    # way, a few of a deep network's ReLUs would flip, and change its gradients by a percent.
    model = fuse(model)
    parameters = dict(model.named_parameters())
    for tensor in onnx.load(path).graph.initializer:
        parameter = parameters.get(tensor.name.replace("weight_bias", "bias"))
        if parameter is not None:
            stored = torch.tensor(onnx.numpy_helper.to_array(tensor))
            torch.testing.assert_close(stored, parameter.data)
            parameter.data = stored
    return model.double().requires_grad_(), inputs


def download(name: str, path: Path) -> tuple[object, list[Arrays]]:
    import onnx
    from huggingface_hub import hf_hub_download
    from onnxruntime.transformers.float16 import convert_float_to_float16

    stored = hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{MINILM[name]}.onnx")
    graph = onnx.load(stored)
    if name == "minilm-fp16":
        graph = convert_float_to_float16(graph, keep_io_types=True)
    onnx.save(graph, path)
    random = np.random.default_rng(0)
    inputs = []
    for shape in [(2, 12), (1, 1), (3, 130)]:
        ids = random.integers(1000, 20000, shape)
        lengths = shape[1] // np.arange(1, shape[0] + 1)
        mask = (np.arange(shape[1]) < lengths[:, None]).astype(np.int64)
        inputs.append({"input_ids": ids, "attention_mask": mask, "token_type_ids": ids % 2})
    if name != "minilm":
        return None, inputs
    from transformers import AutoModel

    return AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").eval(), inputs


def tune(model: object, inputs: Arrays, folder: Path) -> Arrays:
    """Takes a step that changes the output by about a percent, and returns what it gave."""
    import torch

    def run() -> torch.Tensor:
        given = {name: torch.from_numpy(value) for name, value in inputs.items()}
        dtype = next(model.parameters()).dtype
        y = model(**{k: x.to(dtype) if x.is_floating_point() else x for k, x in given.items()})
        return getattr(y, "last_hidden_state", y)

    before = run()
    direction = torch.randn(before.shape, generator=torch.Generator().manual_seed(1))
    (before * direction).sum().backward()
    trained = {name: p for name, p in model.named_parameters() if p.grad is not None}
    with torch.no_grad():
        rate = 0.1 * before.norm() / sum(p.grad.square().sum() for p in trained.values())
        for parameter in trained.values():
            parameter -= rate * parameter.grad
        np.savez(folder / "step.npz", direction=direction.numpy(), rate=rate.numpy())
        gradients = {f"gradient {name}": p.grad.numpy() for name, p in trained.items()}
        return {"step": (run() - before).numpy(), **gradients}


def prepare(name: str, folder: Path) -> None:
    import onnxruntime

    folder.mkdir(parents=True, exist_ok=True)
    make: Callable = download if name in MINILM else export
    model, inputs = make(name, folder / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    expected = {} if model is None else tune(model, inputs[0], folder)
    for size, given in enumerate(inputs):
        expected[str(size)] = session.run(None, given)[0]
        np.savez(folder / f"inputs{size}.npz", **given)
    np.savez(folder / "expected.npz", **expected)


def errors(folder: Path) -> Iterator[tuple[str, float]]:
    """Yields each result's kind, and its error as a share of the largest expected value."""
    expected = dict(np.load(folder / "expected.npz"))
    # The gradient of a key's bias is zero but for rounding, so small ones share a scale.
    floor = 1e-3 * max((abs(v).max() for k, v in expected.items() if "gradient" in k), default=0)
    for name, ours in np.load(folder / "cortado.npz").items():
        kind, _, size = name.partition(" ")
        theirs = expected.get(name if kind in ("gradient", "step") else size)
        if kind == "saved":
            yield kind, abs(ours).max()
        elif theirs is not None:
            largest = max(abs(theirs).max(), floor if kind == "gradient" else 0)
            error = abs(ours - theirs).max() if ours.shape == theirs.shape else np.inf
            yield kind, np.nan_to_num(error / largest, nan=np.inf)


def main(folder: str, pattern: str = "", device: str = "cpu", *command: str) -> int:
    root = Path(folder)
    names = [name for name in MODELS if re.search(pattern, name)]
    for name in names:
        if not (root / name / "expected.npz").exists():
            prepare(name, root / name)
    (root / "Run.java").write_text(RUN)
    arguments = [str(root / "Run.java"), device, *(str(root / name) for name in names)]
    subprocess.run([*(command or ["./cortado"]), *arguments], check=True)
    failed = False
    for name in names:
        worst: dict[str, float] = {}
        for kind, error in errors(root / name):
            worst[kind] = max(worst.get(kind, 0), error)
        bad = [kind for kind in worst if worst[kind] > FILE_BOUNDS.get(name, BOUNDS[kind])]
        shown = ", ".join(f"{kind} {error:.1e}" for kind, error in worst.items())
        print(f"{name}: {shown}" + (f"; TOO LARGE: {bad}" if bad else ""))
        failed |= bool(bad)
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
