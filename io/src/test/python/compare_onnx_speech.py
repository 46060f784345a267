"""Compares imported speech models and quantized models with ONNX Runtime.

Needs onnx, onnxruntime and huggingface_hub. Run from the project's root:
python3 io/src/test/python/compare_onnx_speech.py FOLDER REGEX [COMMAND...]
REGEX picks models by name. COMMAND runs a Java source file, and is ./cortado by default.
The Piper voice's speech, with its usual noise, is left in FOLDER/piper/spoken.wav.

An error is the greatest difference over the greatest value. Rounding makes some models chaotic, so
beside it stands ONNX Runtime's own error between its optimized and unoptimized graphs.
"""

import json
import re
import subprocess
import sys
import wave
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime import quantization

PIPER = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PHONEMES = "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˈoʊvɚ ðə lˈeɪzi dˈɑːɡ. "  # noqa: RUF001
RUN = """
import dev.cortado.*;
import dev.cortado.io.*;

void main(String[] folders) {
  for (String name : folders) {
    Path folder = Path.of(name);
    OnnxModel model = OnnxModel.load(folder.resolve("model.onnx"));
    run(model, folder, ".out.npz");
    if (folder.endsWith("piper")) {
      model.to(DType.FLOAT64);
      run(model, folder, ".f64.npz");
    }
  }
}

void run(OnnxModel model, Path folder, String suffix) {
  for (int i = 0; Files.exists(folder.resolve(i + ".npz")); i++) {
    try (var _ = Scope.open()) {
      NDArray y = model.forward(ArrayFiles.read(folder.resolve(i + ".npz"))).getFirst();
      ArrayFiles.write(folder.resolve(i + suffix), Map.of("y", y));
    }
  }
}
"""
CNN = """<ir_version: 10, opset_import: ["" : 19]>
cnn (float[N,3,H,W] x) => (float[N,10] y) {
  a = Conv<pads=[1,1,1,1]>(x, w_32_3_3_3, b_32)
  b = Relu(a)
  c = Conv<pads=[1,1,1,1]>(b, w_32_32_3_3)
  d = Add(b, c)
  e = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d)
  f = Conv<group=32, pads=[1,1,1,1]>(e, w_32_1_3_3)
  g = Sigmoid(f)
  h = Mul(f, g)
  i = Conv(h, w_16_32_1_1)
  j = GlobalAveragePool(i)
  k = Flatten(j)
  y = Gemm<transB=1>(k, w_10_16, b_10)
}"""
LSTM = """<ir_version: 10, opset_import: ["" : 19]>
lstm (float[T,N,8] x) => (float[T,2,N,10] y) {
  a = LSTM<hidden_size=16, direction="bidirectional">(x, w_2_64_8, w_2_64_16, b_2_128)
  b = MatMul(a, w_16_10)
  y = Add(b, b_10)
}"""

Inputs = dict[str, np.ndarray]
Model = tuple[Path, list[Inputs]]


