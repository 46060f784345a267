"""Compares torchvision's detectors, imported from ONNX, with ONNX Runtime.

    pip install torch torchvision onnx onnxscript onnxruntime
    python3 io/src/test/python/compare_onnx_detectors.py FOLDER [REGEX [DEVICE [COMMAND...]]]

Each detector has seeded random weights, and goes through both of PyTorch's exporters. It runs at
several input sizes, and again with a background score so high that it detects nothing. The
arguments are those of compare_onnx_models.py. A time is the least of a few calls at the last size.
"""

import re
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

CLASSES = 5
MODELS = ["faster_rcnn-script", "mask_rcnn-script", "ssdlite-script", "ssdlite-dynamo"]
SIZES = ((240, 320), (333, 211), (480, 640))
CLASS_BIAS = r".*(cls_score|classification_head.module_list.\d.1)\.bias"
BOUND = 1e-4

RUN = """
import module java.base;
import dev.cortado.*;
import dev.cortado.io.*;

void main(String[] arguments) throws IOException {
  Device device = Device.parse(arguments[0]);
  for (String name : List.of(arguments).subList(2, arguments.length)) {
    Path file = Path.of(name);
    OnnxModel model = OnnxModel.load(file);
    model.to(device);
    Map<String, NDArray> results = new LinkedHashMap<>();
    Map<String, NDArray> inputs = Map.of();
    for (var image : ArrayFiles.read(Path.of(arguments[1])).entrySet()) {
      inputs = Map.of("image", image.getValue().to(device));
      List<NDArray> outputs = model.forward(inputs);
      for (int i = 0; i < outputs.size(); i++) {
        results.put(image.getKey() + " " + i, outputs.get(i));
      }
    }
    long least = Long.MAX_VALUE;
    // The JIT needs about 100 calls, before which a small detector takes several times as long.
    for (int call = 0; call < (name.endsWith("none.onnx") ? 0 : 130); call++) {
      try (var _ = Scope.open()) {
        long start = System.nanoTime();
        model.forward(inputs).getFirst().to(Device.cpu());
        least = Math.min(least, System.nanoTime() - start);
      }
    }
    results.put("seconds", NDArray.scalar(least / 1e9));
    ArrayFiles.write(Path.of(name + ".npz"), results);
  }
}
"""


def picture(height: int, width: int) -> np.ndarray:
    """Returns noisy rectangles, so that the features differ from place to place."""
    random = np.random.default_rng(height)
    image = random.random((3, height, width)) / 4
    for top, left, rows, columns in random.integers(0, (height, width, 90, 90), (40, 4)):
        image[:, top : top + rows, left : left + columns] += random.random((3, 1, 1)) / 4
    return image.astype("float32")


def export(name: str, exporter: str, path: Path) -> None:
    import torch
    import torchvision
    from torchvision.models import detection

    torch.manual_seed(1)
    options = {"weights": None, "weights_backbone": None, "num_classes": CLASSES}
    if name == "faster_rcnn":
        model = detection.fasterrcnn_mobilenet_v3_large_320_fpn(**options)
    elif name == "ssdlite":
        model = detection.ssdlite320_mobilenet_v3_large(**options)
    else:
        backbone = detection.backbone_utils.resnet_fpn_backbone(
            backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d
        )
        few = {"rpn_post_nms_top_n_test": 200, "box_detections_per_img": 20}
        model = detection.MaskRCNN(backbone, CLASSES, min_size=256, max_size=384, **few)
    images = [torch.from_numpy(picture(*size)) for size in SIZES]
    model.eval()
    with torch.no_grad():
        for key, parameter in model.named_parameters():
            if key.endswith("bias"):
                parameter.normal_(0, 0.1)
            elif re.search(r"cls_score|cls_logits|classification_head.module_list.\d.1", key):
                parameter *= 3
            elif "mask_fcn_logits" in key:
                # As drawn, the masks are so steep that ONNX Runtime's own optimizations move them
                # by 7e-5.
                parameter /= 10
        # Without measured statistics the features fade, and all the scores are tied.
        for module in model.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.train().momentum = 1
        model(images)
    model.eval()
    if exporter == "dynamo":
        # torch.export cannot follow the branches of batched_nms on the number of boxes. This is
        # the same function without them: each class is moved to a place of its own.
        torchvision.ops.boxes.batched_nms = lambda boxes, scores, classes, overlap: (
            torchvision.ops.nms(boxes + 1024 * classes[:, None], scores, overlap)
        )
        free = {1: torch.export.Dim.AUTO, 2: torch.export.Dim.AUTO}
        settings = {"dynamo": True, "dynamic_shapes": ([free],), "external_data": False}
    else:
        settings = {"dynamo": False, "dynamic_axes": {"image": {1: "height", 2: "width"}}}
    torch.onnx.export(model, (images[:1],), path, input_names=["image"], **settings)


