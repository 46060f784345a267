"""Writes files with torch.save, and the tensors in them as safetensors, for PytorchFileTest."""

import io
import zipfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

OUT = Path(__file__).parent.parent / "resources/dev/cortado/io/pytorch"
TYPES = "float16 bfloat16 float32 float64 int8 uint8 int16 int32 int64 bool uint16 uint32 uint64"


def checkpoint() -> dict[str, Any]:
    """Returns a training checkpoint, with every type and every kind of view."""
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))
    optimizer = torch.optim.Adam(model[0].parameters())
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [2, 4])
    model(torch.randn(4, 2)).square().sum().backward()
    optimizer.step()
    base = torch.randn(4, 6)
    tagged, tagged_parameter = torch.randn(2), torch.nn.Parameter(torch.randn(2))
    tagged.note = tagged_parameter.note = "attribute"  # type: ignore[attr-defined]
    numbers = torch.tensor([[0, 1, 2], [3, 100, 7]])
    return {
        "epoch": 3,
        "loss": 0.25,
        "name": "caf\u00e9",
        "seed": 2**70,
        "state_dict": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "schedule": schedule.state_dict(),
        "types": {name: numbers.to(getattr(torch, name)) for name in TYPES.split()},
        "transposed": {name: numbers.to(getattr(torch, name)).t() for name in TYPES.split()},
        "views": {
            "base": base,
            "tied": base,
            "rows": base[1:3],
            "column": base[:, 4],
            "steps": base[1::2, 1::3],
            "expanded": base[2].expand(2, 3, 6),
            "windows": base[0].unfold(0, 3, 1),
            "channels_last": torch.randn(2, 3, 2, 2).to(memory_format=torch.channels_last),
            "scalar": base[3, 5],
            "empty": base[:0],
        },
        "list": [torch.nn.Parameter(torch.randn(2)), (None, tagged), tagged_parameter],
        "plain": [torch.device("cpu"), torch.float16, base.shape, {1}, b"ab", b"", -(2**40)],
    }


def flatten(value: object, name: str = "") -> dict[str, torch.Tensor]:
    if isinstance(value, torch.Tensor):
        return {name[1:]: value.detach().clone(memory_format=torch.contiguous_format)}
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    items = value.items() if isinstance(value, dict) else []
    return {k: v for key, item in items for k, v in flatten(item, f"{name}.{key}").items()}


def write_repacked(values: torch.Tensor) -> None:
    """Writes a big-endian, deflated zip64 file, and checks that PyTorch reads it the same."""
    saved = io.BytesIO()
    torch.save({"all": values, "part": values[1:].t()}, saved)
    path = OUT / "repacked.pt"
    zipfile.ZIP64_LIMIT = 0  # type: ignore[misc]
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            content = b"big" if name.endswith("/byteorder") else old.read(name)
            if name.endswith("/data/0"):
                content = values.numpy().astype(">f4").tobytes()
            if not name.endswith("/.format_version"):
                with new.open(name, "w", force_zip64=True) as member:
                    member.write(content)
    assert torch.equal(torch.load(path)["all"], values)


def main() -> None:
    OUT.mkdir(exist_ok=True)
    content = checkpoint()
    save_file(flatten(content), OUT / "checkpoint.safetensors")
    torch.save(content, OUT / "checkpoint.pt")
    torch.save(content, OUT / "checkpoint-old.pt", _use_new_zipfile_serialization=False)
    torch.save(
        content,
        OUT / "checkpoint-old-5.pt",
        _use_new_zipfile_serialization=False,
        pickle_protocol=5,
    )

    values = torch.arange(6.0).reshape(3, 2)
    write_repacked(values)
    small = {"epoch": 1, "model": torch.nn.Linear(1, 1).state_dict(), "view": values[1:].t()}
    for name, protocol in [("small-old.pt", 2), ("small-old-5.pt", 5)]:
        torch.save(
            small, OUT / name, _use_new_zipfile_serialization=False, pickle_protocol=protocol
        )
    torch.save(torch.nn.Linear(1, 1), OUT / "module.pt")
    torch.save(torch.eye(2).to_sparse(), OUT / "sparse.pt")
    torch.save(torch._neg_view(values), OUT / "negated.pt")
    torch.save(torch.zeros(1).expand(2**20, 2**20), OUT / "expanded.pt")
    torch.serialization.set_crc32_options(False)
    torch.save([values, values[1]], OUT / "no-checksums.pt")


if __name__ == "__main__":
    main()
