"""Makes small ONNX models, and writes them with the outputs that Cortado must match.

A family of cases is a file onnx_cases_FAMILY.py with a function `cases(rng)`, which yields the
results of `node` and `text` for random shapes and attributes. ImportedOnnxCasesTest runs them.

    onnx_cases.py FAMILY              writes the family's resource, from the seed 0
    onnx_cases.py FAMILY SEEDS FILE   writes the cases of that many other seeds; FAMILY may be "all"

The file is gzipped text, which OnnxCase reads. Each case is these lines:

    case NAME GROUP RELATIVE_TOLERANCE ABSOLUTE_TOLERANCE
    model BASE64
    input NAME VALUE     for each input
    output VALUE         for each output
    moments VALUE        for each output if they are random: its means, then its deviations
    error TEXT           in place of the outputs: a part of the error that the model must give

A value is `TYPE (SIZES) BASE64`, `sequence COUNT VALUE...`, `none` or `unsupported`.
"""

import base64
import gzip
import importlib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

FOLDER = Path(__file__).parent
RESOURCES = FOLDER.parent / "resources/dev/cortado/io/onnx"
TYPES = ("bool", "uint8", "int8", "int32", "int64", "float16", "bfloat16", "float32", "float64")
TOLERANCES = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 1e-5, "float64": 1e-6}

Value = np.ndarray | list | None


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: dict[str, Value]
    outputs: list[Value]
    relative: float
    absolute: float
    group: str = "own"
    moments: Sequence[np.ndarray] = ()
    error: str = ""


@dataclass
class Const:
    """An input of `node` that is an initializer, so that it is known at loading."""

    value: np.ndarray


def ints(values: object) -> Const:
    return Const(np.array(values, np.int64))


def session(model: onnx.ModelProto | Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model if isinstance(model, Path) else model.SerializeToString()
    return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def case(
    name: str,
    model: onnx.ModelProto,
    inputs: dict[str, Value],
    reference: bool = False,
    tolerance: float | None = None,
) -> Case:
    """Runs a model in ONNX Runtime, or with `reference` in the onnx package's evaluator."""
    try:
        with np.errstate(all="ignore"):
            outputs = (ReferenceEvaluator if reference else session)(model).run(None, inputs)
    except Exception as error:
        raise RuntimeError(f"{onnx.printer.to_text(model)}\n{inputs}") from error
    for port, value in zip(model.graph.output, outputs, strict=True):
        if not port.HasField("type"):
            port.CopyFrom(declared(port.name, np.asarray(value)))
    types = [value.dtype.name for value in outputs if isinstance(value, np.ndarray)] or ["float32"]
    tolerance = tolerance or max(TOLERANCES.get(name, 0) for name in types)
    return Case(name, model, inputs, outputs, tolerance, tolerance)


def node(
    operator: str,
    opset: int,
    /,
    *inputs: np.ndarray | Const | None,
    outputs: int = 1,
    reference: bool = False,
    tolerance: float | None = None,
    error: str = "",
    **attributes: object,
) -> Case:
    """Makes a case of one node. An input or an attribute that is None is omitted."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    named = {name: value for name, value in zip(names, inputs, strict=True) if name}
    fixed = {name: np.asarray(v.value) for name, v in named.items() if isinstance(v, Const)}
    fed = {name: np.asarray(value) for name, value in named.items() if name not in fixed}
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(operator, names, results, **attributes)],
        operator,
        [declared(name, value) for name, value in fed.items()],
        [onnx.ValueInfoProto(name=name) for name in results],
        [numpy_helper.from_array(value, name) for name, value in fixed.items()],
    )
    opsets = [helper.make_opsetid(graph.node[0].domain, opset)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    given = {key: value for key, value in attributes.items() if value is not None}
    shown = [f"{value.dtype}{list(value.shape)}" for value in fed.values()]
    shown += [str(value.tolist()) for value in fixed.values() if value.size <= 8]
    shown += [f"{key}={value}" for key, value in given.items() if len(str(value)) < 40]
    name = f"{operator}-{opset}({';'.join(shown)})"
    if error:
        return Case(name, model, fed, [], 0, 0, error=error)
    return case(name, model, fed, reference, tolerance)


def text(source: str, reference: bool = False, **inputs: Value) -> Case:
    """Makes a case of a model in ONNX's text syntax, which is named after its graph."""
    model = onnx.parser.parse_model(source)
    return case(model.graph.name, model, inputs, reference)


def declared(name: str, value: np.ndarray) -> onnx.ValueInfoProto:
    code = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_value_info(name, code, value.shape)


def encoded(value: Value | bytes) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, list):
        return " ".join(["sequence", str(len(value)), *map(encoded, value)])
    if value is None:
        return "none"
    array = np.asarray(value)
    if array.dtype.name not in TYPES:
        return "unsupported"
    return f"{array.dtype.name} ({','.join(map(str, array.shape))}) {encoded(array.tobytes())}"


def write(path: Path, cases: Iterable[Case], level: int = 1) -> None:
    with path.open("wb") as raw, gzip.GzipFile("", "wb", level, raw, mtime=0) as file:
        for c in cases:
            lines = [f"case {''.join(c.name.split())} {c.group} {c.relative} {c.absolute}"]
            lines += [f"model {encoded(c.model.SerializeToString())}"]
            lines += [f"input {name} {encoded(value)}" for name, value in c.inputs.items()]
            lines += [f"output {encoded(value)}" for value in c.outputs]
            lines += [f"moments {encoded(value)}" for value in c.moments]
            lines += [f"error {c.error}"] if c.error else []
            file.write(("\n".join(lines) + "\n").encode())


def drawn(family: str, seeds: range) -> Iterable[Case]:
    for script in sorted(FOLDER.glob(f"onnx_cases_{'*' if family == 'all' else family}.py")):
        for seed in seeds:
            yield from importlib.import_module(script.stem).cases(np.random.default_rng(seed))


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    if len(sys.argv) == 2:
        write(RESOURCES / f"{sys.argv[1]}.cases.gz", drawn(sys.argv[1], range(1)), 9)
    else:
        write(Path(sys.argv[3]), drawn(sys.argv[1], range(1, 1 + int(sys.argv[2]))))
