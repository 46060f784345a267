"""Compares image classifiers with transformers: pixel values, logits and saved folders.

    compare_vision.py expect WORK [MODEL...]    draws images, and writes what transformers gives
    CompareVision WORK                          (Java) writes what Cortado gives, and saves models
    compare_vision.py check WORK                prints the differences, and fails above 1e-4

A MODEL is a folder or a name on the hub. Each of timm's supported architectures is compared too,
with random weights and few channels.
"""

import json
import sys
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file
from transformers import AutoImageProcessor, AutoModelForImageClassification
from transformers.image_utils import load_image
from write_vision import randomize

MODELS = [
    "microsoft/resnet-18",
    "microsoft/resnet-50",
    "google/vit-base-patch16-224",
    "timm/resnet18.a1_in1k",
    "timm/resnet50.a1_in1k",
]
VARIANTS = [
    *(f"resnet{depth}" for depth in (18, 26, 34, 50, 101, 152, 200)),
    *("wide_resnet50_2", "wide_resnet101_2", "resnext50_32x4d", "resnext101_64x4d"),
    *(f"resnext101_32x{width}d" for width in (4, 8, 16, 32)),
]
# The name, the mode, the width and the height.
IMAGES = [
    ("wide.png", "RGB", 641, 480),
    ("small.png", "RGB", 31, 50),
    ("large.png", "RGB", 2000, 3001),
    ("tall.png", "RGB", 7, 900),
    ("alpha.png", "RGBA", 300, 224),
    ("gray.png", "L", 224, 224),
    ("palette.png", "P", 256, 333),
    ("turned.jpg", "RGB", 500, 375),
]
TOLERANCE = 1e-4


def draw(folder: Path) -> None:
    """Writes smooth blobs with noise on them."""
    folder.mkdir(parents=True, exist_ok=True)
    generator = np.random.default_rng(0)
    turned = Image.Exif()
    turned[0x0112] = 6
    for name, mode, width, height in IMAGES:
        coarse = [Image.fromarray(generator.integers(0, 256, (9, 9), np.uint8)) for _ in range(4)]
        blobs = np.stack([plane.resize((width, height)) for plane in coarse], -1)
        noisy = (blobs + generator.integers(-20, 20, blobs.shape)).clip(0, 255).astype(np.uint8)
        options = {"exif": turned} if name.startswith("turned") else {"compress_level": 1}
        Image.fromarray(noisy).convert(mode).save(folder / name, **options)


def write_variant(architecture: str, folder: Path) -> str:
    arguments = {"channels": [16, 16, 32, 16]}
    model = timm.create_model(architecture, num_classes=5, **arguments)
    randomize(model)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.state_dict(), folder / "model.safetensors")
    config = {
        "architecture": architecture,
        "num_classes": 5,
        "model_args": arguments,
        "pretrained_cfg": {"input_size": [3, 40, 40]},
    }
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


def expect(work: Path, sources: list[str]) -> None:
    draw(work / "images")
    names = [image[0] for image in IMAGES]
    cases = [{"name": Path(source).name, "source": source, "images": names} for source in sources]
    for name in VARIANTS:
        source = write_variant(name, work / name / "source")
        cases.append({"name": name, "source": source, "images": names[:2]})
    for case in cases:
        images = [load_image(str(work / "images" / name)) for name in case["images"]]
        model = AutoModelForImageClassification.from_pretrained(case["source"])
        arrays = {}
        for backend, prefix in (("pil", ""), ("torchvision", "torchvision_")):
            processor = AutoImageProcessor.from_pretrained(case["source"], backend=backend)
            pixels = processor(images, return_tensors="pt").pixel_values.contiguous()
            same = prefix and pixels.equal(arrays["pixels"])
            arrays[prefix + "logits"] = arrays["logits"].clone() if same else model(pixels).logits
            arrays[prefix + "pixels"] = pixels
        (work / case["name"]).mkdir(exist_ok=True)
        save_file(arrays, work / case["name"] / "expected.safetensors")
    (work / "models.json").write_text(json.dumps(cases))


def difference(actual: torch.Tensor, expected: torch.Tensor) -> float:
    """Returns the largest difference of any image, as a share of that image's largest value."""
    rows = len(expected)
    errors = (actual - expected).reshape(rows, -1).abs().amax(1)
    return (errors / expected.reshape(rows, -1).abs().amax(1)).max().item()


def check(work: Path) -> None:
    worst = 0.0
    for case in json.loads((work / "models.json").read_text()):
        folder = work / case["name"]
        expected = load_file(folder / "expected.safetensors")
        actual = load_file(folder / "actual.safetensors")
        saved, report = AutoModelForImageClassification.from_pretrained(
            folder / "saved", output_loading_info=True
        )
        assert not any(report.values()), report
        assert list(saved.config.id2label.values()) == ["ant", "bee", "cat"]
        processor = AutoImageProcessor.from_pretrained(folder / "saved", backend="pil")
        first = processor(load_image(str(work / "images" / case["images"][0])), return_tensors="pt")
        logits = expected["logits"]
        differences = {
            "pixel values": difference(actual["pixels"], expected["pixels"]),
            "logits from them": difference(actual["from_pixels"], logits[:2]),
            "from files": difference(actual["from_files"], logits),
            "best score": difference(actual["scores"], logits.softmax(1).amax(1)),
            "saved": difference(actual["new_head"], saved(first.pixel_values).logits),
        }
        assert all(np.isfinite(list(differences.values()))), case["name"]
        worst = max(worst, *differences.values())
        differences["(torchvision's logits)"] = difference(expected["torchvision_logits"], logits)
        print(case["name"], *(f"{key} {value:.1e}" for key, value in differences.items()), sep=", ")
    sys.exit(worst > TOLERANCE)


def main() -> None:
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    work = Path(sys.argv[2]).absolute()
    if sys.argv[1] == "expect":
        expect(work, sys.argv[3:] or MODELS)
    else:
        check(work)


if __name__ == "__main__":
    main()
