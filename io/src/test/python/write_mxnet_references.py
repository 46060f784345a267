"""Writes what MXNet's operators should give, by their documented definitions, with PyTorch.

A case is a line "case OPERATOR; name=value; ...", and then a line for each array: its kind, type,
shape and values. Gradients are of the first output's sum, weighted by cos(1), cos(2) and so on.
"""

import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

OUT = Path(__file__).resolve().parent.parent / "resources/dev/cortado/io/mxnet/operators.txt"
LINES: list[str] = []
RANDOM = np.random.default_rng(6)
Function = Callable[..., Any]


def r(*shape: int, low: float = -2, high: float = 2) -> Tensor:
    """Distinct values with few digits, which get a gradient."""
    count = math.prod(shape)
    steps = RANDOM.choice(np.arange(1, 1000), count, replace=count > 999)
    values = np.round(low + (high - low) * steps / 1000, 4).reshape(shape)
    return torch.tensor(values, requires_grad=True)


def c(values: list[Any], dtype: torch.dtype = torch.float64) -> Tensor:
    """Values that get no gradient."""
    return torch.tensor(values, dtype=dtype)


def write(kind: str, array: Tensor) -> None:
    dtype = str(array.dtype).removeprefix("torch.").replace("float64", "float32")
    shape = ",".join(map(str, array.shape or (1,)))
    values = " ".join(f"{value:.6g}" for value in array.detach().flatten().tolist())
    LINES.append(f"{kind} {dtype} {shape} {values}".replace("nan", "NaN"))


def case(
    op: str, inputs: list[Tensor], function: Function, loss: Function | None = None, **attrs: object
) -> None:
    """An output layer's gradient is that of its loss, and a plain sum of its output gives it."""
    LINES.append("; ".join([f"case {op}", *(f"{key}={value}" for key, value in attrs.items())]))
    result = function(*inputs)
    outputs = [result] if isinstance(result, Tensor) else list(result)
    for array in inputs:
        write("in", array)
    for array in outputs:
        write("out", array.double() if array.dtype == torch.bool else array)
    first = outputs[0]
    if first.requires_grad:
        weights = torch.arange(1, first.numel() + 1).double().cos().reshape(first.shape)
        total = loss(*inputs) if loss else (first * weights).sum()
        for index, array in enumerate(inputs):
            if array.requires_grad:
                (gradient,) = torch.autograd.grad(total, array, retain_graph=True)
                write(f"{'loss' if loss else 'grad'}{index}", gradient)


def layers() -> None:
    dense = [r(2, 2, 3), r(4, 6), r(4)]
    case("FullyConnected", dense, lambda x, w, b: x.flatten(1) @ w.T + b, num_hidden=4)
    bare = {"num_hidden": 4, "no_bias": True, "flatten": False}
    case("FullyConnected", [r(2, 2, 3), r(4, 3)], lambda x, w: x @ w.T, **bare)
    rows = [c([[1, 3.7], [0, 9]]), r(4, 2)]
    case("Embedding", rows, lambda i, w: w[i.long().clamp(0, 3)], input_dim=4, output_dim=2)
    case("Dropout", [r(2, 3)], lambda x: x, p=0.3, axes=(1,), __predict__=1)


