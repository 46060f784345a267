"""Cases of the quantized operators, with those of ONNX Runtime's domain. See onnx_cases.

Weights are uint8, since ONNX Runtime's products with int8 weights can saturate on AVX2.
"""

from collections.abc import Iterator

import numpy as np
from onnx_cases import Case, Const, node
from onnx_cases_layers import Draw


def octets(d: Draw, *shape: int, dtype: type = np.uint8) -> np.ndarray:
    limits = np.iinfo(dtype)
    return np.asarray(d.rng.integers(limits.min, limits.max + 1, shape), dtype)


def conversions(d: Draw) -> Iterator[Case]:
    dtype, axis = d.pick(np.int8, np.uint8), d.integer(-2, 1)
    for shape, block in (([], 0), ([5], 0), ([3, 5] if axis % 2 == 0 else [5, 3], 2)):
        rest, a = (
            [d.scale(*shape), octets(d, *shape, dtype=dtype)],
            {"axis": axis, "block_size": block},
        )
        yield node("QuantizeLinear", 21, d.normal(5, 5), *rest, **a)
        yield node("DequantizeLinear", 21, octets(d, 5, 5, dtype=dtype), *rest, **a)
    for x in (d.normal(5, 5), d.normal(5) + 4, d.normal(5) - 4, d.normal(2) * 0):
        yield node("DynamicQuantizeLinear", 13, x, outputs=3)


def products(d: Draw) -> Iterator[Case]:
    zeros = [octets(d) for _ in range(3)]
    scales = [d.scale(), d.scale(*d.pick([], [3])), d.scale() * np.float32(20)]

    def linear(x: np.ndarray, weight: np.ndarray) -> list[np.ndarray | Const]:
        rest = [scales[0], zeros[0], weight, scales[1], zeros[1], scales[2], zeros[2]]
        return [x, *map(Const, rest)]

    x, weight = octets(d, 2, 2, 5), octets(d, 5, 3)
    yield node("MatMulInteger", 13, x, Const(weight), d.maybe(zeros[0]), d.maybe(octets(d, 3)))
    yield node("QLinearMatMul", 13, *linear(x, weight))
    a, sizes = d.windows()
    a["group"] = d.pick(1, 3)
    x, weight = octets(d, 1, 3, *sizes), octets(d, 3, 3 // a["group"], *a["kernel_shape"])
    yield node("ConvInteger", 13, x, weight, d.maybe(zeros[0]), d.maybe(zeros[1]), **a)
    yield node("QLinearConv", 13, *linear(x, weight), np.int32(d.integers(-999, 999, 3)), **a)


def deep_products(_: Draw) -> Iterator[Case]:
    """The sums are odd numbers beyond 2^24, which float32 lacks."""

    def large(*shape: int) -> np.ndarray:
        return np.resize(np.uint8([255, 253, 251, 255, 249]), shape)

    yield node("MatMulInteger", 13, large(2, 1001), large(1001, 2))
    yield node("ConvInteger", 13, large(1, 601, 2), large(2, 601, 1))
    # The Winograd algorithm takes this one.
    yield node("ConvInteger", 13, large(1, 33, 32, 32), large(16, 33, 3, 3))


def runtime(operator: str, *inputs: np.ndarray | Const | None, **attributes: object) -> Case:
    return node(operator, 1, *inputs, domain="com.microsoft", **attributes)


def runtime_domain(d: Draw) -> Iterator[Case]:
    def quantized(*shape: int) -> list[np.ndarray | Const]:
        return [octets(d, *shape), Const(d.scale()), Const(octets(d))]

    output = [Const(np.float32(0.0437)), Const(np.uint8(101))]
    for name in ("QLinearAdd", "QLinearMul"):
        yield runtime(name, *quantized(2, 3), *quantized(3), *output)
    yield runtime("QLinearSigmoid", *quantized(2, 3), *output)
    yield runtime("QLinearLeakyRelu", *quantized(2, 3), *output, alpha=0.3)
    unit = [Const(np.float32(1 / 256)), Const(np.uint8(0))]
    yield runtime("QLinearSoftmax", *quantized(2, 3), *unit, axis=-1, opset=13)
    x, last = quantized(1, 3, 3, 3), d.integer(0, 1)
    yield runtime("QLinearAveragePool", *x, *output, kernel_shape=[2, 2], channels_last=last)
    yield runtime("QLinearGlobalAveragePool", *x, *output, channels_last=last)
    yield runtime("QLinearConcat", *output, *quantized(2, 3), *quantized(2, 1), axis=1)
    operands = [*quantized(2, 3), *quantized(4, 3), np.int32(d.integers(-999, 999, 4))]
    yield runtime("QGemm", *operands, *d.pick(output, []), transB=1, alpha=0.5)
    yield runtime("FastGelu", d.normal(2, 3), d.maybe(d.normal(3)))
    yield runtime("FusedMatMul", d.normal(2, 3, 4), d.normal(3, 2), transA=1, alpha=0.5)
    yield runtime("SkipLayerNormalization", *d.normal(2, 1, 2, 4), *d.normal(3, 4), epsilon=0.1)
    weights = [Const(octets(d, 2, size, 8)) for size in (3, 2)]
    ranges = [Const(values) for _ in range(2) for values in (d.scale(2) / 4, octets(d, 2))]
    x = d.scale(4, 1, 3) * 50 - 1
    inputs = [x, *weights, d.normal(2, 16), None, None, None, None, *ranges]
    yield runtime(
        "DynamicQuantizeLSTM", *inputs, outputs=3, hidden_size=2, direction="bidirectional"
    )


def cases(rng: np.random.Generator) -> Iterator[Case]:
    d = Draw(rng)
    for family in (conversions, products, products, products, deep_products, runtime_domain):
        yield from family(d)
