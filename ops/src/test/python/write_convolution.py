"""Writes the reference cases of convolution, pooling and upsampling."""

from functools import partial

from reference import Cases, distinct, normal
from torch.nn import functional as f

cases = Cases("Convolution")

cases.add("conv", f.conv1d, normal(2, 3, 6), normal(2, 3, 3))
cases.add("conv", f.conv2d, normal(1, 2, 4, 3), normal(3, 2, 1, 1))
cases.add("conv", f.conv3d, normal(1, 2, 3, 2, 4), normal(2, 2, 2, 2, 3))
cases.add(
    "conv/strided",
    partial(f.conv2d, stride=(2, 3), padding=(1, 2), dilation=(1, 2), groups=2),
    *(normal(2, 4, 4, 6), normal(6, 2, 3, 2), normal(6)),
)
for conv, x, weight in [
    (f.conv1d, normal(1, 2, 5), normal(2, 2, 4)),
    (f.conv2d, normal(1, 2, 3, 4), normal(2, 2, 2, 3)),
]:
    cases.add("conv/same", partial(conv, padding="same", dilation=3), x, weight, normal(2))
cases.add(
    "conv/depthwise",
    partial(f.conv3d, stride=2, padding=1, groups=3),
    *(normal(1, 3, 2, 3, 4), normal(6, 1, 2, 3, 2), normal(6)),
)

cases.add("conv_transpose", f.conv_transpose1d, normal(2, 3, 4), normal(3, 2, 3))
cases.add("conv_transpose", f.conv_transpose3d, normal(1, 2, 2, 1, 3), normal(2, 2, 2, 2, 2))
cases.add(
    "conv_transpose/strided",
    partial(
        f.conv_transpose2d,
        stride=(2, 4),
        padding=(1, 2),
        dilation=(1, 2),
        output_padding=(1, 3),
        groups=2,
    ),
    *(normal(1, 4, 2, 3), normal(4, 3, 3, 3), normal(6)),
)
cases.add(
    "conv_transpose/dilated",
    partial(f.conv_transpose1d, dilation=3, output_padding=2, groups=3),
    *(normal(2, 3, 4), normal(3, 1, 2), normal(3)),
)

for shape, max_pool, avg_pool, adaptive_max, adaptive_avg, linear in [
    (
        (2, 2, 8),
        *(f.max_pool1d, f.avg_pool1d, f.adaptive_max_pool1d, f.adaptive_avg_pool1d, "linear"),
    ),
    (
        (1, 2, 5, 6),
        *(f.max_pool2d, f.avg_pool2d, f.adaptive_max_pool2d, f.adaptive_avg_pool2d, "bilinear"),
    ),
    (
        (1, 1, 3, 4, 5),
        *(f.max_pool3d, f.avg_pool3d, f.adaptive_max_pool3d, f.adaptive_avg_pool3d, "trilinear"),
    ),
]:
    ceil = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
    for name, function in {
        "max_pool": partial(max_pool, kernel_size=2),
        "max_pool/ceil": partial(max_pool, **ceil),
        "max_pool/dilated": partial(max_pool, kernel_size=2, stride=3, padding=1, dilation=2),
        "avg_pool": partial(avg_pool, kernel_size=2),
        "avg_pool/ceil": partial(avg_pool, **ceil),
        "avg_pool/inside": partial(avg_pool, **ceil, count_include_pad=False),
        "avg_pool/dropped": partial(avg_pool, kernel_size=2, padding=1, ceil_mode=True),
        "adaptive_max_pool": partial(adaptive_max, output_size=3),
        "adaptive_avg_pool": partial(adaptive_avg, output_size=3),
        "adaptive_avg_pool/global": partial(adaptive_avg, output_size=1),
        "upsample_nearest": partial(f.interpolate, scale_factor=1.4),
        "upsample_linear": partial(f.interpolate, scale_factor=1.4, mode=linear),
        "upsample_linear/corners": partial(f.interpolate, size=4, mode=linear, align_corners=True),
    }.items():
        cases.add(name, function, distinct(*shape))

cases.add("max_pool/ceil", partial(f.max_pool2d, **ceil), normal(1, 2, 5, 6).sign())
cases.add(
    "max_pool/axes",
    partial(f.max_pool2d, kernel_size=(2, 3), stride=(1, 2), padding=(0, 1)),
    distinct(1, 2, 3, 5),
)
cases.add(
    "adaptive_avg_pool/axes", partial(f.adaptive_avg_pool2d, output_size=(5, 2)), normal(1, 2, 3, 5)
)
# Rounding in float32 moves one of these 82 positions across the boundary.
cases.add(
    "upsample_nearest/axes",
    partial(f.interpolate, size=(2, 82)),
    normal(1, 1, 5, 2),
    gradients=False,
)
cases.add(
    "upsample_linear/axes",
    partial(f.interpolate, size=(2, 7), mode="bilinear"),
    normal(1, 2, 5, 3),
)
for variant, mode in {"": "bicubic", "/linear": "bilinear"}.items():
    antialiased = partial(f.interpolate, mode=mode, antialias=True)
    for shape in [(2, 2, 11, 4), (1, 1, 2, 23), (1, 1, 3, 1)]:
        cases.add(
            "upsample_antialiased" + variant, partial(antialiased, size=(3, 7)), normal(*shape)
        )
cases.add(
    "upsample_antialiased/scale",
    partial(f.interpolate, scale_factor=(0.55, 2.3), mode="bicubic", antialias=True),
    normal(1, 1, 11, 3),
)
cases.write()