def convolutions() -> None:
    case(
        "Convolution",
        [r(1, 4, 5, 4), r(2, 2, 2, 3), r(2)],
        lambda x, w, b: F.conv2d(x, w, b, (2, 1), (0, 1), (2, 1), 2),
        **{"kernel": "(2L, 3L)", "stride": [2, 1], "pad": (0, 1), "dilate": (2, 1)},
        **{"num_filter": 2, "num_group": 2, "workspace": 512, "cudnn_tune": "off"},
    )
    bare = {"num_filter": 2, "no_bias": True}
    case("Convolution", [r(2, 2, 5), r(2, 2, 3)], F.conv1d, kernel=(3,), stride=(), **bare)
    case("Convolution", [r(1, 1, 3, 2, 3), r(2, 1, 2, 2, 2)], F.conv3d, kernel=(2, 2, 2), **bare)
    case(
        "Convolution",
        [r(1, 3, 4, 3), r(2, 2, 1, 3)],
        lambda x, w: F.conv2d(x.movedim(-1, 1), w.movedim(-1, 1)).movedim(1, -1),
        **{"kernel": (2, 1), "layout": "NHWC", **bare},
    )
    case(
        "Deconvolution",
        [r(1, 2, 2, 3), r(2, 2, 3, 2), r(4)],
        lambda x, w, b: F.conv_transpose2d(x, w, b, 2, (1, 0), (1, 0), 2),
        **{"kernel": (3, 2), "stride": (2, 2), "pad": (1, 0), "adj": (1, 0)},
        **{"num_filter": 4, "num_group": 2, "no_bias": False},
    )
    case(
        "Deconvolution",
        [r(1, 2, 3, 3), r(2, 1, 3, 3)],
        lambda x, w: F.conv_transpose2d(x, w, None, 2, 1, (1, 0)),
        **{"kernel": (3, 3), "stride": (2, 2), "pad": (9, 9), "target_shape": (6, 5)},
        num_filter=1,
    )
    nearest = {"scale": 2, "sample_type": "nearest", "num_args": 2}
    pair = [r(1, 1, 2, 2), r(1, 1, 1, 1)]
    case("UpSampling", pair, lambda *xs: torch.cat([F.interpolate(x, 4) for x in xs], 1), **nearest)
    nearest["multi_input_mode"] = "sum"
    case("UpSampling", pair, lambda *xs: sum(F.interpolate(x, 4) for x in xs), **nearest)
    for scale, size in ((2, 4), (3, 5)):
        case(
            "UpSampling",
            [r(1, 2, 2, 1), r(2, 1, size, size)],
            lambda x, w, s=scale: F.conv_transpose2d(x, w, None, s, 1, groups=2),
            **{"scale": scale, "sample_type": "bilinear", "num_filter": 2, "num_args": 2},
        )
    resize = "_contrib_BilinearResize2D"

    def bilinear(x: Tensor, _: Tensor | None = None) -> Tensor:
        return F.interpolate(x, (3, 6), mode="bilinear", align_corners=True)

    case(resize, [r(1, 1, 2, 3)], bilinear, height=3, width=6)
    case(resize, [r(1, 1, 2, 3)], bilinear, scale_height=1.5, scale_width=2)
    case(resize, [r(1, 1, 2, 3), r(1, 1, 3, 6).detach()], bilinear, mode="like")


def pooled(x: Tensor, k: int, s: int, p: int, kind: str, convention: str, padding: bool) -> Tensor:
    """Window by window. An average's divisor counts the padding, but nothing beyond it."""
    sizes = x.shape[2:]
    counts = [
        {
            "valid": (n + 2 * p - k) // s + 1,
            "full": math.ceil((n + 2 * p - k) / s) + 1,
            "same": math.ceil(n / s),
        }[convention]
        for n in sizes
    ]
    results = []
    for place in itertools.product(*map(range, counts)):
        starts = [i * s - p for i in place]
        values = x[(..., *(slice(max(a, 0), a + k) for a in starts))].flatten(2)
        area = math.prod(min(a + k, n + p) - a for a, n in zip(starts, sizes, strict=True))
        if kind == "max":
            results.append(values.amax(2))
        elif kind == "lp":
            results.append(values.square().sum(2).sqrt())
        else:
            divisor = 1 if kind == "sum" else area if padding else values.shape[2]
            results.append(values.sum(2) / divisor)
    return torch.stack(results, 2).reshape(*x.shape[:2], *counts)


def pooling() -> None:
    for sizes, *settings in (
        ((4, 5), 3, 2, 1, "max", "valid", True),
        ((4, 6), 3, 2, 0, "max", "full", True),
        ((5,), 3, 2, 2, "max", "valid", True),
        ((7,), 3, 2, 0, "max", "same", True),
        ((4, 5), 3, 2, 1, "avg", "full", True),
        ((4, 5), 3, 2, 1, "avg", "full", False),
        ((4, 3), 3, 2, 2, "avg", "valid", False),
        ((5,), 4, 3, 3, "avg", "valid", True),
        ((5,), 2, 2, 1, "avg", "full", True),
        ((2, 3, 2), 2, 1, 0, "avg", "valid", True),
        ((4, 3), 3, 2, 1, "sum", "full", True),
        ((3, 3), 2, 1, 0, "lp", "valid", True),
    ):
        k, s, p, kind, convention, padding = settings
        rank = len(sizes)
        case(
            "Pooling",
            [r(1, 2, *sizes)],
            lambda x, settings=settings: pooled(x, *settings),
            **{"kernel": (k,) * rank, "stride": (s,) * rank if s > 1 else (), "pad": (p,) * rank},
            **{"pool_type": kind, "pooling_convention": convention, "count_include_pad": padding},
            p_value=2 if kind == "lp" else None,
        )
    for kind, reduce in (("max", torch.amax), ("avg", torch.mean), ("sum", torch.sum)):
        whole = {"pool_type": kind, "global_pool": True, "kernel": (1, 1), "layout": "NHWC"}
        case("Pooling", [r(2, 2, 3, 2)], lambda x, f=reduce: f(x, (1, 2), True), **whole)
    adaptive = "_contrib_AdaptiveAvgPooling2D"
    case(adaptive, [r(1, 1, 5, 3)], lambda x: F.adaptive_avg_pool2d(x, 2), output_size=2)