def piper(_: Path) -> Model:
    """The last inputs have noise, and are only listened to."""
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", PIPER + ".json")).read_text())
    inputs = []
    for text, noise in ((PHONEMES[:2], 0), (PHONEMES, 0), (PHONEMES * 3, 0), (PHONEMES, 1)):
        ids = [config["phoneme_id_map"][symbol][0] for symbol in "_".join(f"^{text}$")]
        scales = np.float32([0.667 * noise, 1, 0.333 * noise])
        inputs += [
            {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": scales}
        ]
    return Path(hf_hub_download("rhasspy/piper-voices", PIPER)), inputs


def kokoro(folder: Path) -> Model:
    """Makes the spectrum of the harmonic source an input, which ONNX Runtime computes.

    Its phases include those of rounding noise, so with them no two runtimes agree on the waveform.
    """
    rng = np.random.default_rng(0)
    fixed = {"style": np.float32(rng.normal(0, 0.1, (1, 256))), "speed": np.float32([1])}
    inputs = [{"input_ids": np.array([[0, *rng.integers(43, 69, n), 0]]), **fixed} for n in (4, 15)]
    model = onnx.load(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"))
    name = "/decoder/decoder/generator/Concat_3_output_0"
    port = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
    model.graph.output.append(port)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for feed in inputs:
        feed[name] = session.run([name], feed)[0]
    model.graph.output.pop()
    model.graph.input.append(port)
    model.graph.node.remove(next(node for node in model.graph.node if name in node.output))
    onnx.save(model, folder / "cut.onnx")
    return folder / "cut.onnx", inputs


def minilm(_: Path) -> Model:
    rng = np.random.default_rng(0)
    inputs = [
        {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        for ids in (rng.integers(1000, 9000, shape) for shape in ((1, 3), (1, 16), (4, 64)))
    ]
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")), inputs


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, inputs: list[Inputs]) -> None:
        self.inputs = iter(inputs)

    def get_next(self) -> Inputs | None:
        return next(self.inputs, None)


def quantized(source: str, form: str, folder: Path) -> Model:
    """Quantizes a model whose weights' names give their shapes."""
    rng = np.random.default_rng(0)
    model = onnx.parser.parse_model(source)
    for name in sorted(set(re.findall(r"\b[wb](?:_\d+)+", source))):
        values = np.float32(rng.normal(0, 0.2, [int(size) for size in name.split("_")[1:]]))
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    shapes = ((1, 3, 9, 7), (4, 3, 32, 32)) if source is CNN else ((1, 1, 8), (30, 1, 8), (9, 3, 8))
    inputs = [{"x": np.float32(rng.normal(0, 1, shape))} for shape in shapes]
    plain, path = folder / "float.onnx", folder / "quantized.onnx"
    onnx.save(model, plain)
    # ONNX Runtime's products of uint8 with all 8 bits of int8 can saturate on AVX2.
    options = {"reduce_range": True, "per_channel": True}
    if form == "dynamic":
        quantization.quantize_dynamic(plain, path, **options)
    else:
        options["activation_type"] = quantization.QuantType.QUInt8
        style = quantization.QuantFormat[form]
        quantization.quantize_static(plain, path, Calibration(inputs), style, **options)
    return path, inputs


def models() -> Iterator[tuple[str, Callable[[Path], Model]]]:
    yield "piper", piper
    yield "kokoro", kokoro
    yield "minilm-quantized", minilm
    for form in ("QDQ", "QOperator", "dynamic"):
        yield f"cnn-{form}", partial(quantized, CNN, form)
        yield f"lstm-{form}", partial(quantized, LSTM, form)


def expect(folder: Path, path: Path, inputs: list[Inputs]) -> None:
    (folder / "model.onnx").symlink_to(path.resolve())
    for level in ("ENABLE_ALL", "DISABLE_ALL"):
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        options.graph_optimization_level = getattr(
            onnxruntime.GraphOptimizationLevel, f"ORT_{level}"
        )
        options.add_session_config_entry("session.x64quantprecision", "1")
        session = onnxruntime.InferenceSession(path, options)
        for i, feed in enumerate(inputs):
            np.savez(folder / f"{i}.npz", **feed)
            np.save(folder / f"{i}.{level}.npy", session.run(None, feed)[0])


def error(y: np.ndarray, expected: np.ndarray) -> float:
    return (
        np.abs(y - expected).max() / np.abs(expected).max() if y.shape == expected.shape else np.inf
    )


def report(folder: Path) -> None:
    for path in sorted(folder.glob("*.out.npz")):
        case = path.name.split(".")[0]
        y = np.load(path)["y"]
        if folder.name == "piper" and np.load(folder / f"{case}.npz")["scales"][0] > 0:
            with wave.open(str(folder / "spoken.wav"), "wb") as file:
                file.setparams((1, 2, 22050, 0, "NONE", ""))
                file.writeframes(np.int16(y * 32767).tobytes())
            continue
        fast, plain = (np.load(folder / f"{case}.{on}_ALL.npy") for on in ("ENABLE", "DISABLE"))
        print(
            f"{folder.name} {y.shape}: error {error(y, fast):.1e}, or {error(y, plain):.1e} against"
            f" the unoptimized graph; ONNX Runtime's own {error(fast, plain):.1e}"
        )
        if folder.name == "piper":
            exact = np.load(folder / f"{case}.f64.npz")["y"]
            errors = (f"{error(each, exact):.1e}" for each in (y, fast, plain))
            print("  from float64: ours {}, optimized {}, unoptimized {}".format(*errors))


def main(root: Path, pattern: str, command: list[str]) -> None:
    folders = []
    for name, make in models():
        if re.search(pattern, name):
            folders.append(root / name)
            if not (root / name / "model.onnx").exists():
                (root / name).mkdir(parents=True, exist_ok=True)
                expect(root / name, *make(root / name))
    (root / "Run.java").write_text(RUN)
    subprocess.run([*command, root / "Run.java", *folders], check=True)
    for folder in folders:
        report(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:] or ["./cortado"])
