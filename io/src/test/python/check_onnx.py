"""Checks each NAME.onnx in a folder, and runs it in ONNX Runtime on each NAME.*.npz.

An .npz file holds the inputs and the expected outputs under their names; if it has no outputs, the
run must fail. Each run is made with the optimiser on and off. The script prints a line for each
failure, and then how many files matched.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

TOLERANCES = {"float16": 1e-3, "float32": 1e-4, "float64": 1e-9}
LEVELS = [
    onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
    onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
]


def load(model: Path, level: onnxruntime.GraphOptimizationLevel) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = level
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def difference(result: np.ndarray, expected: np.ndarray) -> str:
    if result.shape != expected.shape or result.dtype != expected.dtype:
        return f"{result.dtype} {result.shape}; expected {expected.dtype} {expected.shape}"
    same = result == expected
    if expected.dtype.kind == "f":
        tolerance = TOLERANCES[expected.dtype.name]
        with np.errstate(all="ignore"):
            same = np.isclose(result, expected, tolerance, tolerance, equal_nan=True)
    if same.all():
        return ""
    places = np.flatnonzero(~same)[:4]
    return f"{result.ravel()[places]} at {places}; expected {expected.ravel()[places]}"


def compare(session: onnxruntime.InferenceSession, case: Path) -> list[str]:
    arrays = np.load(case)
    inputs = session.get_inputs()
    outputs = session.get_outputs()
    must_fail = outputs[0].name not in arrays
    try:
        results = session.run(None, {port.name: arrays[port.name] for port in inputs})
    except (Fail, InvalidArgument, RuntimeException):
        if must_fail:
            return []
        raise
    assert not must_fail, "the run did not fail"
    sizes: dict[str, int] = {}
    for port in [*inputs, *outputs]:
        for declared, size in zip(port.shape, arrays[port.name].shape, strict=True):
            wanted = sizes.setdefault(declared, size) if isinstance(declared, str) else declared
            assert wanted in (size, None), f"{port.name} is declared as {port.shape}"
    pairs = zip(outputs, results, strict=True)
    found = {port.name: difference(result, arrays[port.name]) for port, result in pairs}
    return [f"{name} is {text}" for name, text in found.items() if text]


def main(folder: Path) -> None:
    cases: dict[str, list[Path]] = {}
    for case in sorted(folder.glob("*.npz")):
        cases.setdefault(case.name.rsplit(".", 2)[0], []).append(case)
    matched = 0
    for model in sorted(folder.glob("*.onnx")):
        case = model
        try:
            onnx.checker.check_model(model, full_check=True)
            sessions = [load(model, level) for level in LEVELS]
            for case in cases[model.stem]:
                optimised, plain = (compare(session, case) for session in sessions)
                for fault in dict.fromkeys(optimised + plain):
                    print(case.name, fault, "" if fault in plain else "(when optimised)")
                matched += not optimised and not plain
        except Exception as error:  # The checker and the runtime share no narrower class.
            print(case.name, " ".join(str(error).split())[:400])
    print(matched, "matched")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