def norms() -> None:
    def inputs(*shape: int, fixed: bool = False) -> list[Tensor]:
        gamma = r(3).detach() if fixed else r(3)
        return [r(*shape), gamma, r(3), r(3).detach(), r(3, low=0.5).detach()]

    def batch(training: bool, eps: float, fixed: bool = False, axis: int = 1) -> Function:
        return lambda x, g, b, m, v: F.batch_norm(
            x.movedim(axis, 1),
            *(m.clone(), v.clone(), torch.ones_like(g) if fixed else g, b, training, 0.1, eps),
        ).movedim(1, axis)

    free = {"fix_gamma": False, "eps": 0.01}
    case("BatchNorm", inputs(2, 3, 2, fixed=True), batch(True, 1e-3, True))
    case("BatchNorm", inputs(2, 2, 3), batch(True, 0.01, axis=-1), axis=-1, **free)
    case("BatchNorm", inputs(2, 3), batch(False, 0.01), use_global_stats=True, **free)
    case("BatchNorm", inputs(2, 3), batch(False, 0.01), __predict__=1, **free)
    case("_contrib_SyncBatchNorm", inputs(4, 3), batch(True, 0.01), ndev=2, key="a", **free)
    affine = [r(2, 3, 4), r(3), r(3)]
    case("InstanceNorm", affine, lambda x, g, b: F.instance_norm(x, None, None, g, b, eps=1e-3))
    case("LayerNorm", affine, lambda x, g, b: F.layer_norm(x.mT, (3,), g, b).mT, axis=1)
    case("LayerNorm", [r(2, 3), r(3), r(3)], lambda x, g, b: F.layer_norm(x, (3,), g, b))
    case(
        "GroupNorm",
        [r(2, 4, 2), r(2), r(2)],
        lambda x, g, b: (F.layer_norm(x.reshape(2, 2, 4), (4,)) * g[:, None] + b[:, None]).reshape(
            x.shape
        ),
        num_groups=2,
    )
    case("GroupNorm", [r(2, 4, 2), r(4), r(4)], lambda x, *w: F.group_norm(x, 2, *w), num_groups=2)
    for mode, axes in (("instance", (1, 2)), ("channel", (1,)), ("spatial", (2,))):
        case(
            "L2Normalization",
            [r(2, 3, 2)],
            lambda x, axes=axes: x / (x.square().sum(axes, True) + 0.1).sqrt(),
            **{"mode": mode, "eps": 0.1},
        )
    case(
        "LRN", [r(1, 4, 2, 1)], lambda x: F.local_response_norm(x, 3, 1, 0.75, 2), nsize=3, alpha=1
    )


def activations() -> None:
    plain = {"relu": F.relu, "sigmoid": F.sigmoid, "softsign": F.softsign}
    more = {"tanh": F.tanh, "softrelu": F.softplus, "log_sigmoid": F.logsigmoid, "mish": F.mish}
    for name, function in plain.items():
        case(name, [r(6)], function)
    for name, function in (plain | more).items():
        case("Activation", [r(6)], function, act_type=name)
    case("LeakyReLU", [r(6)], lambda x: F.leaky_relu(x, 0.25))
    case("LeakyReLU", [r(6)], lambda x: F.elu(x, 0.7), act_type="elu", slope=0.7)
    case("LeakyReLU", [r(6)], F.selu, act_type="selu")
    case("LeakyReLU", [r(6)], F.gelu, act_type="gelu")
    case("LeakyReLU", [r(6)], lambda x: F.rrelu(x, 0.125, 0.334), act_type="rrelu", __predict__=1)
    case("LeakyReLU", [r(2, 3, 2), r(3)], F.prelu, act_type="prelu")
    case("LeakyReLU", [r(6), r(1)], F.prelu, act_type="prelu")
    case("hard_sigmoid", [r(8, low=-5, high=5)], lambda x: (0.2 * x + 0.5).clamp(0, 1))
    case("softmax", [r(2, 3)], lambda x: (x / 2).softmax(0), axis=0, temperature=2.0)
    case(
        "softmax",
        [r(3, 3), c([2, 0, 3], torch.int32)],
        lambda x, n: torch.stack([F.pad(x[i, : n[i]].softmax(0), (0, 3 - n[i])) for i in range(3)]),
        use_length=True,
    )
    case("log_softmax", [r(2, 3)], lambda x: x.log_softmax(-1))
    case("softmin", [r(2, 3)], lambda x: F.softmin(x, -1))
    case("SoftmaxActivation", [r(2, 3, 2)], lambda x: x.softmax(-1))
    case("SoftmaxActivation", [r(2, 3, 2)], lambda x: x.softmax(1), mode="channel")


