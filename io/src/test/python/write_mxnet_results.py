"""Runs the cases of mxnet_cases.py in MXNet 1.9.1, and writes its results for MxnetOperatorsTest.

    pip install mxnet==1.9.1 'numpy<2'
    python3 write_mxnet_results.py [--all]

The format is that of write_mxnet_references.py, and "after" lines hold running statistics. A case
is left out if MXNet refuses it, crashes, or gives other results without oneDNN than with it; so are
the differences that docs/from-mxnet.md lists. Without --all, a sample of the rest is written.
"""

import contextlib
import json
import math
import os
import signal
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import numpy as np
from mxnet_cases import Case, every_case

OUT = Path(__file__).resolve().parent.parent / "resources/dev/cortado/io/mxnet/results.txt"
LOSSES = ("Output", "MakeLoss", "make_loss")
MASKS = ("SoftmaxOutput", "SequenceMask", "where", "softmax")
POLES = [
    "reciprocal",
    "sqrt",
    "rsqrt",
    "rcbrt",
    "log",
    "log2",
    "log10",
    "log1p",
    "gammaln",
    "arccosh",
]
UNIT_INTERVAL = ["erfinv", "arcsin", "arccos", "arctanh"]
FLOATS_ONLY = ["mean", "smooth_l1", "_contrib_div_sqrt_dim"]
LIMITS = ["softsign", "gelu", "nansum"]
SUBTLE = [
    "SoftmaxActivation",
    "SoftmaxOutput",
    "MAERegressionOutput",
    "CTCLoss",
    "Pooling",
    "Pooling_v1",
    "max",
    "norm",
    "dot",
    "RNN",
    "_mul_scalar",
    "_mod_scalar",
    "_equal_scalar",
    "broadcast_mod",
    "squeeze",
    "gather_nd",
    "hard_sigmoid",
    "_arange",
    "_ones",
    "_contrib_BilinearResize2D",
    "Crop",
    "_contrib_MultiBoxPrior",
    "_contrib_MultiBoxDetection",
]


def import_mxnet() -> ModuleType:
    os.environ |= {"MXNET_ENGINE_TYPE": "NaiveEngine", "OMP_NUM_THREADS": "1"}
    os.environ |= {"MXNET_SUBGRAPH_BACKEND": "NONE", "DMLC_LOG_STACK_TRACE_DEPTH": "0"}
    np.__dict__.setdefault("bool", bool)  # MXNet needs this alias, which NumPy has dropped.
    import mxnet

    return mxnet


def line(kind: str, array: np.ndarray) -> str:
    values = " ".join(f"{value:.8g}" for value in array.astype("float64").flat)
    values = values.replace("nan", "NaN").replace("inf", "Infinity")
    return f"{kind} {array.dtype} {','.join(map(str, array.shape))} {values}".strip()


def run(mx: ModuleType, case: Case, differentiate: bool) -> list[str]:
    names = [f"in{i}" for i in range(len(case.inputs))]
    attrs = {key: str(value) for key, value in case.attrs.items() if not key.startswith("__")}
    variables = [mx.sym.var(name) for name in names]
    prefix, _, rest = case.op[1:].partition("_")
    if prefix in ("contrib", "linalg"):
        operator = getattr(getattr(mx.sym, prefix), rest)
    else:
        operator = getattr(mx.sym._internal if case.op[0] == "_" else mx.sym, case.op)
    mx.set_np_shape("__numpy__" in case.attrs)
    symbol = operator(*variables[: 3 if case.op == "BatchNorm_v1" else None], **attrs)
    symbol = symbol[0] if case.op == "LeakyReLU" else symbol  # rrelu also gives its random slopes.
    arrays = {
        name: mx.nd.array(x, dtype=x.dtype) for name, x in zip(names, case.inputs, strict=True)
    }
    states = {name: arrays.pop(name) for name in names[len(symbol.list_arguments()) :]}
    floats = [name for name, x in arrays.items() if np.dtype(x.dtype).kind == "f"]
    gradients = {name: mx.nd.zeros_like(arrays[name]) for name in floats if differentiate}
    executor = symbol.bind(mx.cpu(), arrays, gradients or None, aux_states=list(states.values()))
    outputs = [y.asnumpy() for y in executor.forward(is_train="__predict__" not in case.attrs)]
    lines = [f"case {case}", *(line("in", x) for x in case.inputs)]
    lines += [line("out", y) for y in outputs]
    if gradients and outputs[0].dtype.kind == "f":
        loss = case.op.endswith(LOSSES)
        seeds = [np.zeros_like(y) for y in outputs]
        seeds[0].flat = 1 if loss else np.cos(np.arange(1, seeds[0].size + 1))
        executor.backward([mx.nd.array(seed, dtype=seed.dtype) for seed in seeds])
        lines += [line("after" + name[2:], x.asnumpy()) for name, x in states.items()]
        kind = "loss" if loss else "grad"
        lines += [line(kind + name[2:], x.asnumpy()) for name, x in gradients.items()]
    return lines


