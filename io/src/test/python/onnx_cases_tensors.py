"""Cases for the operators on plain arrays, each at a random one of its opsets."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx_cases import Case, Const, ints, node

T = TypeVar("T")
NEWEST = 25
NUMBERS = ("float32", "float32", "float64", "int32", "int64")
STORED = (*NUMBERS, "float16", "uint8", "int8", "bool")
FUNCTIONS = {
    7: "Abs Neg Ceil Floor Reciprocal Sqrt Exp Log Sin Cos Tan Asin Acos Atan Tanh Relu Sigmoid"
    " Softplus Softsign LeakyRelu Elu Selu HardSigmoid",
    9: "Sign Erf Sinh Cosh Asinh Acosh Atanh Shrink",
    11: "Round ThresholdedRelu",
    20: "Celu HardSwish Mish Gelu",
}
REDUCTIONS = "Sum Prod Mean Max Min L1 L2 SumSquare LogSum LogSumExp"


class Draws:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def pick(self, options: Sequence[T]) -> T:
        return options[self.rng.integers(len(options))]

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def opset(self, since: int, until: int = NEWEST) -> int:
        return self.between(since, until)

    def flag(self) -> int | None:
        return self.pick([None, 0, 1, 1])

    def number(self) -> float | None:
        return self.pick([None, 0.25, 1.0, 1.5])

    def shape(self, least_rank: int = 1, empty: bool = False) -> list[int]:
        sizes = [1, 2, 2, 3, 3, 4] + [0] * empty
        return [self.pick(sizes) for _ in range(self.between(least_rank, max(3, least_rank)))]

    def axis(self, rank: int) -> int:
        return self.between(-rank, rank - 1)

    def axes(self, rank: int, least: int = 1) -> list[int]:
        chosen = self.rng.permutation(rank)[: self.between(least, rank)]
        return [int(axis) - rank * self.between(0, 1) for axis in chosen]

    def array(self, shape: Sequence[int], dtype: str = "float32") -> np.ndarray:
        if "float" in dtype:
            return np.asarray(self.rng.normal(0, 2, shape), dtype)
        return np.asarray(
            self.rng.integers(0, 2, shape) if dtype == "bool" else self.rng.integers(-9, 10, shape)
        ).astype(dtype)

    def data(self, least_rank: int = 1, empty: bool = False) -> np.ndarray:
        return self.array(self.shape(least_rank, empty), self.pick(STORED))

    def beside(self, x: np.ndarray) -> np.ndarray:
        """Returns an array of the same type that broadcasts to this one."""
        shape = [self.pick([1, size, size]) for size in x.shape[self.between(0, x.ndim) :]]
        return self.array(shape, x.dtype.name)

    def either(self, value: object, dtype: object = np.int64) -> np.ndarray | Const:
        """Returns an input that is fed or, as often, known at loading."""
        array = np.array(value, dtype)
        return self.pick([array, Const(array)])


def elementwise(d: Draws) -> Iterator[Case]:
    for since, names in FUNCTIONS.items():
        for name in names.split():
            yield node(name, d.opset(since, 21), d.array(d.shape(0, True)))
    x = d.array([2, 3, 4])
    for name in ("LeakyRelu", "Elu", "Celu", "ThresholdedRelu"):
        yield node(name, d.opset(12), x, alpha=d.number())
    yield node("Selu", d.opset(7), x, alpha=d.number(), gamma=d.number())
    yield node("HardSigmoid", d.opset(7), x, alpha=d.pick([1 / 6, 0.3]), beta=d.number())
    yield node("Gelu", 20, x, approximate="tanh")
    yield node("Swish", 24, x, alpha=d.number())
    yield node("Shrink", 9, x.astype(d.pick(NUMBERS)), lambd=d.number(), bias=d.number())
    yield node("PRelu", d.opset(7), x, d.beside(x))
    yield node("PRelu", d.opset(7), x, d.array([3, 1]))
    yield node("Clip", d.opset(7, 10), x, min=d.pick([None, -1.0]), max=d.number())
    special = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1.5, -2.5], np.float32)
    yield node("IsNaN", d.opset(9), special)
    yield node("IsInf", d.opset(10), special, detect_negative=d.flag(), detect_positive=d.flag())
    yield node("Clip", d.opset(11), special, Const(np.float32(-1)))
    yield node(d.pick(["Max", "Min"]), 13, special, special[::-1])
    for name in ("Add", "Sub", "Mul", "Div", "Equal", "Greater", "Less", "Max", "Min", "Mod"):
        x = d.array(d.shape(0, True), d.pick(NUMBERS))
        y = d.beside(x)
        fmod = (1 if x.dtype.kind == "f" else d.flag()) if name == "Mod" else None
        yield node(name, d.opset(13), x, np.where(y == 0, 3, y).astype(x.dtype), fmod=fmod)
    yield node(d.pick(["GreaterOrEqual", "LessOrEqual"]), d.opset(16), x, d.beside(x))
    yield node("Where", d.opset(9), d.beside(x > 0), d.beside(x), x)
    bounds = [d.pick([None, d.either(d.between(-4, 4), x.dtype)]) for _ in range(2)]
    yield node("Clip", d.opset(12), x, *bounds)
    x = d.array(d.shape(0))
    for name in ("Sum", "Mean"):
        yield node(name, d.opset(8), *[d.beside(x) for _ in range(d.between(1, 3))])
    exponent = d.either(np.full([1] * d.between(0, 4), d.pick([2, 3, 0.5, -1])), np.float32)
    yield node("Pow", d.opset(7), x, exponent)
    base = abs(d.array([2, 3], d.pick(NUMBERS)))
    yield node("Pow", d.opset(12), base, d.either([0, 2, 3], d.pick(NUMBERS)))
    for name in ("And", "Or", "Xor"):
        yield node(name, d.opset(7), x > 0, d.beside(x > 0))
        bits = d.array([2, 3], d.pick(["int8", "uint8", "int32", "int64"]))
        yield node("Bitwise" + name, d.opset(18), bits, d.beside(bits))
    yield node("Not", d.opset(7), x > 0)
    yield node("BitwiseNot", d.opset(18), bits)
    for direction in ("LEFT", "RIGHT"):
        counts = np.arange(10, dtype=np.uint8)
        yield node("BitShift", d.opset(11), d.array([2, 1], "uint8"), counts, direction=direction)


def fills(d: Draws) -> Iterator[Case]:
    for _ in range(3):
        x, like = d.data(0, True), d.data()
        x = abs(x) if like.dtype == np.uint8 and x.dtype.kind == "f" else x
        yield node("Cast", d.opset(9), x, to=helper.np_dtype_to_tensor_dtype(like.dtype))
    yield node("CastLike", d.opset(15), x, like)
    for source, to in ("float32", "INT32"), ("int64", "DOUBLE"), ("int8", "UINT8"):
        yield node("BitCast", 26, d.array([5], source), to=getattr(TensorProto, to), reference=True)
    value = d.pick([None, numpy_helper.from_array(d.array([1], d.pick(STORED)))])
    yield node("ConstantOfShape", d.opset(9), d.either(d.shape(0, True)), value=value)
    to = d.pick([None, TensorProto.INT64])
    yield node("EyeLike", d.opset(9), d.array(d.shape(3)[:2]), k=d.between(-4, 4), dtype=to)
    for dtype, steps in ("int32", [2, -3]), ("int64", [1, -1]), ("float32", [0.1, -0.7]):
        numbers = [d.between(-5, 5), d.between(-5, 5), d.pick(steps)]
        yield node("Range", d.opset(11), *[d.either(number, dtype) for number in numbers])
    x = d.array(d.shape(), "int64")
    values = d.either([2, 5], np.float32)
    yield node("OneHot", d.opset(11), x, d.either(6), values, axis=d.axis(x.ndim + 1))
    yield node("OneHot", 9, abs(x), d.either(6), values)


def reductions(d: Draws) -> Iterator[Case]:
    for name in REDUCTIONS.split():
        inputs_since = 13 if name == "Sum" else 18
        x = d.array(d.shape(), "float32" if "Log" in name else d.pick(NUMBERS[:4]))
        x = (x / 4).astype(x.dtype) if name == "Prod" else x
        axes = d.pick([None, d.axes(x.ndim), d.axes(x.ndim)])
        yield node("Reduce" + name, d.opset(7, inputs_since - 1), x, axes=axes, keepdims=d.flag())
        x = d.array(d.shape(0, name != "Mean"))
        options = {"keepdims": d.flag(), "noop_with_empty_axes": d.flag() if x.size else None}
        # For an empty array, ONNX Runtime ignores negative axes and noop_with_empty_axes.
        axes = [axis % x.ndim if x.size == 0 else axis for axis in d.axes(x.ndim, 0)]
        yield node("Reduce" + name, d.opset(inputs_since), x, d.either(axes), **options)
    x = d.array(d.shape(), "bool")
    yield node(d.pick(["ReduceMax", "ReduceMin"]), 20, x, ints(d.axes(x.ndim)))
    x = d.array([*d.shape(), 5], d.pick(["float32", "int32"])) // 4
    for name in ("ArgMax", "ArgMin"):
        options = {"axis": d.axis(x.ndim), "keepdims": d.flag()}
        yield node(name, d.opset(7, 11), x, **options)
        yield node(name, d.opset(12), x, select_last_index=d.flag(), **options)
    axis = d.axis(x.ndim)
    k = d.between(0, x.shape[axis])
    yield node("TopK", d.opset(7, 9), x.astype(np.float32), outputs=2, k=d.between(1, 5))
    yield node("TopK", d.opset(11), x, d.either([k]), outputs=2, axis=axis, largest=d.flag())
    x = d.array(d.shape(1, True), d.pick(NUMBERS))
    options = {"exclusive": d.flag(), "reverse": d.flag()}
    yield node("CumSum", d.opset(14), x, d.either(d.axis(x.ndim), np.int32), **options)
    yield node("CumProd", 26, d.array([3, 4]), ints(d.between(0, 1)), reference=True, **options)


def shapes(d: Draws) -> Iterator[Case]:
    x = d.data(2, True)
    yield node("Reshape", d.opset(7), x, d.either([0, -1, 1] if len(x) else [-1, 2]))
    yield node("Reshape", d.opset(14), x, d.either(x.shape[::-1]), allowzero=1)
    yield node("Flatten", d.opset(11), x, axis=d.between(-x.ndim, x.ndim))
    yield node("Transpose", d.opset(7), x, perm=d.pick([None, d.rng.permutation(x.ndim).tolist()]))
    yield node("Expand", d.opset(8), d.beside(x), d.either(d.beside(np.stack([x, x])).shape))
    yield node("Tile", d.opset(7), d.array(x.shape), d.either([d.between(0, 3) for _ in x.shape]))
    yield node("Trilu", d.opset(14), d.array(x.shape), d.either(d.between(-4, 4)), upper=d.flag())
    axes = d.axes(x.ndim + 2)[:2]
    axes = axes if len(axes) == 2 else [d.axis(x.ndim + 1)]
    yield node("Unsqueeze", d.opset(11, 12), x, axes=axes)
    yield node("Unsqueeze", d.opset(13), x, d.either(axes))
    yield node("Squeeze", d.opset(11, 12), np.expand_dims(x, axes), axes=d.pick([None, axes]))
    yield node("Squeeze", d.opset(13), np.expand_dims(x, axes), *d.pick([[], [d.either(axes)]]))
    axis = d.axis(x.ndim)
    yield node("Concat", d.opset(11), x, np.repeat(x, d.between(0, 2), axis), x, axis=axis)
    x = d.array([6, 7], d.pick(STORED[:-2]))
    yield node("Split", d.opset(7, 17), x, outputs=d.pick([1, 2, 3]))
    yield node("Split", d.opset(11, 12), x, outputs=3, axis=-1, split=[2, 0, 5])
    yield node("Split", d.opset(13), x, d.either([1, 6]), outputs=2, axis=1)
    count = d.between(1, 4)
    yield node("Split", d.opset(18), x, outputs=count, axis=1, num_outputs=count)
    # ONNX Runtime leaves the output of a sequence of length 0 unwritten.
    lengths = np.array([d.between(1, 6) for _ in range(7)])
    yield node("ReverseSequence", d.opset(10), x, lengths)
    yield node("ReverseSequence", d.opset(10), x, lengths[:6], batch_axis=0, time_axis=1)
    for _ in range(3):
        x = d.data(1, True)
        axes = d.axes(x.ndim)
        starts = [d.pick([d.between(-5, 5), 2**63 - 1, -(2**63)]) for _ in axes]
        steps = [d.pick([1, 1, 2, -1, -3]) for _ in axes]
        ends = [d.pick([d.between(-5, 5), 2**63 - 1 if s > 0 else -(2**63)]) for s in steps]
        yield node("Slice", d.opset(11), x, *map(d.either, (starts, ends, axes, steps)))
    yield node("Slice", d.opset(7, 9), x, starts=[d.between(-3, 2)], ends=[d.between(-1, 9)])
    for mode in ("constant", "reflect", "edge", "wrap"):
        x = d.array([2, 4, 5], d.pick(NUMBERS))
        pads = [d.between(-1 if mode == "constant" else 0, 3) for _ in range(4)]
        value = d.pick([None, d.either(7, x.dtype)])
        yield node("Pad", d.opset(19), x, d.either(pads), value, ints([-1, 1]), mode=mode)
        if mode != "wrap":
            pads = [0, d.between(-1, 1), 2, 0, 1, d.between(-1, 2)]
            yield node("Pad", d.opset(7, 10), d.array(x.shape), pads=pads, mode=mode, value=1.5)
        pads = ints([0, d.between(0, 9), 1, 0, 1, d.between(0, 12)])
        yield node("Pad", 19, x, pads, mode=mode, reference=True)


def indexing(d: Draws) -> Iterator[Case]:
    for rank in range(3):
        x = d.data()
        axis = d.axis(x.ndim)
        size = x.shape[axis]
        indices = d.rng.integers(-size, size, d.shape(3, True)[:rank])
        yield node("Gather", d.opset(7), x, d.either(indices, d.pick(NUMBERS[3:])), axis=axis)
    shape = [d.between(1, size) for size in x.shape]
    shape[axis] = d.between(1, 7)
    indices = d.either(d.rng.integers(-size, size, shape))
    yield node("GatherElements", d.opset(11), x, indices, axis=axis)
    updates = d.array(shape, x.dtype.name)
    yield node("Scatter", d.opset(9, 10), x, indices, updates, axis=axis)
    for reduction in ("none", "add", "mul", "max", "min"):
        x = d.array(x.shape, d.pick(NUMBERS))
        options = {"axis": axis, "reduction": reduction}
        yield node(
            "ScatterElements", d.opset(18), x, indices, d.array(shape, x.dtype.name), **options
        )
        depth, points = d.between(1, x.ndim), d.shape(0)[:2]
        places = np.stack([d.rng.integers(-n, n, points) for n in x.shape[:depth]], -1)
        updates = d.array([*points, *x.shape[depth:]], x.dtype.name)
        yield node("ScatterND", d.opset(18), x, d.either(places), updates, reduction=reduction)
    x = d.data(3)
    batch = d.between(0, 2)
    points = [*x.shape[:batch], *d.shape(0)[:2]]
    sizes = x.shape[batch : d.between(batch + 1, 3)]
    places = np.stack([d.rng.integers(-n, n, points) for n in sizes], -1)
    yield node("GatherND", d.opset(12), x, d.either(places), batch_dims=batch)
    yield node("NonZero", d.opset(9), d.array(d.shape(1, True)) // 2)
    axis = d.pick([None, d.axis(3)])
    yield node("Compress", d.opset(11), x, d.array([d.between(1, 5)], "bool"), axis=axis)
    x = d.array([5, 2, 2], d.pick(["float32", "int64"])) // 9
    yield node("Unique", d.opset(11), x, outputs=4, axis=axis, sorted=d.flag())
    yield node(
        "TfIdfVectorizer",
        9,
        d.rng.integers(0, 3, d.pick([[9], [2, 7]])),
        mode=d.pick(["TF", "IDF", "TFIDF"]),
        min_gram_length=d.between(1, 2),
        max_gram_length=d.between(2, 3),
        max_skip_count=d.between(0, 3),
        pool_int64s=[0, 2, 0, 1, 1, 1, 2, 0, 1, 0, 2],
        ngram_counts=[0, 2, 8],
        ngram_indexes=d.rng.permutation(6).tolist(),
        weights=d.pick([None, [0.5, 1.0, 1.5, 2.0, 2.5, 3.0]]),
    )


def products(d: Draws) -> Iterator[Case]:
    m, k, n = d.shape(3)
    dtype = d.pick(NUMBERS)
    left, right = d.pick([[k], [m, k], [2, 1, m, k]]), d.pick([[k], [k, n], [3, k, n]])
    yield node("MatMul", d.opset(9), d.array(left, dtype), d.array(right, dtype))
    for opset, c in (7, d.array([n])), (9, d.beside(d.array([m, n]))), (d.opset(11), None):
        flips = {"transA": d.flag(), "transB": d.flag()}
        a = d.array([k, m] if flips["transA"] else [m, k])
        b = Const(d.array([n, k] if flips["transB"] else [k, n]))
        yield node("Gemm", opset, a, b, c, alpha=d.number(), beta=d.number(), **flips)
    equation = d.pick(["bij, bjk -> bik", "...ij,...jk", "aij,aji->", "bii,bkj"])
    yield node("Einsum", d.opset(12), d.array([2, 3, 3]), d.array([2, 3, 3]), equation=equation)
    yield node("Det", d.opset(11), d.array([*d.shape(0)[:2], m, m]) / 2)


def other_types(d: Draws) -> Iterator[Case]:
    """Cases for types that ONNX Runtime lacks, which the onnx package's evaluator computes."""
    x = d.array([3, 4], d.pick(["int8", "uint8", "float16", "bfloat16"]))
    y = np.where(x == 0, 3, x)[::-1].astype(x.dtype)
    for name in ("Add", "Sub", "Mul", "Div", "Max", "Less"):
        yield node(name, 14, x, y, reference=True)
    yield node("Mod", 14, x, y, fmod=1, reference=True)
    for name in ("Abs", "Sign", "ReduceMax", "ArgMin", "Trilu"):
        yield node(name, 18, x, reference=True)
    yield node("Clip", 13, x, None, y[0, 0], reference=True)
    yield node("Pad", 13, x, ints([1, 0, 0, 2]), Const(y[0, 0]), reference=True)
    empty = d.array([2, 0], d.pick(STORED[:-1]))
    yield node(d.pick(["ReduceMax", "ReduceMin"]), 20, empty, ints([1]), reference=True)
    x = d.array([3, 3], d.pick(["int32", "int64"]))
    yield node("Gemm", 13, x, x, x[0], alpha=2.0, transB=1, reference=True)
    yield node("PRelu", 16, x, x[0], reference=True)
    yield node("Relu", 14, x, reference=True)
    x = x > 0
    yield node("Equal", 13, x, x[0])
    yield node("Pad", 13, x, ints([1, 0, 0, 2]), d.either(True, bool))
    yield node("Tile", 13, x, ints([2, 1]))
    yield node("Trilu", 14, x)
    yield node("ScatterND", 18, x, ints([[0], [0]]), x[1:], reduction=d.pick(["add", "mul"]))


