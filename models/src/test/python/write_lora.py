"""Writes PEFT's adapters for the tiny models, with their outputs, for PeftAdaptersTest.

Needs transformers and peft. With the argument --check, it instead has them load the adapters and
the merged models that the test leaves in target/lora.
"""

import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file

RESOURCES = Path(__file__).resolve().parents[1] / "resources"
WRITTEN = Path(__file__).resolve().parents[3] / "target" / "lora"
SEQUENCE = "SequenceClassification"
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "encoders/bert": (SEQUENCE, {"task_type": "SEQ_CLS", "use_rslora": True}),
    "encoders/distilbert": (SEQUENCE, {"task_type": "SEQ_CLS", "target_modules": ["q_lin"]}),
    "encoders/roberta": (SEQUENCE, {"task_type": "SEQ_CLS", "target_modules": "all-linear"}),
    "encoders/mpnet": (SEQUENCE, {"target_modules": "all-linear"}),
    "decoders/gpt2": ("CausalLM", {"target_modules": "all-linear", "fan_in_fan_out": True}),
    "decoders/llama": ("CausalLM", {"target_modules": "all-linear"}),
    "vision/vit": (
        "ImageClassification",
        {"target_modules": "all-linear", "modules_to_save": ["classifier"]},
    ),
}


def load(folder: Path, head: str) -> torch.nn.Module:
    return getattr(transformers, "AutoModelFor" + head).from_pretrained(folder, dtype=torch.float32)


def write(name: str, head: str, options: dict[str, Any]) -> None:
    torch.manual_seed(1)
    base = load(RESOURCES / name, head)
    if head == "ImageClassification":
        size = base.config.image_size
        sides = [size, size] if isinstance(size, int) else size
        inputs = torch.randn(1, base.config.num_channels, *sides)
    else:
        inputs = torch.randint(2, min(30, base.config.vocab_size), (2, 3))
    model = get_peft_model(base, LoraConfig(r=2, lora_alpha=3, **options)).eval()
    folder = RESOURCES / "lora" / Path(name).name
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.requires_grad:
                parameter.normal_(0, 0.3)
        model.peft_config["default"].base_model_name_or_path = None
        model.save_pretrained(folder, save_embedding_layers=False)
        save_file({"inputs": inputs, "logits": model(inputs).logits}, folder / "case.safetensors")
    (folder / "README.md").unlink()


def check(name: str, head: str) -> None:
    short = Path(name).name
    case = load_file(RESOURCES / "lora" / short / "case.safetensors")
    adapted = PeftModel.from_pretrained(load(RESOURCES / name, head), WRITTEN / short / "adapter")
    for model in adapted, load(WRITTEN / short / "merged", head):
        with torch.no_grad():
            logits = model.eval()(case["inputs"]).logits
        error = ((logits - case["logits"]).abs().max() / case["logits"].abs().max()).item()
        print(f"{short}, {type(model).__name__}: {error:.1e} of the largest logit")
        assert error < 1e-4


def main() -> None:
    transformers.logging.disable_progress_bar()
    for name, (head, options) in CASES.items():
        if "--check" in sys.argv:
            check(name, head)
        else:
            write(name, head, options)


if __name__ == "__main__":
    main()