def recurrent(mode: str, module: torch.nn.RNNBase, lengths: list[int] | None = None) -> None:
    named = dict(module.double().named_parameters())
    order = [name for kind in ("weight", "bias") for name in named if name.startswith(kind)]
    sizes = [named[name].numel() for name in order]
    count = module.num_layers * (2 if module.bidirectional else 1)
    states = [r(count, 2, module.proj_size or 3)] + ([r(count, 2, 3)] if mode == "lstm" else [])

    def run(x: Tensor, flat: Tensor, *rest: Tensor) -> list[Tensor]:
        pieces = zip(order, flat.split(sizes), strict=True)
        weights = {name: piece.reshape(named[name].shape) for name, piece in pieces}
        steps = torch.nn.utils.rnn.pack_padded_sequence(x, lengths or [3, 3], enforce_sorted=False)
        state = rest[:2] if mode == "lstm" else rest[0]
        y, last = torch.func.functional_call(module, weights, (steps, state))
        y = torch.nn.utils.rnn.pad_packed_sequence(y)[0]
        return [y, *last] if mode == "lstm" else [y, last]

    case(
        "RNN",
        [r(3, 2, 2), r(sum(sizes), low=-1, high=1), *states, *([c(lengths)] if lengths else [])],
        run,
        **{"mode": mode, "state_size": 3, "num_layers": module.num_layers, "state_outputs": True},
        **{"bidirectional": module.bidirectional, "projection_size": module.proj_size or None},
        use_sequence_length=bool(lengths),
    )


def clipped_lstm(x: Tensor, flat: Tensor, h: Tensor, cell: Tensor) -> Tensor:
    w, u, b, d = flat.reshape(4, 4)
    outputs = []
    for step in x:
        i, f, g, o = (step * w + h[0] * u + b + d).chunk(4, 1)
        cell = (f.sigmoid() * cell + i.sigmoid() * g.tanh()).clamp(-0.1, 0.2)
        h = o.sigmoid() * cell.tanh()
        outputs.append(h)
    return torch.cat(outputs)


def sequences() -> None:
    recurrent("lstm", torch.nn.LSTM(2, 3, 2, bidirectional=True, proj_size=2))
    recurrent("gru", torch.nn.GRU(2, 3, bidirectional=True), [2, 3])
    recurrent("rnn_tanh", torch.nn.RNN(2, 3, 2))
    recurrent("rnn_relu", torch.nn.RNN(2, 3, nonlinearity="relu"))
    case(
        "RNN",
        [r(4, 2, 1), r(16), r(1, 2, 1), r(1, 2, 1)],
        clipped_lstm,
        **{"mode": "lstm", "state_size": 1, "num_layers": 1},
        **{"lstm_state_clip_min": -0.1, "lstm_state_clip_max": 0.2},
    )
    padded = [r(3, 2, 2), c([2, 3])]
    use = {"use_sequence_length": True}
    case(
        "SequenceMask",
        [r(2, 3, 2), c([1, 2])],
        lambda x, n: torch.where((torch.arange(3) < n[:, None])[..., None], x, -7),
        **{"axis": 1, "value": -7, **use},
    )
    case("SequenceMask", [r(3, 2)], lambda x: x)
    case("SequenceLast", padded, lambda x, _: torch.stack([x[1, 0], x[2, 1]]), **use)
    case("SequenceLast", [r(2, 3, 2)], lambda x: x[:, -1], axis=1)
    case(
        "SequenceReverse",
        padded,
        lambda x, _: torch.stack([x[[1, 0, 2], 0], x[[2, 1, 0], 1]], 1),
        **use,
    )
    case("SequenceReverse", [r(3, 2)], lambda x: x.flip(0))


