"""Cases for the operators on images and signals."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from onnx_cases import Case, Const, ints, node
from onnx_cases_tensors import Draws

COORDINATES = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
ROUNDINGS = (None, "round_prefer_ceil", "floor", "ceil")
PADDINGS = ("zeros", "border", "reflection")
FACTORS = (0.3, 0.5, 0.6, 1, 1.4, 1.7, 2, 3)


def floats(values: object) -> Const:
    return Const(np.array(values, np.float32))


def normal(d: Draws, *sizes: int) -> np.ndarray:
    return d.rng.normal(size=sizes).astype("float32")


def resize(d: Draws, mode: str) -> Case:
    opset = d.pick((11, 13, 18, 19))
    x = normal(d, d.between(1, 2), d.pick((1, 2)), d.between(4, 7), d.between(4, 7))
    extra = {11: "tf_half_pixel_for_nn", 19: "half_pixel_symmetric"}.get(opset, "half_pixel")
    kind = d.pick((*COORDINATES, extra, "tf_crop_and_resize"))
    axes = d.pick((None, [2, 3], [3, 2])) if opset >= 18 else None
    lead = 0 if axes else 2
    attributes = {"mode": mode, "coordinate_transformation_mode": kind, "axes": axes}
    roi, scales, sizes = floats([]), floats([]), None
    if kind == "tf_crop_and_resize":
        # ONNX Runtime does not crop an axis that keeps its size.
        starts, ends = d.rng.uniform(-0.2, 0.4, 2), d.rng.uniform(0.6, 1.2, 2)
        roi = floats([0] * lead + [*starts] + [1] * lead + [*ends])
        sizes = ints([*x.shape[:lead], d.pick((1, 3, 9)), d.pick((2, 8))])
        attributes["extrapolation_value"] = 7.0
    elif d.flag() and (kind, opset) != ("align_corners", 19):
        scales = floats([1] * lead + [d.pick(FACTORS), d.pick(FACTORS)])
    else:
        sizes = ints([*x.shape[:lead], d.between(1, 9), d.between(2, 9)])
        if axes and kind != "align_corners":
            attributes["keep_aspect_ratio_policy"] = d.pick((None, "not_larger", "not_smaller"))
    if mode == "nearest":
        attributes["nearest_mode"] = d.pick(ROUNDINGS)
        x = (
            x
            if kind == "tf_crop_and_resize"
            else (abs(x) * 50).astype(d.pick(("float32", "uint8", "int32")))
        )
    elif opset >= 18 and kind != "tf_crop_and_resize":
        attributes["antialias"] = d.flag()
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": d.pick((None, -0.5)), "exclude_outside": d.flag()}
    return node("Resize", opset, x, roi, scales, sizes, **attributes)


def resizing(d: Draws) -> Iterator[Case]:
    for mode in ("nearest", "linear", "cubic"):
        yield from (resize(d, mode) for _ in range(8))
    for mode in ("nearest", "linear"):
        x = normal(d, 1, 17, 4, 5)
        up = [1.0, 1.0, d.pick((1.0, 1.5)), d.pick((2.0, 1.7))]
        yield node("Upsample", 7, x, mode=mode, scales=up)
        yield node("Upsample", 9, x[:, :1], floats(up), mode=mode)
        yield node("Resize", 10, x[:, :1], floats([1, 1, d.pick(FACTORS), 0.7]), mode=mode)
        yield node(
            "Resize", 13, x[:, :3, :2], None, floats([1, 2, 1.5, 0.5]), mode=mode, reference=True
        )
        yield node("Resize", 13, x[0, 0, 0], None, None, ints([7]), mode=mode, reference=True)
        yield node("Resize", 13, x[:0], None, floats(up), mode=mode)
    old = {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}
    yield node("Resize", 13, x[:, :, :2], None, floats([1, 0.5, 1.5, 0.6]), **old)
    levels = d.rng.integers(0, 256, (1, 1, 3, 4), "uint8")
    yield node("Resize", 13, levels, None, floats([1, 1, 2, 4]), mode="linear")


def images(d: Draws) -> Iterator[Case]:
    for mode, outside in itertools.product(("linear", "nearest", "cubic"), PADDINGS):
        # ONNX Runtime's cubic filter differs from PyTorch's just outside a repeated border.
        if (mode, outside) == ("cubic", "border"):
            continue
        opset = d.pick((16, 20))
        axes = 2 if opset == 16 or mode == "cubic" else d.between(2, 3)
        x = normal(d, 2, 2, *(d.between(2, 4) for _ in range(axes)))
        name = ("bi" if opset == 16 and mode != "nearest" else "") + mode
        options = {"mode": name, "padding_mode": outside, "align_corners": d.flag()}
        yield node("GridSample", opset, x, normal(d, 2, *[2] * axes, axes), **options)
    yield node("GridSample", 20, normal(d, 1, 2, 5), normal(d, 1, 4, 1), reference=True)
    for axes in (2, 3):
        size = ints([2, 1, *(d.between(2, 3) for _ in range(axes))])
        yield node("AffineGrid", 20, normal(d, 2, axes, axes + 1), size, align_corners=d.flag())
    for _ in range(2):
        image, block = [d.between(3, 5), d.between(3, 4)], [d.between(1, 2), 2]
        strides, dilations, pads = (d.rng.integers(*r) for r in ((1, 3, 2), (1, 3, 2), (0, 3, 4)))
        spans = (np.array(block) - 1) * dilations + 1
        out = (image + pads[:2] + pads[2:] - spans) // strides + 1
        windows = {
            "strides": strides.tolist(),
            "dilations": dilations.tolist(),
            "pads": pads.tolist(),
        }
        columns = normal(d, 2, 2 * math.prod(block), math.prod(out))
        yield node("Col2Im", 18, columns, ints(image), ints(block), **windows)
        groups, moves = d.pick((1, 2)), d.pick((1, 2))
        taps = moves * math.prod(block)
        given = [
            normal(d, 1, 2, *image),
            normal(d, 4, 2 // groups, *block),
            normal(d, 1, 2 * taps, *out),
        ]
        given += d.pick(([], [normal(d, 4), normal(d, 1, taps, *out)]))
        yield node(
            "DeformConv", 19, *given, group=groups, offset_group=moves, reference=True, **windows
        )
    x = normal(d, 1, 8, 2, 4)
    yield node("DepthToSpace", 13, x, blocksize=2, mode=d.pick((None, "CRD")))
    yield node("SpaceToDepth", 13, x, blocksize=2)
    yield node("CenterCropPad", 18, x, ints([d.between(1, 7), d.between(1, 11)]), axes=[-1, 1])


def detection(d: Draws) -> Iterator[Case]:
    for centered in (None, None, 1):
        boxes = d.rng.uniform(0, 2, (2, 12, 4)).astype("float32")
        limits = [
            ints([d.pick((2, 2**62))]),
            floats([d.pick((0, 0.2))]),
            d.pick((None, floats([0]))),
        ]
        scores = normal(d, 2, 3, 12).round()
        yield node("NonMaxSuppression", 11, boxes, scores, *limits, center_point_box=centered)
    yield node("NonMaxSuppression", 10, boxes, scores)
    yield node("NonMaxSuppression", 11, boxes[:, :0], scores[..., :0], ints([3]))
    x = normal(d, 2, 2, 5, 6)
    for mode in ("avg", "avg", "max", "max"):
        near = d.rng.uniform(-4, 8, (4, 2))
        rois = np.concatenate([near, near + d.rng.uniform(-1, 12, (4, 2))], 1).astype("float32")
        which = d.rng.integers(0, 2, 4)
        opset = d.pick((10, 16))
        shift = d.pick((None, "output_half_pixel")) if opset == 16 else None
        bins = {"output_height": d.pick((None, 2)), "output_width": 3, "spatial_scale": 0.5}
        bins |= {"sampling_ratio": d.pick((None, 2)), "coordinate_transformation_mode": shift}
        yield node("RoiAlign", opset, x, rois, which, mode=mode, **bins)
    rows = np.concatenate([which[:, None], rois.round()], 1).astype("float32")
    yield node("MaxRoiPool", 13, x, rows, pooled_shape=[d.between(1, 3), 2], spatial_scale=0.5)


def signals(d: Draws) -> Iterator[Case]:
    for parts, inverse, half in ((1, 0, 0), (1, 0, 1), (2, 0, 0), (2, 1, 0), (1, 1, 0), (2, 1, 1)):
        x, axis = normal(d, 2, d.between(2, 6), d.between(2, 6), parts), d.pick((1, 2, -2))
        length = d.pick((None, ints(d.between(2, 9))))
        kind = {"inverse": inverse, "onesided": half, "reference": True}
        yield node("DFT", 17, x, length, axis=axis, **kind)
        yield node("DFT", 20, x, length, ints(axis), **kind)
    hop, length = ints(d.between(1, 5)), d.pick((4, 8))
    yield node("STFT", 17, normal(d, 2, 14), hop, normal(d, length), onesided=d.flag())
    # ONNX Runtime takes the frames of a complex signal from the wrong places.
    pairs = normal(d, 1, 14, 2)
    yield node("STFT", 17, pairs, hop, None, ints(length), onesided=0, reference=True)
    for name in ("Hann", "Hamming", "Blackman"):
        yield node(f"{name}Window", 17, ints(d.between(2, 9)), periodic=d.flag())
    counts = [ints(d.between(1, 9)), ints(2 * d.between(4, 30)), ints(8000)]
    yield node(
        "MelWeightMatrix", 17, *counts, floats(d.pick((0, 90))), floats(d.pick((3000, 4000)))
    )


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for family in (resizing, images, detection, signals):
        yield from family(Draws(rng))
