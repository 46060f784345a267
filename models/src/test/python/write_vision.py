"""Writes tiny random image classifiers and what transformers makes of them, for the Java tests.

It needs transformers, timm and Pillow. Images are seeded noise.
"""

import io
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from transformers import ResNetConfig, ViTConfig
from transformers.image_utils import load_image

FOLDER = Path(__file__).parents[1] / "resources/vision"
NAMES = ["ant", "bee", "cat"]
LABELS = {"id2label": dict(enumerate(NAMES))}
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
SIZES = [(37, 53), (62, 31), (9, 14), (2, 300)]

Json = dict[str, object]

PROCESSORS: list[Json] = [
    {"feature_extractor_type": "ViTFeatureExtractor", "size": 20},
    {"image_processor_type": "ViTImageProcessorFast", "size": [20, 24], "resample": 3, **IMAGENET},
    {"image_processor_type": "ViTImageProcessor", "size": {"shortest_edge": 11}},
    {"image_processor_type": "ViTImageProcessor", "size": 12, "default_to_square": False},
    {"image_processor_type": "ViTImageProcessor", "do_resize": False, "do_normalize": None},
    {"image_processor_type": "ViTImageProcessor", "size": 9, "do_rescale": False, "image_std": 99},
    {"image_processor_type": "ViTImageProcessor", "size": 9, "rescale_factor": 0.01},
    {"image_processor_type": "DeiTImageProcessor", "size": 20, "crop_size": [25, 13]},
    {"image_processor_type": "DeiTImageProcessor", "do_resize": False, "crop_size": 16},
    {"image_processor_type": "BitImageProcessor", "size": 20, "crop_size": 17},
    {"feature_extractor_type": "ConvNextFeatureExtractor", "size": 21, "crop_pct": 0.9},
    {"image_processor_type": "ConvNextImageProcessor", "size": 20, "crop_pct": 1.2},
    {"size": {"shortest_edge": 20}, "do_center_crop": True, "crop_size": 23},
]
DEFAULTS: list[Json] = [
    {"image_processor_type": f"{name}ImageProcessor"}
    for name in ("ViT", "ConvNext", "DeiT", "Beit", "Bit", "CLIP")
]
TIMM_PROCESSORS: list[Json] = [
    {"input_size": [3, 20, 20], "crop_pct": 0.95, "interpolation": "bilinear", "std": [1, 2, 3]},
    {"input_size": [3, 17, 17], "crop_pct": 1.15},
    {"input_size": [3, 14, 21], "crop_pct": 0.8, "crop_mode": "squash"},
]


def noise(*sizes: int) -> np.ndarray:
    """Returns bytes by a formula that the tests repeat."""
    i = np.arange(np.prod(sizes), dtype=np.int64)
    return (i * i * 7919 % 65521 % 256).astype(np.uint8).reshape(sizes)


def picture(height: int, width: int) -> Image.Image:
    return Image.fromarray(noise(3, height, width).transpose(1, 2, 0))


def randomize(model: torch.nn.Module) -> None:
    """Draws values that are exact in float16, and large enough that every mistake shows."""
    for name, value in model.state_dict().items():
        if value.is_floating_point():
            spread = value[0].numel() ** -0.5 if value.dim() > 1 and "weight" in name else 0.3
            positive = value.dim() == 1 and name.endswith(("running_var", "weight"))
            drawn = torch.rand(value.shape) + 0.5 if positive else torch.randn(value.shape) * spread
            value.copy_(drawn.half())


def write_expected(folder: Path, gradients: bool) -> None:
    """Stores the logits and scores of three pictures, and one training step on them."""
    model = transformers.AutoModelForImageClassification.from_pretrained(folder, dtype="float32")
    processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    pictures = [picture(*size) for size in SIZES[:3]]
    pixels = processor(pictures, return_tensors="pt").pixel_values
    pipeline = transformers.pipeline("image-classification", model, image_processor=processor)
    scores = [{each["label"]: each["score"] for each in row} for row in pipeline(pictures)]
    expected = {
        "logits": model(pixels).logits.detach(),
        "scores": torch.tensor([[row[name] for name in NAMES] for row in scores]),
    }
    if gradients:
        logits = model.double().train()(pixels.double()).logits
        torch.nn.functional.cross_entropy(logits, torch.tensor([2, 0, 1])).backward()
        with torch.no_grad():
            for parameter in model.parameters():
                parameter.copy_(parameter.grad)
        # Saving gives the names of the hub's files. The buffers are those after the step.
        with tempfile.TemporaryDirectory() as temporary:
            model.float().save_pretrained(temporary)
            shutil.copyfile(Path(temporary, "model.safetensors"), folder / "step.safetensors")
    save_file(expected, folder / "expected.safetensors")