def outputs() -> None:
    def entropy(x: Tensor, label: Tensor, reduction: str = "sum") -> Tensor:
        return F.cross_entropy(x, label.long(), ignore_index=-1, reduction=reduction)

    def soft(x: Tensor, _: Tensor) -> Tensor:
        return x.softmax(1)

    op = "SoftmaxOutput"
    plain = [r(3, 4), c([1, 0, 3])]
    case(op, plain, soft, entropy)
    case(op, plain, soft, lambda *a: 2 * entropy(*a, "mean"), normalization="batch", grad_scale=2)
    # PyTorch spreads the share over all the classes, and MXNet over the wrong ones.
    case(
        op,
        plain,
        soft,
        lambda x, y: F.cross_entropy(x, y.long(), reduction="sum", label_smoothing=0.3 * 4 / 3),
        smooth_alpha=0.3,
    )
    case(op, [r(1, 3), c([[0.2, 0.5, 0.3]])], soft, F.cross_entropy)
    maps = [r(2, 3, 2), c([[2, -1], [0, 1]])]
    many = {"multi_output": True, "use_ignore": True}
    case(op, maps, soft, lambda *a: entropy(*a, "mean"), normalization="valid", **many)
    case(op, maps, soft, lambda *a: entropy(*a) / 2, **many)
    case(
        op,
        [r(2, 2, 3), c([[2, 1], [0, 1]])],
        lambda x, _: x.softmax(-1),
        lambda x, y: entropy(x.mT, y),
        preserve_shape=True,
    )
    case(
        op,
        [r(2, 2, 2), c([3, 1])],
        lambda x, _: x.flatten(1).softmax(1).reshape(x.shape),
        lambda x, y: entropy(x.flatten(1), y),
    )
    pair = [r(2, 3), r(2, 3, low=0, high=1).detach()]
    case("LinearRegressionOutput", pair, lambda x, _: x, lambda x, y: (x - y).square().sum() / 6)
    case(
        "MAERegressionOutput", pair, lambda x, _: x, lambda x, y: (x - y).abs().sum(), grad_scale=3
    )
    case(
        "LogisticRegressionOutput",
        [r(3, 1), c([1, 0, 1])],
        lambda x, _: x.sigmoid(),
        lambda x, y: F.binary_cross_entropy_with_logits(x[:, 0], y, reduction="sum"),
    )
    for power in (1, 2):
        case(
            "SVMOutput",
            plain,
            lambda x, _: x,
            lambda x, y, p=power: (1 - x * (2 * F.one_hot(y.long()) - 1)).relu().pow(p).sum() / 2,
            **{"use_linear": power == 1, "regularization_coefficient": 0.5},
        )
    case("MakeLoss", [r(2, 3)], lambda x: x, lambda x: x.sum() / 2, normalization="batch")
    valid = {"normalization": "valid", "grad_scale": 3}
    case(
        "MakeLoss",
        [c([2, 0, -1, 5]).requires_grad_()],
        lambda x: x,
        lambda x: 1.5 * x.sum(),
        **valid,
    )
    case("make_loss", [r(3)], lambda x: x, torch.sum)
    case("BlockGrad", [r(3)], torch.detach)

    def ctc(steps: list[int], blank: int) -> Function:
        return lambda x, y, *_: F.ctc_loss(x.log_softmax(2), y.long(), steps, [1, 2], blank, "none")

    case("CTCLoss", [r(4, 2, 3), c([[1, 0], [2, 1]])], ctc([4, 4], 0))
    case("CTCLoss", [r(4, 2, 3), c([[0, -1], [1, 1]])], ctc([4, 4], 2), blank_label="last")
    both = {"use_data_lengths": True, "use_label_lengths": True}
    case("CTCLoss", [r(4, 2, 3), c([[1, 2], [2, 1]]), c([3, 4]), c([1, 2])], ctc([3, 4], 0), **both)
    for labels in ([1, 0, 2, 1], [0, 1, 2, 1]):
        case(
            "WarpCTC",
            [
                torch.linspace(0, 30, 24)
                .sin()
                .round(decimals=3)
                .double()
                .reshape(8, 3)
                .requires_grad_(),
                c(labels, torch.int32),
            ],
            soft,
            lambda x, _: ctc([4, 4], 0)(x.reshape(4, 2, 3), c([[1, 0], [2, 1]])).sum(),
            **{"label_length": 2, "input_length": 4},
        )


def products() -> None:
    case("dot", [r(3), r(3)], torch.dot)
    case("dot", [r(3, 2), r(4, 3)], lambda a, b: a.T @ b.T, transpose_a=True, transpose_b=True)
    case("dot", [r(2, 1, 3), r(3, 2, 2)], lambda a, b: torch.tensordot(a, b, 1))
    case("batch_dot", [r(2, 2, 3), r(2, 1, 3)], lambda a, b: a @ b.mT, transpose_b=True)
    case("_linalg_gemm2", [r(3, 2), r(3, 2)], lambda a, b: 2 * a.T @ b, transpose_a=True, alpha=2)
    case("_contrib_div_sqrt_dim", [r(2, 3)], lambda x: x / 3**0.5)

    def part(x: Tensor, count: int, index: int) -> Tensor:
        return x.reshape(*x.shape[:2], 2, count, 2)[:, :, :, index]

    def scores(q: Tensor, k: Tensor) -> Tensor:
        return torch.einsum("qbhd,kbhd->bhqk", q, k).flatten(0, 1) / 2**0.5

    def mix(v: Tensor, weights: Tensor) -> Tensor:
        return torch.einsum("bhqk,kbhd->qbhd", weights.unflatten(0, (2, 2)), v).flatten(2)

    op = "_contrib_interleaved_matmul_"
    packed, memory = r(3, 2, 12), r(3, 2, 8)
    case(op + "selfatt_qk", [packed], lambda x: scores(part(x, 3, 0), part(x, 3, 1)), heads=2)
    case(op + "selfatt_valatt", [packed, r(4, 3, 3)], lambda x, w: mix(part(x, 3, 2), w), heads=2)
    pair = [r(1, 2, 4), memory]
    case(op + "encdec_qk", pair, lambda q, x: scores(part(q, 1, 0), part(x, 2, 0)), heads=2)
    case(op + "encdec_valatt", [memory, r(4, 1, 3)], lambda x, w: mix(part(x, 2, 1), w), heads=2)


