"""Writes the reference cases of grid sampling, resizing and detection. It needs torchvision."""

import itertools
from functools import partial

import torch
from reference import Cases, between, distinct, indices, normal
from torch import Tensor
from torch.nn import functional as f
from torchvision import ops


def boxes(count: int, size: float) -> Tensor:
    first = between(-size / 4, size / 2, count, 2)
    return torch.cat([first, first + between(-size / 8, size, count, 2)], 1)


def in_images(rows: Tensor) -> Tensor:
    return torch.cat([indices(2, len(rows), 1), rows], 1)


cases = Cases("Vision")
MODES = ("bilinear", "nearest", "bicubic"), ("zeros", "border", "reflection"), (False, True)
for mode, outside, corners in itertools.product(*MODES):
    name = f"grid_sample/{mode}-{outside}-{corners}".lower()
    sample = partial(f.grid_sample, mode=mode, padding_mode=outside, align_corners=corners)
    # The corners and the center land on pixels or midway between them, where slopes jump.
    exact = torch.tensor([[-1, 1], [0, 0], [0.5, -1], [-7.25, 5.5]]).reshape(1, 1, 4, 2)
    cases.add(name, sample, normal(1, 2, 2, 5), torch.cat([exact, normal(1, 2, 4, 2)], 1))
    if mode == "bilinear":
        cases.add(name, sample, normal(2, 1, 2, 1, 3), normal(2, 1, 2, 2, 3) / 2)
for corners in (False, True):
    name = f"affine_grid/{corners}".lower()
    grid = partial(f.affine_grid, align_corners=corners)
    cases.add(name, partial(grid, size=(2, 1, 2, 3)), normal(2, 2, 3))
    cases.add(name, partial(grid, size=(1, 1, 4, 2, 3)), normal(1, 3, 4))

cubic = partial(f.interpolate, mode="bicubic")
cases.add("upsample_cubic", partial(cubic, scale_factor=(0.7, 2.3)), normal(2, 1, 5, 3))
cases.add(
    "upsample_cubic/corners", partial(cubic, size=(1, 5), align_corners=True), normal(1, 17, 2, 2)
)
exact = partial(f.interpolate, mode="nearest-exact")
cases.add("upsample_nearest_exact", partial(exact, size=(3, 7)), distinct(1, 2, 6, 4))
cases.add("upsample_nearest_exact/scale", partial(exact, scale_factor=0.4), distinct(1, 1, 14))

for ratio, aligned in itertools.product((-1, 2), (False, True)):
    align = partial(ops.roi_align, output_size=(2, 1), spatial_scale=0.5, sampling_ratio=ratio)
    # torchvision refuses an inverted box if it is aligned.
    rows = boxes(9, 18)
    rows[:, 2:] = rows[:, 2:].maximum(rows[:, :2]) if aligned else rows[:, 2:]
    name = f"roi_align/{ratio}/{aligned}".lower()
    cases.add(name, partial(align, aligned=aligned), normal(2, 1, 5, 8), in_images(rows))

suppress = partial(ops.nms, iou_threshold=0.25)
cases.add("nms", suppress, boxes(40, 8), normal(40).round(), gradients=False)
at_threshold = torch.tensor([[0, 0, 2, 2], [0, 0, 1, 1], [0, 0, 1, 1.25]])
cases.add("nms", suppress, at_threshold, torch.tensor([3.0, 2, 1]), gradients=False)
suppress = partial(ops.batched_nms, iou_threshold=0.25)
cases.add("nms/batched", suppress, boxes(40, 8) + 4, distinct(40), indices(3, 40), gradients=False)
cases.write()