def write_model(
    name: str, config: transformers.PreTrainedConfig, processor: Json, hub_names: bool = True
) -> None:
    model = transformers.AutoModelForImageClassification.from_config(config)
    randomize(model)
    model.half().save_pretrained(FOLDER / name, save_original_format=hub_names)
    (FOLDER / name / "preprocessor_config.json").write_text(json.dumps(processor) + "\n")
    write_expected(FOLDER / name, gradients=hub_names)


def write_timm() -> None:
    arguments = {"layers": [1, 2, 1, 1], "channels": [2, 2, 3, 2]}
    model = timm.create_model("resnet50", num_classes=3, **arguments)
    randomize(model)
    folder = FOLDER / "timm"
    folder.mkdir()
    save_file(model.half().state_dict(), folder / "model.safetensors")
    config = {
        "architecture": "resnet50",
        "num_classes": 3,
        "label_names": NAMES,
        "model_args": arguments,
        "pretrained_cfg": {"input_size": [3, 40, 40], "crop_pct": 0.95, "num_classes": 1000},
    }
    (folder / "config.json").write_text(json.dumps(config) + "\n")
    write_expected(folder, gradients=False)


def processor_case(key: str, settings: Json, sizes: list[tuple[int, int]]) -> Json:
    """Returns the shape and a weighted sum of the pixel values of each size of picture."""
    with tempfile.TemporaryDirectory() as folder:
        if key == "processor":
            config: Json = {"model_type": "resnet"}
            Path(folder, "preprocessor_config.json").write_text(json.dumps(settings))
        else:
            config = {"architecture": "resnet18", "num_classes": 2, "pretrained_cfg": settings}
        Path(folder, "config.json").write_text(json.dumps(config))
        processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    results = []
    for size in sizes:
        pixels = processor(picture(*size), return_tensors="pt").pixel_values[0].double().numpy()
        total = (pixels * (noise(*pixels.shape) / 255 - 0.5)).sum()
        results.append({"size": size, "shape": pixels.shape, "sum": round(total, 5)})
    return {key: settings, "results": results}


def write_files() -> None:
    """Stores images of several modes, with the bytes that the pipeline reads from them."""
    rgba = Image.fromarray(noise(5, 7, 4))
    palette = rgba.convert("RGB").quantize(8)
    turned = Image.Exif()
    turned[0x0112] = 6
    files: dict[str, tuple[Image.Image, Json]] = {
        "gray.png": (rgba.convert("L"), {}),
        "gray-alpha.png": (rgba.convert("LA"), {}),
        "alpha.png": (rgba, {}),
        "palette.png": (palette, {"transparency": 2}),
        "palette.gif": (palette, {"transparency": 2}),
        "turned.png": (rgba.convert("RGB"), {"exif": turned}),
        "noise.jpg": (picture(48, 48), {"subsampling": 0, "quality": 90}),
    }
    (FOLDER / "files").mkdir()
    expected = {}
    for name, (image, options) in files.items():
        image.save(FOLDER / "files" / name, **options)
        read = load_image(Image.open(io.BytesIO((FOLDER / "files" / name).read_bytes())))
        expected[name] = torch.tensor(np.array(read)).permute(2, 0, 1).contiguous()
    save_file(expected, FOLDER / "files/expected.safetensors")


def main() -> None:
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    shutil.rmtree(FOLDER, ignore_errors=True)
    small = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 12, **LABELS}
    write_model(
        "vit",
        ViTConfig(num_hidden_layers=2, image_size=[12, 22], patch_size=[4, 5], **small),
        {"image_processor_type": "ViTImageProcessor", "size": {"height": 12, "width": 22}},
    )
    write_model(
        "vit-options",
        ViTConfig(
            num_hidden_layers=1,
            image_size=8,
            patch_size=4,
            qkv_bias=False,
            head_dim=3,
            hidden_act="relu",
            layer_norm_eps=0.1,
            hidden_dropout_prob=0.5,
            attention_probs_dropout_prob=0.5,
            problem_type="multi_label_classification",
            **small,
        ),
        {"size": 8},
        hub_names=False,
    )
    processor = {"feature_extractor_type": "ConvNextFeatureExtractor", "size": 33, **IMAGENET}
    stages = {"embedding_size": 4, "depths": [2, 1], **LABELS}
    write_model(
        "resnet-basic",
        ResNetConfig(
            layer_type="basic",
            hidden_sizes=[4, 6],
            downsample_in_first_stage=True,
            hidden_act="gelu",
            **stages,
        ),
        processor,
    )
    write_model(
        "resnet-bottleneck",
        ResNetConfig(hidden_sizes=[8, 14], downsample_in_bottleneck=True, **stages),
        processor,
    )
    write_timm()
    write_files()
    cases = [processor_case("processor", settings, SIZES) for settings in PROCESSORS]
    cases += [processor_case("processor", settings, SIZES[:1]) for settings in DEFAULTS]
    cases += [processor_case("timm", settings, SIZES) for settings in TIMM_PROCESSORS]
    lines = ",\n".join(json.dumps(case) for case in cases)
    (FOLDER / "preprocessing.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