def functions() -> None:
    names = "negative abs sign reciprocal square sqrt rsqrt exp expm1 log log2 log10 log1p erf"
    names += " erfinv sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh"
    table = {name: getattr(torch, name) for name in names.split()}
    table |= {"_copy": torch.clone, "cbrt": lambda x: x ** (1 / 3), "gammaln": torch.lgamma}
    table |= {"rcbrt": lambda x: x ** (-1 / 3), "degrees": torch.rad2deg, "radians": torch.deg2rad}
    for name, function in table.items():
        case(name, [r(3, low=0.1, high=0.9)], function)
    case("arccosh", [r(3, low=1.5, high=3)], torch.arccosh)
    ties = [c([-2.5, -1.5, -0.7, 0, 0.5, 1.5, 2.5, 2.9])]
    for name in ("floor", "ceil", "trunc", "fix", "logical_not"):
        case(name, ties, getattr(torch, name))
    case("round", ties, lambda _: c([-3, -2, -1, 0, 1, 2, 3, 3]))
    case("rint", ties, lambda _: c([-3, -2, -1, 0, 0, 1, 2, 3]))
    case("clip", [r(6)], lambda x: x.clamp(-0.5, 1), a_min=-0.5, a_max=1)
    case(
        "smooth_l1",
        [r(8)],
        lambda x: F.smooth_l1_loss(x, 0 * x, None, None, "none", 4 / 9),
        scalar=1.5,
    )
    case("Cast", ties, lambda x: x.int(), dtype="int32")
    halves, whole = c([0.5, 3], torch.float16), c([1, 2], torch.int32)
    case("amp_cast", [c([0.5, 3])], lambda x: x.half(), dtype="float16")
    case("amp_cast", [whole], lambda x: x, dtype="float16")
    mixed = [halves, c([2, 4]), whole]
    case("amp_multicast", mixed, lambda a, b, i: (a.double(), b, i), num_outputs=3)
    case("amp_multicast", mixed, lambda a, b, i: (a, b.half(), i), num_outputs=3, cast_narrow=True)


def arithmetic() -> None:
    smooth = {"add": torch.add, "sub": torch.sub, "mul": torch.mul, "div": torch.div}
    smooth |= {"mod": torch.remainder, "power": torch.pow, "hypot": torch.hypot}
    smooth |= {"maximum": torch.maximum, "minimum": torch.minimum}
    for name, f in smooth.items():
        low = 0.5 if name == "power" else -2
        basic = name in ("add", "sub", "mul", "div")
        case(("elemwise_" if basic else "_") + name, [r(3, low=low), r(3)], f)
        case("broadcast_" + name, [r(2, 1, low=low), r(1, 2)], f)
        stem = {"add": "plus", "sub": "minus"}.get(name, name)
        case(f"_{stem}_scalar", [r(4, low=low)], lambda x, f=f: f(x, c([0.7])), scalar=0.7)
        if name in ("sub", "div", "mod", "power"):
            case(f"_r{stem}_scalar", [r(4)], lambda x, f=f: f(c([0.7]), x), scalar=0.7)
    tests = {"equal": torch.eq, "not_equal": torch.ne, "greater": torch.gt, "lesser": torch.lt}
    tests |= {"greater_equal": torch.ge, "lesser_equal": torch.le}
    tests |= {f"logical_{name}": getattr(torch, f"logical_{name}") for name in ("and", "or", "xor")}
    for name, f in tests.items():
        case("_" + name, [c([0, 0, 2, 2]), c([0, 1, 0, 2])], f)
        case("broadcast_" + name, [c([[0], [2]]), c([[0, 1, 2]])], f)
        case(f"_{name}_scalar", [c([0, 1, 2])], lambda x, f=f: f(x, c([1])), scalar=1)
    whole = [c([7, -7], torch.int32)]
    case("_div_scalar", whole, lambda _: c([3, -3], torch.int32), scalar="2.0", is_int=True)
    case("_plus_scalar", whole, lambda x: x + 2, scalar=2)
    case("_power_scalar", [r(4)], torch.square, scalar=2)
    case("add_n", [r(2), r(2), r(2)], lambda a, b, d: a + b + d, num_args=3)


