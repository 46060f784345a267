"""Writes images.npz: small image files as bytes, and under NAME.rgb what each should give.

Needs Pillow, tifffile and imagecodecs. The expected values are what Pillow reads, or else the
samples that tifffile was given.
"""

import io
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageOps

OUT = Path(__file__).resolve().parent.parent / "resources/dev/cortado/io"
HEIGHT, WIDTH = 5, 18
ORIENTATION = 274
PREDICTOR = 317
FILL_ORDER = 266

arrays: dict[str, np.ndarray] = {}


def add(name: str, file: bytes, rgb: np.ndarray) -> None:
    arrays[name] = np.frombuffer(file, np.uint8)
    arrays[name + ".rgb"] = np.ascontiguousarray(rgb.transpose(2, 0, 1), np.float32)


def add_as_pillow_reads(name: str, file: bytes) -> None:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    rgba = np.array(image.convert("RGBA")) / 255
    add(name, file, rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:])


def saved(name: str, image: Image.Image, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, Image.registered_extensions()[Path(name).suffix], **options)
    return file.getvalue()


def pillow(name: str, image: Image.Image, **options: object) -> None:
    add_as_pillow_reads(name, saved(name, image, **options))


def tiff(samples: np.ndarray, **options: object) -> bytes:
    file = io.BytesIO()
    tifffile.imwrite(file, samples, metadata=None, **options)
    return file.getvalue()


def write_pillow_files(samples: np.ndarray) -> None:
    rgba = Image.fromarray((samples * 255).astype(np.uint8))
    rgb = rgba.convert("RGB")
    cmyk = Image.frombytes("CMYK", rgba.size, rgba.tobytes())
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        for suffix in ("jpg", "png", "tif"):
            pillow(f"orientation-{orientation}.{suffix}", rgb, exif=exif)
    # With red and blue swapped, a profile that is applied cannot go unnoticed.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    for suffix in ("jpg", "png", "tif"):
        pillow(f"profile.{suffix}", rgb, icc_profile=profile)
    pillow("broken-profile.jpg", rgb, icc_profile=bytes(200))
    pillow("broken-exif.jpg", rgb, exif=b"Exif\0\0II*\0\xff\xff")
    pillow("progressive.jpg", rgb, progressive=True)
    pillow("rgb.jpg", rgb, keep_rgb=True)
    pillow("cmyk.jpg", cmyk)
    plain = saved("plain.jpg", rgb)
    renamed = plain.replace(b"\x01\x22\x00\x02\x11\x01\x03", b"\x07\x22\x00\x08\x11\x01\x09")
    renamed = renamed.replace(b"\x03\x01\x00\x02\x11\x03\x11", b"\x03\x07\x00\x08\x11\x09\x11")
    add_as_pillow_reads("no-jfif.jpg", renamed[:2] + renamed[20:])
    ycck = bytearray(saved("ycck.jpg", cmyk))
    ycck[ycck.index(b"Adobe") + 11] = 2
    add_as_pillow_reads("ycck.jpg", bytes(ycck))
    for mode in ("L", "RGB", "YCbCr"):
        pillow(f"jpeg-{mode}.tif", rgb.convert(mode), compression="jpeg")
    pillow("jpeg-CMYK.tif", cmyk, compression="jpeg")
    for compression in ("group3", "group4", "tiff_ccitt"):
        pillow(f"{compression}.tif", rgb.convert("1"), compression=compression)
    pillow("reversed.tif", rgb.convert("1"), compression="group4", tiffinfo={FILL_ORDER: 2})
    pillow("packbits.tif", cmyk, compression="packbits")
    pillow("predictor.tif", rgba, compression="tiff_lzw", tiffinfo={PREDICTOR: 2})
    pillow("palette.tif", rgb.quantize(9))
    pillow("big.tif", rgb, big_tiff=True)
    pillow("ycbcr.tif", rgb.convert("YCbCr"), compression="tiff_lzw")
    # Pillow goes back from Lab through a coarse table, so the original is the better reference.
    add("lab.tif", saved("lab.tif", rgb.convert("LAB")), np.array(rgb) / 255)
    pillow("transparent.gif", rgb.quantize(4), transparency=1)
    pillow("transparent-unused.gif", rgb.quantize(4), transparency=255, optimize=False)
    placed = bytearray(saved("placed.gif", rgb.quantize(4), transparency=2))
    placed[6] += 3
    placed[placed.index(b",\0\0\0\0") + 1] = 2
    add_as_pillow_reads("placed.gif", bytes(placed))
    for height in (1, 2, 3, 4, 5):
        # Pillow does not interlace small images, so this only says that the rows are.
        gif = bytearray(saved("rows.gif", rgb.crop((0, 0, 3, height))))
        gif[gif.index(b",\0\0\0\0") + 9] |= 0x40
        add_as_pillow_reads(f"interlaced-{height}.gif", bytes(gif))
    pillow("padded.bmp", rgba)


def write_tifffile_files(samples: np.ndarray) -> None:
    rgb = samples[..., :3]
    for dtype, order in (("f2", "<"), ("f4", ">"), ("f8", "<"), ("u2", ">"), ("i4", "<")):
        scale = 1 if dtype[0] == "f" else np.iinfo(dtype).max
        stored = (rgb * scale).astype(dtype)
        options = {"photometric": "rgb", "predictor": True, "byteorder": order}
        file = tiff(stored, compression="zlib", rowsperstrip=2, **options)
        add(f"predictor-{dtype}.tif", file, stored / np.float64(scale))
        planes = stored.transpose(2, 0, 1)
        file = tiff(planes, compression="lzw", tile=(16, 16), planarconfig="separate", **options)
        add(f"planes-{dtype}.tif", file, stored / np.float64(scale))
    file = tiff((rgb * 255).astype(np.uint8), compression="jpeg", tile=(16, 16))
    add_as_pillow_reads("jpeg-tiles.tif", file)


if __name__ == "__main__":
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    smooth = np.stack([0.25 + x / 36, 0.3 + y / 10, 0.7 - x / 50 - y / 40, 1 - x / 20], axis=-1)
    write_pillow_files(smooth)
    write_tifffile_files(smooth)
    np.savez_compressed(OUT / "images.npz", **arrays)
