"""Writes the tests of the onnx package as cases, and counts those that ONNX Runtime passes.

    onnx_conformance.py FILE REGEX

OnnxConformanceTest runs the file. This prints `GROUP PASSED` for each group of tests. The group
"plain" has the node tests that use only tensors of Cortado's types in the default domain.
"""

import ctypes
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx_cases import TYPES, Case, Value, session, write

DATA = Path(onnx.__file__).parent / "backend/test/data"
SUITES = ("node", "pytorch-converted", "pytorch-operator", "simple")
# Two units in the last place at least, as OnnxCase allows.
HALF_TOLERANCES = {"float16": 2**-9, "bfloat16": 2**-6}
DRAWS = 400


def read(path: Path, port: onnx.ValueInfoProto) -> Value:
    if port.type.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    if port.type.HasField("optional_type"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.load_tensor(path))


def is_plain(case: Case) -> bool:
    graph = case.model.graph
    values = [*case.inputs.values(), *case.outputs]
    return (
        all(port.type.HasField("tensor_type") for port in [*graph.input, *graph.output])
        and all(value.dtype.name in TYPES for value in values)
        and all(node.domain in ("", "ai.onnx") for node in graph.node)
    )


def use_distribution(case: Case) -> None:
    """Adds each element's mean and deviation, which count in place of the test's one draw."""
    inputs = [np.asarray(value, np.float64) for value in case.inputs.values()]
    if case.name.startswith("test_bernoulli"):
        # The operator's function body draws 1 with the opposite probability to the one in its text.
        kept, scales = 1 - inputs[0] if case.name.endswith("_expanded") else inputs[0], [1]
    else:
        kept, scales = np.full(inputs[0].shape, 1 - inputs[1]), [inputs[0] / (1 - inputs[1]), 1]
    scales = scales[: len(case.outputs)]
    case.moments = [np.stack([kept * s, np.sqrt(kept * (1 - kept)) * np.abs(s)]) for s in scales]


def load(folder: Path) -> Iterator[Case]:
    model = onnx.load(folder / "model.onnx")
    weights = {tensor.name for tensor in model.graph.initializer}
    ports = [port for port in model.graph.input if port.name not in weights]
    settings = folder / "data.json"
    limits = json.loads(settings.read_text()) if settings.exists() else {}
    for data in sorted(folder.glob("test_data_set_*")):
        case = Case(
            folder.name,
            model,
            {port.name: read(data / f"input_{i}.pb", port) for i, port in enumerate(ports)},
            [read(data / f"output_{i}.pb", port) for i, port in enumerate(model.graph.output)],
            limits.get("rtol", 1e-3),
            limits.get("atol", 1e-7),
        )
        suite = folder.parent.name
        case.group = "plain" if suite == "node" and is_plain(case) else suite
        if re.match("test_bernoulli|test_training_dropout(?!_zero)", case.name):
            use_distribution(case)
        yield case


def corrected(case: Case) -> Case:
    """Holds Cortado to another result where a test's own contradicts the specification."""
    name = case.name + "_erratum"
    if re.match("test_qlinearmatmul_.D_int8", name):
        # The expected results wrap around, and should saturate.
        return replace(case, name=name, outputs=session(case.model).run(None, case.inputs))
    if re.match("test_resize_downsample_scales_.*_align_corners", name):
        # They divide by a fractional size, unlike the text, ONNX Runtime and PyTorch.
        return replace(case, name=name, outputs=[], error="align_corners")
    if name.startswith("test_dft_inverse"):
        # They have the rounding errors of one float32 FFT: 1.9e-7 where the result is exactly 0.
        exact = np.fft.ifft(case.inputs["x"].astype(float).view(complex), axis=1)
        pairs = np.concatenate([exact.real, exact.imag], -1)
        return replace(case, name=name, outputs=[pairs.astype("float32")])
    return case


def is_foreign(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.type.__module__ == "ml_dtypes"


def run(runtime: onnxruntime.InferenceSession, case: Case) -> list[Value]:
    """Passes the types that NumPy lacks, which ONNX Runtime's `run` refuses, as bytes."""
    if not any(map(is_foreign, [*case.inputs.values(), *case.outputs])):
        return runtime.run(None, case.inputs)
    feeds = {}
    for name, value in case.inputs.items():
        tensor = numpy_helper.from_array(value)
        feeds[name] = onnxruntime.OrtValue.ortvalue_from_shape_and_type(
            list(value.shape), tensor.data_type
        )
        ctypes.memmove(feeds[name].data_ptr(), tensor.raw_data, len(tensor.raw_data))
    results = []
    for y in runtime.run_with_ort_values(None, feeds):
        data = ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes())
        tensor = helper.make_tensor("y", y.element_type(), y.shape(), data, raw=True)
        results.append(numpy_helper.to_array(tensor))
    return results


def matches(result: Value, expected: Value, case: Case) -> bool:
    if isinstance(expected, list):
        return all(matches(*pair, case) for pair in zip(result, expected, strict=True))
    if expected is None or result is None:
        return result is expected
    if result.shape != expected.shape or result.dtype != expected.dtype:
        return False
    if expected.dtype.kind in "biuOU":
        return np.array_equal(result, expected)
    relative = max(case.relative, HALF_TOLERANCES.get(expected.dtype.name, 0))
    return np.allclose(result.astype(float), expected.astype(float), relative, case.absolute, True)


def runtime_passes(case: Case) -> bool:
    if case.name.endswith("_erratum"):
        return False
    try:
        runtime = session(case.model)
        if not case.moments:
            return matches(run(runtime, case), case.outputs, case)
        draws = zip(*(run(runtime, case) for _ in range(DRAWS)), strict=True)
        return all(
            np.all(abs(np.mean(values, 0) - mean) <= 6 * deviation / DRAWS**0.5 + case.absolute)
            for values, (mean, deviation) in zip(draws, case.moments, strict=True)
        )
    except Exception:  # ONNX Runtime's errors share no narrower class.
        return False


def main(path: Path, pattern: str) -> None:
    folders = [folder for suite in SUITES for folder in sorted((DATA / suite).glob("test_*"))]
    cases = [case for f in folders if re.search(pattern, f.name) for case in load(f)]
    write(path, map(corrected, cases))
    onnxruntime.set_default_logger_severity(4)
    with np.errstate(all="ignore"):
        passed = Counter(case.group for case in cases if runtime_passes(case))
    for group, count in passed.items():
        print(group, count)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