def reductions() -> None:
    case("sum", [r(2, 3)], torch.sum)
    case("sum", [r(2, 3, 2)], lambda x: x.sum((0, 2), True), axis=-2, exclude=True, keepdims=1)
    case("sum", [r(3)], lambda x: x, axis=0, exclude=True)
    case("sum", [c([[1, 2]], torch.int32)], lambda x: x.sum(1).int(), axis=1)
    case("mean", [r(2, 3, 2)], lambda x: x.mean((0, 1)), axis=(0, 1))
    case("prod", [r(2, 3)], lambda x: x.prod(1), axis=1)
    case("max", [r(2, 3)], torch.max, axis=())
    case("min", [r(2, 3)], lambda x: x.amin(0), axis=0)
    case("nansum", [c([2, math.nan, 3])], torch.nansum)
    case("nanprod", [c([2, math.nan, 3])], lambda _: c([6]))
    case("norm", [r(2, 3)], torch.norm)
    case("norm", [r(2, 3)], lambda x: x.abs().sum(1, True), ord=1, axis=1, keepdims=True)
    case("argmax", [r(2, 3)], lambda x: x.argmax(1).double(), axis=1)
    case("argmin", [r(2, 3)], lambda x: x.argmin(0, True).double(), axis=0, keepdims=True)
    case("sort", [r(2, 3)], lambda x: x.sort(descending=True)[0], is_ascend=False)
    case("sort", [r(2, 3)], lambda x: x.flatten().sort()[0], axis=None)
    case("argsort", [r(3, 2)], lambda x: x.argsort(0).double(), axis=0)
    case("topk", [r(2, 4)], lambda x: x.topk(1)[1].double())
    case(
        "topk", [r(2, 4)], lambda x: x.topk(2, largest=False)[0], k=2, ret_typ="value", is_ascend=1
    )
    both = {"k": 2, "axis": 0, "ret_typ": "both", "dtype": "int64"}
    case("topk", [r(3, 2)], lambda x: x.topk(2, 0), **both)
    case("topk", [r(2, 4)], lambda x: x >= x.topk(2)[0][:, 1:], k=2, ret_typ="mask")


def shapes() -> None:
    # The examples of MXNet's reference, whose values are of no interest.
    for old, codes, new, reverse in (
        ((2, 3, 4), (4, 0, 2), (4, 3, 2), False),
        ((2, 3, 4), (6, 1, -1), (6, 1, 4), False),
        ((2, 3, 4), (-1, 0), (8, 3), False),
        ((2, 3, 4), (-2, 1, 1), (2, 3, 4, 1, 1), False),
        ((2, 3, 4), (0, -3), (2, 12), False),
        ((2, 3, 4), (-3, -2), (6, 4), False),
        ((2, 3, 4), (-4, 1, 2, -2), (1, 2, 3, 4), False),
        ((2, 3, 4), (2, -4, -1, 3, -2), (2, 1, 3, 4), False),
        ((2, 3, 4), (-1, 0), (6, 4), True),
    ):
        values = torch.arange(24).reshape(old)
        case("Reshape", [values], lambda x, s=new: x.reshape(s), shape=codes, reverse=reverse)
    older = {"shape": (), "target_shape": (9, 0, 1), "keep_highest": True}
    case("Reshape", [r(2, 3)], lambda x: x.reshape(2, 3, 1), **older)
    model = torch.zeros(3, 2, 1).double()
    case("reshape_like", [r(6), model], torch.Tensor.reshape_as)
    ranges = {"lhs_begin": -1, "rhs_begin": 0, "rhs_end": -1}
    case("reshape_like", [r(2, 6), model], lambda x, _: x.reshape(2, 3, 2), **ranges)
    case("Flatten", [r(2, 3, 2)], lambda x: x.flatten(1))
    case("Flatten", [r(3)], lambda x: x[:, None])
    case("transpose", [r(2, 3, 1)], lambda x: x.permute(2, 1, 0))
    case("transpose", [r(2, 3, 2)], lambda x: x.permute(1, 2, 0), axes=(1, 2, 0))
    case("SwapAxis", [r(2, 3, 1)], lambda x: x.transpose(0, 1), dim2=1)
    case("expand_dims", [r(2)], lambda x: x[:, None], axis=-1)
    case("squeeze", [r(1, 2, 1, 1)], lambda x: x.squeeze((0, 3)), axis=(0, -1))
    case("squeeze", [r(1, 1)], torch.squeeze)
    case("broadcast_to", [r(2, 1)], lambda x: x.expand(2, 3), shape=(0, 3))
    case("broadcast_axis", [r(1, 2, 1)], lambda x: x.expand(2, 2, 3), axis=(0, 2), size=(2, 3))
    case("broadcast_like", [r(1, 2, 1), model], torch.Tensor.expand_as)
    case("broadcast_like", [r(2, 1), model], lambda x, _: x.expand(2, 3), lhs_axes=1, rhs_axes=0)
    case("tile", [r(2, 2)], lambda x: x.tile(2), reps=(2,))
    case("tile", [r(2)], lambda x: x.tile(2, 1), reps=(2, 1))
    case("repeat", [r(2, 2)], lambda x: x.repeat_interleave(2), repeats=2)
    case("repeat", [r(2, 2)], lambda x: x.repeat_interleave(2, -1), repeats=2, axis=-1)
    order = [0, 2, 4, 6, 1, 3, 5, 7]  # PyTorch has the block's offsets last, and MXNet first.
    case("depth_to_space", [r(1, 8, 1, 2)], lambda x: F.pixel_shuffle(x[:, order], 2), block_size=2)
    case(
        "space_to_depth",
        [r(1, 2, 2, 4)],
        lambda x: F.pixel_unshuffle(x, 2)[:, np.argsort(order).tolist()],
        block_size=2,
    )