def results(mx: ModuleType, cases: list[Case], settings: dict[str, str]) -> dict[int, list[str]]:
    """Runs the cases in a child process, and after a crash goes on in another."""
    attempts = [(i, True) for i, case in enumerate(cases) if "__predict__" not in case.attrs]
    attempts += [(i, False) for i in range(len(cases))]
    found: dict[int, list[str]] = {}
    done = 0
    while done < len(attempts):
        with tempfile.TemporaryFile("w+", buffering=1) as log:
            if os.fork() == 0:
                os.environ |= settings
                for index, differentiate in attempts[done:]:
                    signal.alarm(10)
                    with contextlib.suppress(mx.MXNetError, ValueError, IndexError, TypeError):
                        found[index] = found.get(index) or run(mx, cases[index], differentiate)
                    print(json.dumps(found.get(index)), file=log)
                os._exit(0)
            os.wait()
            log.seek(0)
            for text in log:
                if lines := json.loads(text):
                    found[attempts[done][0]] = lines
                done += 1
            done += 1
    return found


def values(text: str) -> np.ndarray:
    return np.array(text.split(" ")[3:], "float64")


def agree(first: str, second: str) -> bool:
    alike = first.split(" ")[:3] == second.split(" ")[:3]
    return alike and np.allclose(values(first), values(second), 1e-4, 1e-4, equal_nan=True)


def is_comparable(case: Case, output: str) -> bool:
    """Leaves out results that C++ does not define, that differ on purpose or that are refused."""
    x = case.inputs[0] if case.inputs else np.zeros(1, "float32")
    kind = case.attrs.get("act_type", case.op)
    if x.dtype.kind != "f":
        undefined = x.min() <= 0 and kind in POLES or kind in UNIT_INTERVAL
        overflows = "power" in kind and case.attrs.get("scalar") == 300
        return not (undefined or overflows or kind in FLOATS_ONLY)
    if x.dtype == "float16" and kind in ("argmax", "argmin", "_contrib_arange_like"):
        return False
    if np.isnan(x).any() and case.op == "Activation":
        return False
    if np.isnan(values(output)).any() and (kind in LIMITS or case.op == "Pooling"):
        return False
    return output.split(" ")[2] != "" or "__numpy__" in case.attrs


def is_derivative(case: Case, lines: list[str], gradient: str) -> bool:
    """Leaves out gradients at singular points, and those that MXNet gets wrong."""
    if not np.isfinite(values(gradient)).all():
        return False
    if case.op not in MASKS and not all(
        np.isfinite(values(x)).all() for x in lines[1:] if x[0] in "io"
    ):
        return False
    match case.op:
        case "LeakyReLU":
            return case.attrs.get("act_type") != "selu" and case.attrs.get("slope", 0) >= 0
        case "SoftmaxActivation":
            return "mode" in case.attrs or case.inputs[0].ndim <= 2
        case "gather_nd":
            return bool(case.inputs[1].min() >= 0)
        case "CTCLoss":  # For a loss of 0 it leaves the memory as it was.
            return bool(values(lines[len(case.inputs) + 1]).all())
    return True


def kept(case: Case, plain: list[str], one_dnn: list[str]) -> list[str]:
    """Returns the lines to write, which are none if the case is left out."""
    lines = plain[:1]
    for first, second in zip(plain[1:], one_dnn[1:], strict=False):
        if first.startswith(("grad", "loss")):
            lines += [first] * (agree(first, second) and is_derivative(case, plain, first))
        elif agree(first, second) and (not first.startswith("out") or is_comparable(case, first)):
            lines.append(first)
        else:
            return []
    return lines


def main() -> None:
    cases, mx = every_case(), import_mxnet()
    one_dnn = results(mx, cases, {})
    plain = results(mx, cases, {"MXNET_MKLDNN_ENABLED": "0"})
    # That switch leaves RNN's output unwritten, so it has one of its own.
    recurrent = [index for index, case in enumerate(cases) if case.op == "RNN"]
    rerun = results(mx, [cases[index] for index in recurrent], {"MXNET_USE_MKLDNN_RNN": "0"})
    plain |= {recurrent[index]: lines for index, lines in rerun.items()}
    by_operator: dict[str, list[list[str]]] = {}
    for index in sorted(plain.keys() & one_dnn.keys()):
        if lines := kept(cases[index], plain[index], one_dnn[index]):
            by_operator.setdefault(cases[index].op, []).append(lines)
    written = []
    for name, group in by_operator.items():
        whole = "--all" in sys.argv or name in SUBTLE
        written += group if whole else group[:: math.ceil(len(group) / 5)]
    OUT.write_text("".join(f"{text}\n" for lines in written for text in lines))
    print(f"{len(cases)} cases, {len(plain)} ran, {len(written)} written")


if __name__ == "__main__":
    main()
