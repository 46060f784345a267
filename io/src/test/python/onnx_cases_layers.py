"""Cases of convolution, pooling, norms, softmax, recurrent layers and attention. See onnx_cases."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from onnx import helper
from onnx_cases import Case, Const, ints, node, text

T = TypeVar("T")


class Draw:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def integer(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def integers(self, low: int, high: int, count: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def pick(self, *options: T) -> T:
        return options[self.integer(0, len(options) - 1)]

    def maybe(self, value: T) -> T | None:
        return self.pick(value, None)

    def normal(self, *shape: int) -> np.ndarray:
        """Returns multiples of 1/8, which compress well."""
        return np.asarray(np.round(self.rng.standard_normal(shape) * 8) / 8, np.float32)

    def scale(self, *shape: int) -> np.ndarray:
        return np.asarray(self.rng.uniform(0.01, 0.05, shape), np.float32)

    def windows(self) -> tuple[dict[str, Any], list[int]]:
        """Returns the attributes of windows, and spatial sizes that hold one."""
        rank = self.pick(1, 2, 2, 3)
        kernel = self.integers(1, 5 - rank, rank)
        a = {"kernel_shape": kernel, "dilations": [1] * rank}
        if self.integer(0, 2):
            a["pads"] = [self.integer(0, k - 1) for k in kernel * 2]
            a["dilations"] = self.integers(1, 2, rank)
            a["strides"] = self.integers(1, 3, rank)
        else:
            a["auto_pad"] = self.pick("VALID", "SAME_UPPER", "SAME_LOWER")
            # With longer strides ONNX Runtime crops the input, which TensorFlow's SAME does not.
            a["strides"] = [self.integer(1, k) for k in kernel]
        spans = [(k - 1) * gap + 1 for k, gap in zip(kernel, a["dilations"], strict=True)]
        return a, [span + self.integer(0, 5 - rank) for span in spans]


def convolutions(d: Draw) -> Iterator[Case]:
    a, sizes = d.windows()
    groups, inner = d.integers(1, 2, 2)
    x, weight = d.normal(1, groups * inner, *sizes), d.normal(groups, inner, *a["kernel_shape"])
    yield node("Conv", 22, x, Const(weight), d.maybe(d.normal(groups)), group=groups, **a)

    a["output_padding"] = d.maybe([d.integer(0, stride - 1) for stride in a["strides"]])
    if d.integer(0, 2) == 0:
        steps = zip(sizes, a["strides"], strict=True)
        a["output_shape"] = [max(1, n * stride - d.integer(0, 2)) for n, stride in steps]
    weight = d.normal(groups * inner, 1, *a["kernel_shape"])
    yield node("ConvTranspose", 22, x, weight, d.maybe(d.normal(groups)), group=groups, **a)


def pools(d: Draw) -> Iterator[Case]:
    a, sizes = d.windows()
    x, ceil = d.normal(1, 2, *sizes), d.integer(0, 1)
    ties = np.round(x * 2).astype(d.pick(np.float32, np.int8))
    yield node("MaxPool", 22, ties, outputs=2, storage_order=d.integer(0, 1), ceil_mode=ceil, **a)
    yield node("AveragePool", 22, x, ceil_mode=ceil, **a)
    yield node("LpPool", 22, x, p=d.integer(1, 3), ceil_mode=ceil, **a)
    # ONNX Runtime miscounts uneven padding, and the reference miscounts dilated windows.
    a["dilations"] = None
    yield node("AveragePool", 22, x, count_include_pad=1, reference=True, **a)


def unpooling(d: Draw) -> Iterator[Case]:
    yield text(
        """<ir_version: 10, opset_import: ["" : 22]>
        MaxUnpoolToOddSizes (float[2,2,5,7] x) => (float[2,2,5,7] y) {
          pooled, indices = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
          shape = Shape(x)
          y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(pooled, indices, shape)
        }""",
        x=d.normal(2, 2, 5, 7),
    )
    x, indices = d.normal(1, 1, 2, 2), np.array([[[[5, 7], [13, 15]]]])
    a = {"kernel_shape": [2, 2], "strides": [2, 2]}
    yield node("MaxUnpool", 22, x, indices, **a)
    yield node("MaxUnpool", 22, x, indices, ints([1, 1, 5, 5]), reference=True, **a)


def norms(d: Draw) -> Iterator[Case]:
    shape = [2, 4, *d.integers(1, 3, d.integer(1, 2))]
    x, channels = d.normal(*shape), [Const(d.normal(4)), Const(d.normal(4))]
    statistics = [d.normal(4), d.scale(4)]
    yield node("BatchNormalization", 9, x, *channels, *statistics, epsilon=0.1)
    copies = [Const(values) for values in statistics]
    yield node(
        "BatchNormalization", 15, x, *channels, *copies, training_mode=1, epsilon=0.1, outputs=3
    )
    each = [d.scale(*shape[1:]) for _ in range(4)]
    yield node("BatchNormalization", 7, x, *each, spatial=0)
    yield node("InstanceNormalization", 22, x, *channels, epsilon=0.1)
    yield node("GroupNormalization", 21, x, *channels, num_groups=2, epsilon=0.1)
    axis = d.integer(-len(shape), len(shape) - 1)
    last = d.normal(*d.pick(shape[axis:], shape[-1:]))
    yield node("LayerNormalization", 17, x, last, d.maybe(last), axis=axis, epsilon=0.1, outputs=3)
    yield node("RMSNormalization", 23, x, last, axis=axis)
    yield node("LpNormalization", 21, x, axis=axis, p=d.integer(1, 2))
    yield node("MeanVarianceNormalization", 13, x, axes=[0, 1])
    size = d.integer(2, 5)
    yield node("LRN", 13, d.normal(4, 4, 1, 2), size=size, alpha=0.5, reference=size % 2 == 0)
    for name in ("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"):
        yield node(name, 21, x)


def classes(d: Draw) -> Iterator[Case]:
    x = d.normal(2, 3, 4)
    for name in ("Softmax", "LogSoftmax", "Hardmax"):
        for opset in (11, 13):
            yield node(name, opset, np.round(x), axis=d.maybe(d.integer(-3, 1)))
    a = {"reduction": d.pick("none", "sum", "mean"), "ignore_index": d.maybe(1)}
    inputs = [x, np.reshape([0, *d.integers(0, 2, 7)], (2, 4)), d.maybe(d.scale(3))]
    yield node("NegativeLogLikelihoodLoss", 13, *inputs, **a)
    yield node("SoftmaxCrossEntropyLoss", 13, *inputs, outputs=2, **a)
    yield node("Dropout", 22, x, Const(np.float32(0.5)), Const(np.False_), outputs=2)


def recurrent(d: Draw, name: str, unusual: bool) -> Case:
    gates, functions, states = {"LSTM": (4, 3, 2), "GRU": (3, 2, 1), "RNN": (1, 1, 1)}[name]
    a = {"hidden_size": 3, "direction": d.pick("forward", "reverse", "bidirectional")}
    count = 2 if a["direction"] == "bidirectional" else 1
    weights = [Const(d.normal(count, 3 * gates, size) / 2) for size in (2, 3)]
    # ONNX Runtime's RNN leaves the state of an empty sequence undefined.
    lengths = np.int32([4, *d.integers(int(name == "RNN"), 4, 2)])
    inputs = [d.normal(4, 3, 2), *weights, d.maybe(d.normal(count, 6 * gates)), d.maybe(lengths)]
    inputs += [d.maybe(d.normal(count, 3, 3)) for _ in range(states)]
    if name == "GRU":
        a["linear_before_reset"] = d.integer(0, 1) if unusual else 1
    if unusual:
        names = ["Sigmoid", "Tanh", "Softsign"]
        names += ["Relu"] if name == "RNN" else ["HardSigmoid", "ScaledTanh"]
        a["activations"] = [d.pick(*names) for _ in range(functions * count)]
        for attribute in ("activation_alpha", "activation_beta"):
            a[attribute] = (20 * d.scale(functions * count)).tolist()
        a["clip"] = d.maybe(0.7)
        if name == "LSTM":
            a["input_forget"] = d.integer(0, 1)
            inputs.append(d.maybe(d.normal(count, 9)))
    return node(name, 14, *inputs, outputs=1 + states, **a)


def batch_first(case: Case) -> Case:
    """ONNX Runtime lacks the layout 1, so this transposes a case of the layout 0."""
    graph = case.model.graph
    graph.node[0].attribute.append(helper.make_attribute("layout", 1))
    for port in [*graph.input, *graph.output]:
        port.type.tensor_type.ClearField("shape")
    case.inputs = {name: x.swapaxes(0, 1) if x.ndim == 3 else x for name, x in case.inputs.items()}
    case.outputs = [np.moveaxis(y, -2, 0) for y in case.outputs]
    case.name += "batch-first"
    return case


def capped_with_mask(d: Draw) -> Iterator[Case]:
    """A masked key counts as little as an absent one, although onnx 1.21 caps its score."""
    query, keys, values = d.normal(3, 1, 1, 3, 2)
    shorter = node("Attention", 23, query, keys[:, :, :2], values[:, :, :2], softcap=1.5)
    allowed = np.tile([True, True, False], (3, 1))
    for mask in (allowed, np.where(allowed, 0, np.finfo(np.float32).min).astype(np.float32)):
        masked = node("Attention", 23, query, keys, values, mask, softcap=1.5)
        yield replace(masked, outputs=shorter.outputs)
    step = [query[:, :, :1], keys, values, None, None, None, np.array([2])]
    alone = node("Attention", 23, step[0], keys[:, :, :2], values[:, :, :2])
    yield replace(node("Attention", 24, *step, is_causal=1), outputs=alone.outputs)


def attention(d: Draw) -> Iterator[Case]:
    groups, queries, keys, past = d.integer(1, 2), d.integer(2, 3), d.integer(2, 3), d.pick(0, 2)
    heads = groups * d.integer(1, 2)
    sizes = ((heads, queries, 4), (groups, keys, 4), (groups, keys, 2))
    inputs = [d.normal(2, *size) for size in sizes]
    a = {"is_causal": d.integer(0, 1), "scale": d.maybe(0.7)}
    if d.integer(0, 1):
        inputs = [x.transpose(0, 2, 1, 3).reshape(2, x.shape[2], -1) for x in inputs]
        a |= {"q_num_heads": heads, "kv_num_heads": groups}
    bias = d.normal(
        *d.pick((), (2, 1), (2, groups if heads == groups else 1)), queries, past + keys
    )
    allowed = (bias > 0) | (np.arange(past + keys) == 0)
    mask = d.pick(None, bias, allowed)
    cache = [d.normal(2, groups, past, size) for size in (4, 2)] if past else []
    yield node("Attention", 23, *inputs, mask, *cache, outputs=3 if past else 1, **a)
    if past:
        yield node("Attention", 23, *inputs, mask, *cache, outputs=4, qk_matmul_output_mode=3, **a)
    else:
        lengths = np.array(d.integers(1, keys, 2))
        # ONNX Runtime does not hide the keys beyond the lengths.
        full = np.broadcast_to(bias, (2, heads, queries, keys))
        yield node("Attention", 24, *inputs, full, None, None, lengths, reference=True, **a)
    a |= {"is_causal": 0, "softcap": 1.5}
    yield node("Attention", 23, *inputs, bias, *cache, outputs=3 if past else 1, **a)


def positions(d: Draw) -> Iterator[Case]:
    size = d.pick(0, 2)
    a = {"interleaved": d.integer(0, 1), "rotary_embedding_dim": size, "num_heads": 2}
    tables = [Const(d.normal(5, size // 2 or 2)) for _ in range(2)]
    x = d.pick(d.normal(2, 2, 3, 4), d.normal(2, 3, 8))
    yield node("RotaryEmbedding", 23, x, *tables, np.reshape(d.integers(0, 4, 6), (2, 3)), **a)
    mode, last = d.pick(("linear", 2), ("circular", 9))
    inputs = [d.normal(2, 4, 3), d.normal(2, 2, 3), d.maybe(np.array(d.integers(0, last, 2)))]
    yield node("TensorScatter", 24, *inputs, mode=mode, reference=True)


def cases(rng: np.random.Generator) -> Iterator[Case]:
    d = Draw(rng)
    for _ in range(6):
        yield from convolutions(d)
    for _ in range(3):
        yield from pools(d)
        yield from attention(d)
    for _ in range(2):
        yield from positions(d)
        for name in ("LSTM", "GRU", "RNN"):
            yield from (recurrent(d, name, unusual) for unusual in (False, True))
    yield from (batch_first(recurrent(d, name, name == "GRU")) for name in ("LSTM", "GRU"))
    for family in (unpooling, norms, classes, capped_with_mask):
        yield from family(d)