def slices() -> None:
    case("slice", [r(3, 4)], lambda x: x[1:, :-1], begin=(1, None), end=(None, -1))
    backwards = {"begin": (None, 0), "end": (None, 3), "step": (-1, 2)}
    case("slice", [r(3, 4)], lambda x: x.flip(0)[:, 0:3:2], **backwards)
    case("slice_axis", [r(2, 4)], lambda x: x[:, -3:], axis=1, begin=-3, end=None)
    model = torch.zeros(2, 2).double()
    case("slice_like", [r(3, 3), model], lambda x, _: x[:2, :2])
    case("slice_like", [r(3, 3), model], lambda x, _: x[:, :2], axes=(-1,))
    case("SliceChannel", [r(2, 4)], lambda x: x.chunk(2, 1), num_outputs=2)
    case("SliceChannel", [r(3, 2)], torch.unbind, num_outputs=3, axis=0, squeeze_axis=True)
    case("Concat", [r(2, 1), r(2, 2)], lambda *xs: torch.cat(xs, 1), num_args=2)
    case("_rnn_param_concat", [r(1), r(2)], lambda *xs: torch.cat(xs), num_args=2, dim=0)
    case("stack", [r(2), r(2)], lambda *xs: torch.stack(xs, 1), num_args=2, axis=1)
    case("reverse", [r(2, 3)], lambda x: x.flip(1), axis=1)
    widths = (0, 0, 0, 0, 1, 0, 2, 1)
    for mode, name, value in (
        ("constant",) * 2 + (3,),
        ("edge", "replicate", 0),
        ("reflect",) * 2 + (0,),
    ):
        case(
            "Pad",
            [r(1, 1, 2, 3)],
            lambda x, name=name, value=value: F.pad(x, (2, 1, 1, 0), name, value),
            **{"mode": mode, "pad_width": widths, "constant_value": value},
        )


def indexing() -> None:
    wild = c([1, 4, -1])
    case("take", [r(3, 2), wild], lambda x, _: x[[1, 2, 0]])
    case("take", [r(2, 3), wild], lambda x, _: x[:, [1, 1, 2]], axis=1, mode="wrap")
    case("pick", [r(3, 3), wild], lambda x, _: x[[0, 1, 2], [1, 2, 0]])
    wrapped = {"axis": 0, "mode": "wrap", "keepdims": True}
    case("pick", [r(3, 3), wild], lambda x, _: x[[1, 1, 2], [0, 1, 2]][None], **wrapped)
    case("batch_take", [r(2, 3), c([2, 0], torch.int32)], lambda x, i: x[[0, 1], i])
    case("gather_nd", [r(2, 3, 2), c([[1, 0, 1], [2, 0, 1]])], lambda x, i: x[tuple(i.long())])
    hot = c([[1, 8, 1], [1, 1, 1], [1, 1, 1]], torch.int32)
    case("one_hot", [wild], lambda _: hot, depth=3, on_value=8, off_value=1, dtype="int32")
    case("where", [c([[0, 2], [-1, 0]]), r(2, 2), r(2, 2)], lambda m, a, b: a.where(m != 0, b))
    case("where", [c([0, 1]), r(2, 2), r(2, 2)], lambda _, a, b: torch.stack([b[0], a[1]]))


def constants() -> None:
    case("_zeros", [], lambda: c([[0, 0]]), shape=(1, 2), ctx="")
    case("_ones", [], lambda: c([1, 1], torch.int32), shape=2, dtype="int32")
    case("_full", [], lambda: c([-1.5]), shape=(1,), value=-1.5)
    case("zeros_like", [r(2, 1)], torch.zeros_like)
    case("ones_like", [r(2, 1)], torch.ones_like)
    case("_arange", [], lambda: c([0, 1, 2]), start=3, stop=None)
    case("_arange", [], lambda: c([2, 2, 3.5, 3.5, 5, 5]), start=2, stop=6, step=1.5, repeat=2)
    case("_contrib_arange_like", [r(2, 2)], lambda _: c([[1, 3], [5, 7]]), start=1, step=2)
    case("_contrib_arange_like", [r(2, 3)], lambda _: c([0, 1, 2]), axis=-1)
    case("shape_array", [r(2, 3)], lambda x: torch.tensor(x.shape))
    case("size_array", [r(2, 3)], lambda _: torch.tensor([6]))


if __name__ == "__main__":
    for family in (
        *(layers, convolutions, pooling, norms, activations, sequences, outputs, products),
        *(functions, arithmetic, reductions, shapes, slices, indexing, constants),
    ):
        family()
    OUT.write_text("\n".join(LINES) + "\n")