def without_detections(path: Path, target: Path) -> None:
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if re.fullmatch(CLASS_BIAS, tensor.name):
            bias = onnx.numpy_helper.to_array(tensor).copy()
            bias[::CLASSES] = 1000
            tensor.CopyFrom(onnx.numpy_helper.from_array(bias, tensor.name))
    onnx.save(model, target)


def paired(ours: list[np.ndarray], theirs: list[np.ndarray]) -> list[np.ndarray]:
    """Follows ONNX Runtime's order where scores are so close that rounding decides it."""
    if len(ours[0]) != len(theirs[0]) or len(ours[0]) == 0:
        return ours
    scores = next(y for y in ours if y.ndim == 1 and y.dtype.kind == "f")
    rows = [np.column_stack([y for y in side if y.ndim <= 2]) for side in (ours, theirs)]
    order = abs(rows[0] - rows[1][:, None]).sum(2).argmin(1)
    is_tie = len(set(order)) == len(order) and abs(scores[order] - scores).max() < BOUND / 10
    return [y[order] for y in ours] if is_tie else ours


def compare(path: Path, images: dict[str, np.ndarray]) -> bool:
    """Prints the worst error as a share of its output's largest value, and tells if it passes."""
    session = onnxruntime.InferenceSession(path)
    results = np.load(f"{path}.npz")
    counts, worst = [], 0.0
    for key, image in images.items():
        outputs = session.run(None, {"image": image})
        counts.append(len(outputs[0]))
        found = paired([results[f"{key} {i}"] for i in range(len(outputs))], outputs)
        for ours, theirs in zip(found, outputs, strict=True):
            if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
                worst = np.inf
            elif theirs.size:
                error = abs(ours - theirs).max() / abs(theirs).max()
                worst = max(worst, np.nan_to_num(error, nan=np.inf))
    line = f"{path.parent.name}: {counts} detections, error {worst:.1e}"
    if path.stem != "none":
        seconds = min(timeit.repeat(lambda: session.run(None, {"image": image}), number=1))
        line += f", {results['seconds'] * 1e3:.0f} ms; ONNX Runtime {seconds * 1e3:.0f} ms"
    print(line)
    return worst <= BOUND and all((count == 0) == (path.stem == "none") for count in counts)


def main(folder: str, pattern: str = "", device: str = "cpu", *command: str) -> int:
    root = Path(folder)
    files = []
    for name in filter(re.compile(pattern).search, MODELS):
        many, none = root / name / "many.onnx", root / name / "none.onnx"
        many.parent.mkdir(parents=True, exist_ok=True)
        if not many.exists():
            export(*name.split("-"), many)
        without_detections(many, none)
        files += [many, none]
    images = {f"{height}x{width}": picture(height, width) for height, width in SIZES}
    np.savez(root / "images.npz", **images)
    (root / "Detect.java").write_text(RUN)
    arguments = [root / "Detect.java", device, root / "images.npz", *files]
    subprocess.run([*(command or ["./cortado"]), *arguments], check=True)
    onnxruntime.set_default_logger_severity(3)
    return [compare(path, images) for path in files].count(False)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
