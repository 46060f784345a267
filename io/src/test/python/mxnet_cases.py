"""The calls that write_mxnet_results.py makes: each operator over its attributes, types and ranks.

Every array holds few digits, so that the files stay small and every type holds the same values.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

RANDOM = np.random.default_rng(14)
NAN, INF = math.nan, math.inf
FLOATS = ("float32", "float64", "float16")
INTEGERS = ("int32", "int64", "int8", "uint8")
BOTH = (False, True)
POINTS = ([1, -2, 2.5], [0, 1, -2], [INF, -INF, 2], [NAN, 2])
EDGES = [0, -0.0, 1, -1, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 2, -2, 30, -30, 100, -100]


@dataclass
class Case:
    """One node and its inputs."""

    op: str
    inputs: Sequence[np.ndarray]
    attrs: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.attrs = {key: value for key, value in self.attrs.items() if value is not ...}

    def __str__(self) -> str:
        return "; ".join([self.op, *(f"{key}={value}" for key, value in self.attrs.items())])


Cases = Iterator[Case]


def r(*shape: int, low: float = -2, high: float = 2, dtype: str = "float32") -> np.ndarray:
    """Values that are distinct, as far as there are enough multiples of 1/64."""
    count = math.prod(shape)
    steps = np.arange(int(low * 64) + 1, int(high * 64))
    return (
        (RANDOM.choice(steps, count, replace=count > len(steps)) / 64).reshape(shape).astype(dtype)
    )


def ties(*shape: int, dtype: str = "float32") -> np.ndarray:
    return RANDOM.integers(0 if dtype == "uint8" else -1, 3, shape).astype(dtype)


def c(values: object, dtype: str = "float32") -> np.ndarray:
    return np.array(values).astype(dtype)


def grid(**options: Sequence[Any]) -> list[dict[str, Any]]:
    """Every combination. An Ellipsis leaves the attribute out."""
    return [dict(zip(options, row, strict=True)) for row in itertools.product(*options.values())]


def some(count: int, **options: Sequence[Any]) -> list[dict[str, Any]]:
    rows = grid(**options)
    return [rows[i] for i in sorted(RANDOM.permutation(len(rows))[:count])]


def unary() -> Cases:
    names = """_copy negative abs sign reciprocal square sqrt rsqrt cbrt rcbrt exp expm1 log log2
        log10 log1p erf erfinv gammaln sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh
        arccosh arctanh degrees radians floor ceil trunc fix round rint logical_not relu sigmoid
        softsign hard_sigmoid BlockGrad make_loss zeros_like ones_like shape_array size_array
        _contrib_div_sqrt_dim Flatten"""
    calls = [(name, {}) for name in names.split()]
    bounds = ((-1, 1), (0, 0), (-0.5, 2.5), (0, INF), (-300, 300))
    calls += [("clip", {"a_min": low, "a_max": high}) for low, high in bounds]
    calls += [("smooth_l1", a) for a in grid(scalar=(1, 2, 0.5, -2))]
    calls += [("hard_sigmoid", {"alpha": 0.5, "beta": 0.25})]
    kinds = ("relu", "sigmoid", "tanh", "softrelu", "softsign")
    calls += [("Activation", a) for a in grid(act_type=kinds)]
    kinds = (..., "elu", "selu", "gelu")
    calls += [("LeakyReLU", a) for a in grid(act_type=kinds, slope=(..., 0, -2))]
    calls += [("LeakyReLU", {"act_type": "rrelu", "__predict__": 1})]
    calls += [("LeakyReLU", {"act_type": "rrelu", "lower_bound": 0.5, "upper_bound": 0.5})]
    calls += [("Dropout", a) for a in grid(p=(0,), mode=(..., "always"), axes=(..., (0,)))]
    calls += [("Dropout", {"p": 0.5, "__predict__": 1})]
    for name, attrs in calls:
        yield Case(name, [c(EDGES)], attrs)
        yield Case(name, [c([INF, -INF])], attrs)
        yield Case(name, [c([NAN])], attrs)
        for dtype in FLOATS[1:]:
            yield Case(name, [r(2, 3, dtype=dtype)], attrs)
        for dtype in ("int32", "int8"):
            yield Case(name, [c([0, -1, -2], dtype)], attrs)
        for dtype in INTEGERS:
            yield Case(name, [c([1, 2, 4], dtype)], attrs)
        yield Case(name, [c([1, 0], "bool")], attrs)
    for source, target in itertools.product((*FLOATS, *INTEGERS, "bool"), repeat=2):
        values = c(
            [0, 1, 2.75, 0.5, 100, *([] if "uint8" in (source, target) else [-2.75])], source
        )
        yield Case("Cast", [values], {"dtype": target})
        yield Case("amp_cast", [values], {"dtype": target})
    yield Case("Cast", [c([300, -1, 70000], "int32")], {"dtype": "uint8"})
    for types in itertools.product(("float32", "float16"), repeat=2):
        for attrs in grid(num_outputs=(2,), cast_narrow=BOTH):
            yield Case("amp_multicast", [r(2, dtype=dtype) for dtype in types], attrs)
    for shapes in (((2, 3, 2), (3,)), ((2, 3, 2), (1,)), ((3,), (3,)), ((2, 2), (2, 2))):
        yield Case("LeakyReLU", [ties(*shapes[0]), r(*shapes[1])], {"act_type": "prelu"})
    yield Case("LeakyReLU", [ties(2, 3, 2), r(1, 3, 1)], {"act_type": "prelu"})


def binary() -> Cases:
    stems = [
        "mod",
        "power",
        "maximum",
        "minimum",
        "hypot",
        "equal",
        "not_equal",
        "greater",
        "greater_equal",
        "lesser",
        "lesser_equal",
        "logical_and",
        "logical_or",
        "logical_xor",
    ]
    basic = ("add", "sub", "mul", "div")
    pairs = [c(list(itertools.product(values, repeat=2))).T for values in POINTS]
    for stem in (*basic, *stems):
        for name in (f"elemwise_{stem}" if stem in basic else f"_{stem}", f"broadcast_{stem}"):
            for left, right in pairs:
                yield Case(name, [left, right])
            for dtype in FLOATS:
                yield Case(name, [r(2, 3, dtype=dtype), r(2, 3, dtype=dtype)])
            for dtype in ("int32", "int64", "int8"):
                yield Case(name, [c([7, -7, 7, -7, 0, 2], dtype), c([2, 2, -2, -2, 3, 2], dtype)])
            yield Case(name, [c([7, 1], "int32"), c([0, -1], "int32")])
            yield Case(name, [c([7, 2, 9], "uint8"), c([2, 3, 2], "uint8")])
            yield Case(name, [c([1, 1, 0], "bool"), c([1, 0, 1], "bool")])
        yield Case(f"broadcast_{stem}", [r(2, 1, 3, low=0), r(2, 1)])
        yield Case(f"broadcast_{stem}", [ties(2, 3), ties(1, 3)])
    for stem in (*["plus", "minus", "rminus", "mul", "div", "rdiv", "rmod", "rpower"], *stems):
        name = f"_{stem}_scalar"
        for attrs in grid(scalar=(0, 1, 2, -2, 0.5, -1.5, INF, NAN)):
            for values in ([1, -1, 2, -2, 0.5, -1.5, 3.25], [0], [INF, -INF], [NAN]):
                yield Case(name, [c(values)], attrs)
        for dtype in FLOATS:
            yield Case(name, [c([0.1, 0.75, 1.5], dtype)], {"scalar": 0.1, "is_int": False})
        for attrs in grid(scalar=(2, 1.5, -2, 300), is_int=(..., False, True)):
            yield Case(name, [c([-7, 9, 1, 2], "int32")], attrs)
        for dtype, attrs in itertools.product(
            ("int64", "int8", "uint8", "bool"), grid(scalar=(2, 2.5), is_int=BOTH)
        ):
            yield Case(name, [c([7, 1, 2], dtype)], attrs)
    for count, dtype in itertools.product((1, 3), ("float32", "int8")):
        yield Case("add_n", [ties(2, 2, dtype=dtype) for _ in range(count)], {"num_args": count})


def reductions() -> Cases:
    axes = (..., (), 0, -1, (0, 2), (2, 0), (0, 1, 2))
    for name in ["sum", "mean", "prod", "max", "min", "nansum", "nanprod"]:
        for attrs in grid(axis=axes, keepdims=BOTH, exclude=BOTH):
            yield Case(name, [r(2, 3, 2)], attrs)
        for attrs in grid(axis=(..., 1)):
            yield Case(name, [ties(3, 4)], attrs)
            yield Case(name, [c([[1, NAN, 2], [1, 2, INF], [NAN] * 3, [0, 2, 3]])], attrs)
            for dtype in (*FLOATS[1:], *INTEGERS, "bool"):
                yield Case(name, [c([[1, 2, 4], [3, 3, 1]], dtype)], attrs)
            yield Case(name, [c([[-1, -2, -4], [100, 100, 1]], "int8")], attrs)
    for attrs in grid(ord=(..., 1), axis=(..., 0, -1, (0, 2)), keepdims=BOTH):
        yield Case("norm", [ties(2, 3, 2)], attrs)
    for dtype, attrs in itertools.product(
        (*FLOATS, "int32"), grid(ord=(1, 2), out_dtype=(..., "float64", "float16", "int32"))
    ):
        yield Case("norm", [c([[1.5, -2.5], [4, 0]], dtype)], attrs | {"axis": 1})
    for attrs in grid(ord=(1, 2), axis=(1,)):
        yield Case("norm", [c([[0, 0], [1e30, 1e30], [1e-30, 1e-30]])], attrs)
    odd = c([[1, NAN, 2], [NAN, 1, 2], [INF, 1, INF], [NAN] * 3, [-INF] * 3])
    for name in ("argmax", "argmin"):
        for attrs in grid(axis=(..., 0, -1), keepdims=BOTH):
            yield Case(name, [ties(2, 3, 4)], attrs)
        yield Case(name, [odd], {"axis": 1})
        yield Case(name, [r(3)], {"axis": 0})
        for dtype in (*FLOATS[1:], *INTEGERS):
            yield Case(name, [ties(2, 4, dtype=dtype)], {"axis": 1})
    for name in ("sort", "argsort"):
        for attrs in grid(axis=(..., None, 0, -2), is_ascend=(..., False)):
            yield Case(name, [r(2, 3, 2)], attrs)
            yield Case(name, [ties(3, 4)], attrs)
        for dtype in (*FLOATS[1:], *INTEGERS):
            yield Case(name, [c([3, 1, 2], dtype)])
    for attrs in grid(dtype=(*FLOATS, *INTEGERS)):
        yield Case("argsort", [r(4)], attrs)
        yield Case("topk", [r(4)], attrs)
    kinds = (..., "value", "both", "mask")
    for attrs in grid(axis=(..., None, 0), k=(..., 0, 2), ret_typ=kinds, is_ascend=BOTH):
        yield Case("topk", [r(3, 4)], attrs)
    for attrs in grid(k=(1, 3), ret_typ=kinds, is_ascend=BOTH):
        yield Case("topk", [ties(2, 6)], attrs)
        yield Case("topk", [c([3, 1, 2, 7], "int32")], attrs)


def softmaxes() -> Cases:
    odd = c([[1, -1e30, 2], [-1e30] * 3, [1000, 0, -1000]])
    for name in ("softmax", "log_softmax", "softmin"):
        for attrs in grid(axis=(..., 0, 1), temperature=(..., None, 0.5, -2)):
            yield Case(name, [r(2, 3, 2)], attrs)
        for dtype, attrs in itertools.product(FLOATS, grid(dtype=(..., *FLOATS))):
            yield Case(name, [r(2, 3, dtype=dtype)], attrs)
        yield Case(name, [odd])
        yield Case(name, [r(3)])
    for dtype, attrs in itertools.product(
        ("int32", "float32"), grid(axis=(-1, 0), temperature=(..., 2))
    ):
        yield Case("softmax", [r(3, 3), c([0, 2, 3], dtype)], attrs | {"use_length": True})
    yield Case(
        "softmax", [r(2, 3, 2), c([[1, 2], [3, 1]], "int32")], {"use_length": True, "axis": 1}
    )
    yield Case("softmax", [c([[1, 2, NAN], [1, INF, 3]]), c([2, 1], "int32")], {"use_length": True})
    for shape in ((3,), (2, 3), (2, 3, 2), (1, 2, 3, 2)):
        for attrs in grid(mode=(..., "channel")):
            yield Case("SoftmaxActivation", [r(*shape)], attrs)


def outputs() -> Cases:
    norms = (..., "batch", "valid")
    for attrs in grid(normalization=norms, use_ignore=BOTH, smooth_alpha=(..., 0.25)):
        attrs |= {"ignore_label": 1, "grad_scale": 2}
        yield Case("SoftmaxOutput", [r(3, 4), c([1, 3, 0])], attrs)
        yield Case("SoftmaxOutput", [r(2, 3, 2), c([1, 5])], attrs)
        yield Case("SoftmaxOutput", [r(2, 3), r(2, 3, low=0, high=1)], attrs)
        labels = c([[1, 2], [0, 2]])
        yield Case("SoftmaxOutput", [r(2, 3, 2), labels], attrs | {"multi_output": True})
        yield Case("SoftmaxOutput", [r(2, 2, 3), labels], attrs | {"preserve_shape": True})
    for attrs in grid(multi_output=BOTH, preserve_shape=BOTH)[1:]:
        yield Case("SoftmaxOutput", [r(2, 3), c([2, 0])], attrs)
        yield Case("SoftmaxOutput", [r(2, 2, 2), c([[1, 0], [0, 1]])], attrs)
        yield Case("SoftmaxOutput", [r(2, 2, 2), r(2, 2, 2, low=0, high=1)], attrs)
        yield Case("SoftmaxOutput", [r(1, 2, 2, 2), c([[[1, 0], [0, 1]]])], attrs)
    for attrs in grid(use_ignore=(True,), normalization=(..., "valid")):
        yield Case("SoftmaxOutput", [r(2, 3), c([-1, -1])], attrs)
        yield Case("SoftmaxOutput", [r(2, 3), c([1.75, 2])], attrs)
        yield Case("SoftmaxOutput", [c([[1, 2], [NAN, INF]]), c([1, -1])], attrs)
    for name in ("LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput"):
        for shape, labels in (
            ((3,), (3,)),
            ((3, 1), (3,)),
            ((2, 3), (2, 3)),
            ((2, 2, 2), (2, 2, 2)),
        ):
            for attrs in grid(grad_scale=(..., 3)):
                yield Case(name, [ties(*shape), ties(*labels)], attrs)
    for attrs in grid(use_linear=BOTH, margin=(..., 0.5), regularization_coefficient=(..., 2)):
        yield Case("SVMOutput", [r(3, 3), c([0, 2, 1])], attrs)
        yield Case("SVMOutput", [ties(3, 3), c([0, 2, 1])], attrs)
    for attrs in grid(normalization=norms, grad_scale=(..., 2), valid_thresh=(..., 1, 9)):
        yield Case("MakeLoss", [ties(3, 2)], attrs)
    for blank, steps, counts in itertools.product(("first", "last"), BOTH, BOTH):
        pad = 0 if blank == "first" else -1
        attrs = {"blank_label": blank, "use_data_lengths": steps, "use_label_lengths": counts}
        for labels, sizes in (
            ([[1, 2, pad], [2, 2, pad]], [2, 2]),
            ([[pad] * 3, [1, 1, 1]], [0, 3]),
        ):
            extra = [c([4, 3])] * steps + [c(sizes)] * counts
            yield Case("CTCLoss", [r(4, 2, 4), c(labels), *extra], attrs)
    yield Case("CTCLoss", [r(3, 1, 3), c([[1, 2]], "int32")])


def layers() -> Cases:
    for shape, attrs in itertools.product(
        ((3,), (2, 3), (2, 2, 3)), grid(flatten=BOTH, no_bias=BOTH)
    ):
        width = math.prod(shape[1:]) if attrs["flatten"] else 3
        inputs = [r(*shape), r(2, width), r(2)][: 3 - attrs["no_bias"]]
        yield Case("FullyConnected", inputs, attrs | {"num_hidden": 2})
    for dtype, weights in itertools.product(("float32", "int32", "uint8"), (*FLOATS, "int32")):
        attrs = {"input_dim": 4, "output_dim": 2, "dtype": weights}
        yield Case("Embedding", [c([[1, 3.75], [1, 0]], dtype), r(4, 2, dtype=weights)], attrs)
    for attrs in grid(input_dim=(4,), output_dim=(2,), sparse_grad=BOTH):
        yield Case("Embedding", [c([-1, 9, 2, -0.5]), r(4, 2)], attrs)


def convolutions() -> Cases:
    for rank, count in ((1, 24), (2, 24), (3, 8)):
        options = {"kernel": (1, 2, 3), "stride": (1, 2), "dilate": (1, 2), "pad": (0, 1, 3)}
        for name in ("Convolution", "Deconvolution"):
            for attrs in some(count, **options, num_group=(1, 2), no_bias=BOTH, adj=(0, 1)):
                for key in (*options, "adj"):
                    attrs[key] = (attrs[key], *[int(key not in ("pad", "adj"))] * 2)[:rank]
                if name == "Convolution":
                    del attrs["adj"]
                weight = r(2, 2 // attrs["num_group"], *attrs["kernel"])
                inputs = [r(1, 2, *(5, 2, 1)[:rank]), weight, r(2)][: 3 - attrs["no_bias"]]
                yield Case(name, inputs, attrs | {"num_filter": 2})
    targets = ((6, 5), (7, 7), (4, 3), (0, 0), (5, 0))
    for attrs in grid(
        target_shape=targets, pad=(..., (1, 1)), adj=(..., (1, 0)), dilate=(..., (2, 1))
    ):
        attrs |= {"kernel": (3, 3), "stride": (2, 2), "num_filter": 1}
        yield Case("Deconvolution", [r(1, 1, 3, 3), r(1, 1, 3, 3)], attrs)
    for name, layout in itertools.product(("Convolution", "Deconvolution"), ("NCHW", "NHWC")):
        attrs = {"kernel": (2, 2), "num_filter": 2, "no_bias": True, "layout": layout}
        yield Case(name, [r(1, 2, 2, 2), r(2, 2, 2, 2)], attrs)
    attrs = {"kernel": (2, 2), "num_filter": 1, "pad": (1, 0), "dilate": (1, 2)}
    yield Case("Convolution_v1", [r(1, 1, 3, 3), r(1, 1, 2, 2), r(1)], attrs)
    for attrs in grid(scale=(1, 2, 3), multi_input_mode=(..., "sum"), num_filter=(..., 2)):
        attrs["sample_type"] = "nearest"
        yield Case("UpSampling", [r(1, 2, 2, 1)], attrs | {"num_args": 1})
        yield Case("UpSampling", [r(1, 1, 2, 2), r(1, 1, 1, 1)], attrs | {"num_args": 2})
    for scale in (1, 2, 3, 4):
        size = 2 * scale - scale % 2
        attrs = {"scale": scale, "sample_type": "bilinear", "num_filter": 2, "num_args": 2}
        yield Case("UpSampling", [r(1, 2, 2, 1), r(2, 1, size, size)], attrs)
    resize = "_contrib_BilinearResize2D"
    for corners in (..., False):
        for attrs in grid(height=(..., 2, 3, 5), width=(1, 4, 6), align_corners=(corners,)):
            yield Case(resize, [r(1, 1, 3, 4)], attrs)
        for attrs in grid(scale_height=(0.7, 1.5), scale_width=(0.5, 1.3), width=(..., 3)):
            yield Case(resize, [r(1, 1, 3, 4)], attrs | {"align_corners": corners})
        yield Case(
            resize, [r(1, 1, 2, 3), r(1, 1, 3, 2)], {"mode": "like", "align_corners": corners}
        )
        yield Case(resize, [r(1, 1, 1, 1)], {"height": 2, "width": 2, "align_corners": corners})


def pools() -> Cases:
    kinds = [{"pool_type": kind} for kind in ("max", "avg", "sum")]
    kinds += [{"pool_type": "avg", "count_include_pad": False}]
    kinds += grid(pool_type=("lp",), p_value=(1, 2, 3))
    windows = {"kernel": (1, 2, 3), "stride": (1, 2, 3), "pad": (0, 1, 2)}
    for kind in kinds:
        for rank, count in ((1, 30), (2, 16), (3, 8)):
            for attrs in some(count, **windows, pooling_convention=("valid", "full", "same")):
                for key in windows:
                    attrs[key] = (attrs[key], *[{"kernel": 2, "stride": 1, "pad": 0}[key]] * 2)[
                        :rank
                    ]
                yield Case("Pooling", [r(1, 1, *(4, 3, 2)[:rank])], kind | attrs)
        for shape in ((1, 2, 3), (1, 2, 2, 3), (1, 2, 2, 1, 2)):
            rank = len(shape) - 2
            last = "N" + "DHW"[3 - rank :] + "C"
            for attrs in grid(global_pool=BOTH, layout=(..., last), pad=(..., (1,) * rank)):
                yield Case("Pooling", [r(*shape)], kind | attrs | {"kernel": (2,) * rank})
            yield Case("Pooling", [ties(*shape)], kind | {"global_pool": True})
        yield Case("Pooling", [ties(1, 1, 4, 4)], kind | {"kernel": (2, 2)})
        values = c([[[1, 2, 0, 0, -INF, 3, INF, 1]]])
        yield Case("Pooling", [values], kind | {"kernel": (2,)})
        for dtype in (*FLOATS[1:], "int32"):
            yield Case("Pooling", [r(1, 1, 2, 3, dtype=dtype)], kind | {"kernel": (2, 2)})
    for attrs in grid(**{key: [(n,) for n in windows[key]] for key in ("kernel", "stride")}):
        yield Case("Pooling", [r(1, 1, 5)], attrs | {"pooling_convention": "same"})
    for attrs in grid(
        pool_type=("max", "avg", "sum"),
        pad=(..., (1, 1)),
        global_pool=BOTH,
    ):
        yield Case("Pooling_v1", [ties(1, 1, 4, 3)], attrs | {"kernel": (3, 2), "stride": (2, 2)})
    for attrs in grid(output_size=(..., 2, (3,), (2, 3), (5, 7))):
        yield Case("_contrib_AdaptiveAvgPooling2D", [r(1, 1, 3, 5)], attrs)


def norms() -> Cases:
    def statistics(size: int, dtype: str = "float32") -> list[np.ndarray]:
        return [r(size, dtype=dtype) for _ in range(3)] + [r(size, low=0, dtype=dtype)]

    modes = grid(fix_gamma=(..., False), use_global_stats=BOTH, __predict__=(..., 1))
    for attrs in modes:
        for shape, axis in (((3, 2), ...), ((2, 2, 2, 2), ...), ((2, 3, 2), -1), ((2, 3), 0)):
            yield Case("BatchNorm", [r(*shape), *statistics(2)], attrs | {"axis": axis})
        yield Case("BatchNorm", [r(3, 2, dtype="float16"), *statistics(2)], attrs)
        yield Case("BatchNorm", [r(3, 2, dtype="float64"), *statistics(2, "float64")], attrs)
        for name in ("BatchNorm", "BatchNorm_v1", "_contrib_SyncBatchNorm"):
            more = {"eps": 0.25, "momentum": 0.5, "key": "k" if "Sync" in name else ...}
            yield Case(name, [r(2, 2, 1, 2), *statistics(2)], attrs | more)
    for attrs in grid(eps=(..., 0.25, 0)):
        for shape in ((2, 2, 3), (1, 2, 2, 2)):
            yield Case("InstanceNorm", [r(*shape), r(2), r(2)], attrs)
            yield Case("LRN", [r(*shape)], {"nsize": 3})
        for axis in (..., 0, 1):
            yield Case("LayerNorm", [r(3, 3, 3), r(3), r(3)], attrs | {"axis": axis})
        yield Case("LayerNorm", [r(3), r(3), r(3)], attrs)
        for groups, shape in itertools.product((1, 2, 4), ((2, 4, 2), (1, 4, 2, 2))):
            yield Case(
                "GroupNorm", [r(*shape), r(groups), r(groups)], attrs | {"num_groups": groups}
            )
        for mode, shape in itertools.product(
            (..., "channel", "spatial"), ((2, 3), (2, 2, 3), (1, 2, 2, 2))
        ):
            yield Case("L2Normalization", [r(*shape)], attrs | {"mode": mode})
    yield Case("L2Normalization", [c([[0, 0], [1, 0]])])
    for attrs in grid(nsize=(1, 3, 5), alpha=(..., 2), beta=(..., 0.5), knorm=(..., 1)):
        yield Case("LRN", [r(1, 4, 1, 2)], attrs)


def sequences() -> Cases:
    for mode, gates in (("lstm", 4), ("gru", 3), ("rnn_tanh", 1), ("rnn_relu", 1)):
        options = grid(num_layers=(1, 2), bidirectional=BOTH, state_outputs=BOTH)
        options += grid(num_layers=(2,), bidirectional=(False,), p=(0.5,), __predict__=(1,))
        options += grid(num_layers=(1,), bidirectional=(False,), p=(0.5,))
        if mode == "lstm":
            options += grid(
                num_layers=(1, 2),
                bidirectional=BOTH,
                projection_size=(1,),
                state_outputs=(True,),
                __predict__=(..., 1),
            )
        for attrs in options:
            ways, width = 1 + attrs["bidirectional"], attrs.get("projection_size", 2)
            cells = attrs["num_layers"] * ways
            size = gates * 2 * (ways * 3 + (cells - ways) * ways * width + cells * (width + 2))
            size += 2 * cells * attrs.get("projection_size", 0)
            inputs = [r(3, 2, 3), r(size, low=-1, high=1), r(cells, 2, width), r(cells, 2, 2)]
            yield Case(
                "RNN", inputs[: 3 + (mode == "lstm")], attrs | {"mode": mode, "state_size": 2}
            )
    for name in ("SequenceMask", "SequenceLast", "SequenceReverse"):
        for attrs in grid(axis=(..., 1), value=(..., -2.5) if name == "SequenceMask" else (...,)):
            for shape, dtype in (((3, 3), "float32"), ((3, 3, 2), "float32"), ((3, 3, 1), "int32")):
                yield Case(name, [r(*shape, dtype=dtype)], attrs)
                for lengths in (c([1, 3, 2]), c([2, 1, 3], "int32"), c([1.75, 3, 2.5])):
                    inputs = [r(*shape, dtype=dtype), lengths]
                    yield Case(name, inputs, attrs | {"use_sequence_length": True})
    yield Case("SequenceMask", [c([[NAN, 1], [2, INF]]), c([0, 1])], {"use_sequence_length": True})


def products() -> Cases:
    flips = grid(transpose_a=BOTH, transpose_b=BOTH)
    for attrs in flips:
        for left, right in itertools.product((1, 2, 3), repeat=2):
            yield Case("dot", [r(*[2] * left), r(*[2] * right)], attrs)
        for rank in (2, 3, 4):
            yield Case("batch_dot", [r(*[2] * rank), r(*[2] * rank)], attrs)
            for more in grid(alpha=(..., -0.5), axis=(..., -2)):
                yield Case("_linalg_gemm2", [r(*[2] * rank), r(*[2] * rank)], attrs | more)
    yield Case("dot", [r(2, 3, dtype="float64"), r(3, 1, dtype="float64")])
    prefix = "_contrib_interleaved_matmul_"
    for heads in (1, 2):
        attrs = {"heads": heads}
        yield Case(prefix + "selfatt_qk", [r(3, 2, 12)], attrs)
        yield Case(prefix + "selfatt_valatt", [r(3, 2, 12), r(2 * heads, 3, 3)], attrs)
        yield Case(prefix + "encdec_qk", [r(2, 2, 4), r(3, 2, 8)], attrs)
        yield Case(prefix + "encdec_valatt", [r(3, 2, 8), r(2 * heads, 2, 3)], attrs)


def shapes() -> Cases:
    codes = (0, -1, -2, -3, 2, 6)
    lists = [*itertools.product(codes, repeat=2), *itertools.product(codes, repeat=3), (-1,), (-2,)]
    lists += [(-4, 1, 2, -2), (-4, -1, 1, 0, 0), (0, 0, -4, 2, -1), (-3, -4, 1, -1), (-2, 1, 1)]
    lists += [(0, -1, 1, -4), (-1, -4, 3, 1, 0), (1, 2, -4, 0, 0), (0, 0, 0, 1), (-1, 1, -3)]
    for attrs in grid(shape=lists, reverse=BOTH):
        yield Case("Reshape", [r(2, 3, 2)], attrs)
    for attrs in grid(
        target_shape=((0, 2), (2, 6), (7, 0)), keep_highest=BOTH, shape=(..., (), (3, 4))
    ):
        yield Case("Reshape", [r(2, 3, 2)], attrs)
    for attrs in grid(
        lhs_begin=(..., 1, -2), lhs_end=(..., 3, -1), rhs_begin=(..., 1), rhs_end=(..., 1, -1)
    ):
        yield Case("reshape_like", [r(2, 3, 2), r(2, 6)], attrs)
    calls = {
        "Flatten": [{}],
        "transpose": grid(axes=(..., (), (1, 0, 2), (-1, 0, 1), (0,))),
        "SwapAxis": grid(dim1=(..., 1, -1), dim2=(..., 2, -2)),
        "expand_dims": grid(axis=(0, 1, -1, -2, 3)),
        "squeeze": grid(axis=(..., (), 1, -2, (0, 1))),
        "broadcast_to": grid(shape=((2, 2, 3), (0, 2, 0), (2,), (2, 2, 2, 3), (-1, 2, 3))),
        "broadcast_axis": grid(axis=(..., 1, -2, (0, 1)), size=(..., 2, (2, 3))),
        "tile": grid(reps=((), 2, (2, 1), (2, 1, 1, 2))),
        "repeat": grid(repeats=(1, 2), axis=(..., 0, -1)),
        "reverse": grid(axis=(0, -1, (0, 2))),
        "SliceChannel": grid(num_outputs=(1, 3), axis=(..., -1), squeeze_axis=BOTH),
        "slice_axis": grid(axis=(0, -1), begin=(0, 1, -2), end=(None, 2, -1, 0, 9)),
    }
    for name, options in calls.items():
        for attrs, shape in itertools.product(options, ((2, 1, 3), (3,), (1, 1))):
            yield Case(name, [r(*shape)], attrs)
    ends = [(n,) for n in (None, 0, 1, 3, 9, -1, -4, -5, -9)]
    for attrs in grid(begin=ends, end=ends, step=(..., (2,), (-1,), (0,))):
        yield Case("slice", [r(4)], attrs)
    for attrs in grid(begin=((None, 1), (1,)), end=((2, None), (2,)), step=(..., (None, -1), (1,))):
        yield Case("slice", [r(3, 3)], attrs)
    for attrs, shape in itertools.product(grid(axes=(..., 0, -1, (0, 1), -2)), ((2, 1, 2), (2, 1))):
        yield Case("slice_like", [r(3, 2, 3), r(*shape)], attrs)
    yield Case("broadcast_like", [r(1, 3), r(2, 3)])
    for attrs in grid(lhs_axes=((0,), (-2,), ()), rhs_axes=((1,), (-1,), ())):
        yield Case("broadcast_like", [r(1, 3), r(2, 3)], attrs)
    for attrs in grid(block_size=(1, 2)):
        yield Case("depth_to_space", [r(1, 8, 1, 2)], attrs)
        yield Case("space_to_depth", [r(1, 2, 2, 4)], attrs)
    for axis, count in itertools.product((..., 0, -1, 2), (1, 3)):
        for name, key in (("Concat", "dim"), ("_rnn_param_concat", "dim"), ("stack", "axis")):
            yield Case(name, [r(2, 2) for _ in range(count)], {key: axis, "num_args": count})
    modes = ("constant", "edge", "reflect")
    for attrs in grid(mode=modes, constant_value=(..., 1.5)):
        for widths in ((1, 0, 2, 1), (0, 0, 0, 0), (3, 3, 0, 0), (1, 0, 0, 1, 1, 1)):
            x = r(1, 1, *(2, 3, 2)[: len(widths) // 2])
            yield Case("Pad", [x], attrs | {"pad_width": (0, 0, 0, 0, *widths)})


def indexing() -> Cases:
    for dtype in ("float32", "int32"):
        for values in ([[0, 2], [1.75, 1]], [[-1, 3], [-4.5, 7]], [[-0.5, 2.5], [-3, -2]]):
            for attrs in grid(axis=(..., 1, -1), mode=(..., "wrap", "raise")):
                yield Case("take", [r(3, 3), c(values, dtype)], attrs)
            for attrs in grid(axis=(..., 2), mode=(..., "wrap"), keepdims=BOTH):
                yield Case("pick", [r(2, 2, 3), c(values, dtype)], attrs)
            yield Case("pick", [r(3, 2, 2), c(values, dtype)], {"axis": 0})
            yield Case("batch_take", [r(4, 3), c(values, dtype).ravel()])
            for attrs in grid(
                depth=(3,), on_value=(..., 2.5), off_value=(..., -1), dtype=(..., "int32")
            ):
                yield Case("one_hot", [c(values, dtype)], attrs)
        for values in ([[0, 2], [1.75, 1]], [[-1, 1], [-3, -2]], [[1, 1, 0]], [1, 2], [[[0], [1]]]):
            yield Case("gather_nd", [r(3, 3), c(values, dtype)])
    yield Case("pick", [r(3), c([1])], {"axis": 0})
    yield Case("pick", [r(2, 3), c([[1], [2]])], {"keepdims": True})
    for condition in (c([[0, 0.5], [NAN, -1]]), c([0, 2], "int32"), c([1, 0], "bool")):
        yield Case("where", [condition, c([[NAN, 1], [2, 3]]), c([[4, INF], [5, 6]])])


def constants() -> Cases:
    for attrs in grid(shape=((2,), (1, 2), 3), dtype=(..., "float16", "int32", "uint8")):
        yield Case("_zeros", [], attrs)
        yield Case("_ones", [], attrs)
        yield Case("_full", [], attrs | {"value": 2.75})
    spans = {"start": (0, 3, -1.5), "stop": (..., None, 2), "step": (..., 0.7, -1)}
    for attrs in grid(**spans, repeat=(..., 2), dtype=(..., "int32")):
        yield Case("_arange", [], attrs)
    for attrs in grid(start=(..., 1.5), step=(..., -0.75), repeat=(..., 2), axis=(..., 0, -1)):
        for dtype in ("float32", "int32", "float16"):
            yield Case("_contrib_arange_like", [r(2, 3, dtype=dtype)], attrs)


def numpy_mode() -> Cases:
    """The operators whose results may have no axes."""
    mode = {"__numpy__": 1}
    for name in ("sum", "mean", "max", "norm", "argmax"):
        for attrs in grid(axis=(..., 0), keepdims=BOTH):
            yield Case(name, [r(3)], attrs | mode)
    yield Case("dot", [r(3), r(3)], mode)
    yield Case("pick", [r(3), c(1)], mode | {"axis": 0})
    yield Case("take", [r(3), c(1)], mode)
    yield Case("gather_nd", [r(2, 2), c([1, 0])], mode)
    yield Case("squeeze", [r(1, 1)], mode)
    yield Case("SliceChannel", [r(2)], mode | {"num_outputs": 2, "axis": 0, "squeeze_axis": True})
    yield Case("Flatten", [r(3)], mode)
    yield Case("size_array", [r(3)], mode)
    for shape in ((), (0, 2), (2,)):
        yield Case("_ones", [], mode | {"shape": shape})


def detection() -> Cases:
    for attrs in grid(offset=(..., (1, 2)), center_crop=BOTH):
        yield Case("Crop", [r(1, 2, 4, 5)], attrs | {"num_args": 1, "h_w": (3, 2)})
        yield Case("Crop", [r(2, 1, 4, 5), r(1, 2, 1, 3)], attrs | {"num_args": 2})
    shapes = {"sizes": (..., (0.5, 0.2)), "ratios": (..., (4, 0.25, 1)), "clip": BOTH}
    for attrs in some(8, **shapes, steps=(..., (0.3, 0.1)), offsets=(..., (0.5, 0.25))):
        yield Case("_contrib_MultiBoxPrior", [r(2, 1, 2, 3)], attrs)
    limits = {"threshold": (..., 0.7), "nms_threshold": (..., 0.2, 0), "nms_topk": (..., 4)}
    for attrs in some(
        12, **limits, clip=BOTH, force_suppress=BOTH, variances=(..., (0.2, 0.1, 0.4, 0.3))
    ):
        near = r(1, 7, 2, low=0, high=0.3)
        anchors = np.concatenate([near, near + r(1, 7, 2, low=0.4, high=1)], 2)
        yield Case(
            "_contrib_MultiBoxDetection", [r(2, 3, 7, low=0, high=1), r(2, 28), anchors], attrs
        )
    # A score and an overlap right at their thresholds, and a tie.
    exact = [
        c([[[0, 0, 0], [0.5, 0.5, 0.25]]]),
        c([[0] * 12]),
        c([[[0, 0, 1, 1], [0, 0, 1, 0.5], [0, 0, 0.5, 0.5]]]),
    ]
    yield Case("_contrib_MultiBoxDetection", exact, {"threshold": 0.25})


def every_case() -> list[Case]:
    families = (unary, binary, reductions, softmaxes, outputs, layers, convolutions, pools, norms)
    families += (sequences, products, shapes, indexing, constants, numpy_mode, detection)
    return [case for family in families for case in family()]
