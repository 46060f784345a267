"""Writes what Pillow makes of seeded noise, for AntialiasedResizeTest.

Each line has the filter, the height and width before and after, the CRC-32 of the resized bytes,
and a weighted mean of the same image resized in mode F.
"""

import zlib

import numpy as np
import PIL
from PIL import Image
from reference import FOLDER

FILTERS = {"linear": Image.Resampling.BILINEAR, "cubic": Image.Resampling.BICUBIC}
EDGES = [
    (1, 1, 5, 4),
    (9, 7, 1, 1),
    (9, 7, 9, 3),
    (9, 7, 9, 7),
    (64, 32, 16, 64),
    (1, 20000, 24, 24),
    (20000, 1, 24, 24),
    (700, 500, 224, 224),
    # Pillow changes the order of the axes among these three.
    (500, 5, 50, 9),
    (501, 5, 50, 9),
    (501, 5, 600, 9),
]


def noise(height: int, width: int) -> np.ndarray:
    """Returns bytes by a formula that the test repeats."""
    i = np.arange(height * width, dtype=np.int64)
    return (i * i * 7919 % 65521 % 256).astype(np.uint8).reshape(height, width)


def main() -> None:
    lines = [f"# From Pillow {PIL.__version__}, by a script in src/test/python."]
    drawn = np.random.default_rng(0).integers(1, 120, (30, 4)).tolist()
    for height, width, new_height, new_width in EDGES + drawn:
        image = Image.fromarray(noise(height, width))
        for name, resample in FILTERS.items():
            checksum = zlib.crc32(image.resize((new_width, new_height), resample).tobytes())
            floats = np.array(image.convert("F").resize((new_width, new_height), resample))
            mean = (floats.astype(np.float64) * noise(new_height, new_width)).mean() / 255
            lines.append(f"{name} {height} {width} {new_height} {new_width} {checksum} {mean:.6f}")
    (FOLDER.parent / "pillow-resize.txt").write_text("\n".join(lines) + "\n")


main()
