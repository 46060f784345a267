"""NumPy's side of the tests of array files.

Usage: python numpy_files.py write FORMATS   writes samples, and checksums of the files in FORMATS
       python numpy_files.py check FOLDER    checks the files that Cortado wrote there
"""

import io
import math
import struct
import sys
import zipfile
import zlib
from pathlib import Path
from unittest import mock

import numpy as np
from safetensors.numpy import load_file, save_file

OUT = Path(__file__).resolve().parent.parent / "resources/dev/cortado/io"
CODES = ["f4", "f8", "f2", "u1", "i4", "i1", "i8", "b1"]  # In the order of MXNet's type codes.
WIDENED = ["i2", "u2", "u4", "u8"]


class Pipe(io.RawIOBase):
    """Cannot seek, so each member's size and checksum must follow its content."""

    def __init__(self) -> None:
        self.content = bytearray()

    def write(self, data: bytes) -> int:
        self.content += data
        return len(data)


def sample(code: str) -> np.ndarray:
    """Counts from 0 to 23, but with an integer type's extremes in the first two places."""
    values = np.arange(24).astype(code)
    if values.dtype.kind in "iu":
        values[:2] = np.iinfo(code).min, min(np.iinfo(code).max, 2**63 - 1)
    return values.reshape(2, 3, 4)


def write_samples() -> None:
    variants = {
        f"{code} {order} {layout}": np.asarray(sample(code), order + code, order=layout)
        for code in CODES + WIDENED
        for order, layout in ("<C", ">F")
    }
    np.savez_compressed(OUT / "variants.npz", **variants)
    save_file({code: sample(code) for code in WIDENED}, OUT / "widened.safetensors")
    np.save(OUT / "float32.npy", sample("f4"))
    with (OUT / "version-3.npy").open("wb") as file:
        np.lib.format.write_array(file, sample("f4"), (3, 0))
    few = {"größe/字": sample("f4"), "scalar": np.array(7), "empty": np.zeros((2, 0))}
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 10):
        np.savez(OUT / "zip64.npz", **few)
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        archive.comment = b"written to a pipe"
        for name, array in few.items():
            with archive.open(zipfile.ZipInfo(name + ".npy"), "w") as member:
                np.lib.format.write_array(member, array)
    (OUT / "piped.npz").write_bytes(pipe.content)
    np.savez(OUT / "objects.npz", fine=np.ones(1), ragged=np.array([[1], None], object))


def read_params(path: Path) -> dict[str, np.ndarray]:
    """Reads MXNet's layout as shared/data/README.md gives it."""
    file = io.BytesIO(path.read_bytes())

    def take(layout: str) -> tuple[int, ...]:
        return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))

    arrays = []
    for _ in range(take("3Q")[2]):
        (first,) = take("I")
        if first > 0xF993FAC8 and take("i") != (0,):
            raise ValueError("sparse")
        shape = take(f"{take('i')[0]}q" if first >= 0xF993FAC8 else f"{first}I")
        _, device, code = take("3i")
        dtype = np.dtype(CODES[code])
        shape = () if device == 0x306421 else shape  # Cortado's mark of a 0-d array
        values = file.read(dtype.itemsize * math.prod(shape))
        arrays.append(np.frombuffer(values, dtype).reshape(shape))
    names = [file.read(take("Q")[0]).decode() for _ in range(take("Q")[0])]
    return dict(zip(names or [f"arr_{i}" for i in range(len(arrays))], arrays, strict=True))


def checksum(path: Path) -> int:
    if path.suffix == ".npy":
        arrays = {"arr_0": np.load(path)}
    else:
        arrays = np.load(path) if path.suffix == ".npz" else read_params(path)
    crc = 0
    for name, array in arrays.items():
        if array.dtype.names:
            raise ValueError("structured")
        crc = zlib.crc32(f"{name} {array.dtype.name} {list(array.shape)}".encode(), crc)
        crc = zlib.crc32(array.astype(array.dtype.newbyteorder("<")).tobytes("C"), crc)
    return crc


def write_checksums(folder: Path) -> None:
    rows = ["# file, then the CRC-32 of its names, types, shapes and values, or why it is refused"]
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".npy", ".npz", ".params", ".v0"):
            try:
                rows.append(f"{path.relative_to(folder)},{checksum(path)}")
            except ValueError as refusal:
                rows.append(f"{path.relative_to(folder)},{refusal}")
    (OUT / "array-checksums.csv").write_text("\n".join(rows) + "\n")


def check(folder: Path) -> None:
    expected = {code: sample(code) for code in CODES}
    expected |= {"größe/字": np.array(7), "empty": np.zeros((2, 0), "f4"), "vector": np.arange(3)}
    for arrays in (
        np.load(folder / "all.npz"),
        load_file(folder / "all.safetensors"),
        read_params(folder / "all.params"),
        {name: np.load(folder / f"{i}.npy") for i, name in enumerate(expected)},
    ):
        assert set(arrays) == set(expected)
        for name, array in expected.items():
            np.testing.assert_array_equal(arrays[name], array, strict=True)
    print("4 formats agree")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write_samples()
        write_checksums(Path(sys.argv[2]))
    else:
        check(Path(sys.argv[2]))