def samplers(d: Draws) -> Iterator[Case]:
    def drawn(case: Case, mean: object, deviation: object) -> Case:
        zeros = np.zeros(case.outputs[0].shape)
        case.outputs = [zeros.astype(case.outputs[0].dtype)]
        case.moments = [np.stack([zeros + mean, zeros + deviation])]
        return case

    x, seed = d.array([4, 8]), d.pick([None, 5.0])
    suffix, inputs, shape = d.pick([("", [], x.shape), ("Like", [x], None)])
    options = {"seed": seed, "shape": shape, "dtype": d.pick([None, TensorProto.DOUBLE])}
    yield drawn(node("RandomNormal" + suffix, 9, *inputs, mean=3.0, scale=2.0, **options), 3, 2)
    yield drawn(
        node("RandomUniform" + suffix, 9, *inputs, low=-2.0, high=4.0, **options), 1, 3**0.5
    )
    weights = np.array([[0.2, 0.5, 0.3]], np.float32)
    yield drawn(node("Multinomial", 9, np.log(weights) + 1, sample_size=32, seed=seed), 1.1, 0.7)


def errors(d: Draws) -> Iterator[Case]:
    x, huge = d.array([2, 3]), 2**62
    for index in (3, -4):
        yield node("Gather", 13, x, d.either([index]), axis=1, error="out of range")
        yield node("GatherND", 13, x, d.either([0, index]), error="out of range")
    yield node("ScatterElements", 18, x, ints([[2]]), x[:1, :1], reduction="max", error="range")
    yield node("ScatterND", 18, x, ints([[0]]), x[0], error="expected (1, 3)")
    yield node("Div", 14, ints([1]).value, d.either([0]), error="divisor is 0")
    yield node("Reshape", 14, x, d.either([4, -1]), error="(2, 3)")
    yield node("Squeeze", 13, x, d.either([1]), error="(2, 3)")
    yield node("Unsqueeze", 13, x, d.either([0, -4]), error="different ones")
    yield node("Slice", 13, x, *map(ints, ([0], [1], [0], [0])), error="step")
    yield node("Split", 13, x, outputs=2, axis=1, error="cannot split")
    yield node("Range", 11, *[d.either(n, np.float32) for n in (0, 1, 0)], error="do not lead")
    yield node("TopK", 11, x, d.either([4]), outputs=2, error="4")
    yield node("ReduceSum", 13, x, d.either([huge]), error=str(huge))
    yield node("Cast", 19, x, to=TensorProto.UINT16, error="uint16")
    yield node("Pad", 18, x, ints([0] * 4), mode="mirror", error="mirror")
    yield node("Relu", 14, x, alpha=0.5, error="'alpha' is not supported")
    yield node("ConstantOfShape", 9, d.either([huge, 8]), error=str(huge))
    yield node("Tile", 13, x, d.either([huge, 1]), error=str(huge))
    yield node("Pad", 18, x, d.either([0, huge, 0, huge]), mode="reflect", error=str(huge))


def cases(rng: np.random.Generator) -> Iterator[Case]:
    families = (elementwise, fills, reductions, shapes, indexing, products)
    for family in (*families, other_types, samplers, errors):
        yield from family(Draws(rng))
