"""Compares language models with transformers: logits, greedy tokens and the saved folder.

    compare_decoders.py expect WORK MODEL...    writes what transformers gives
    CompareDecoders WORK MODEL...               (Java) compares with it, and saves each model
    compare_decoders.py saved WORK MODEL...     loads the saved folders in transformers

A MODEL is a folder or a name on the hub.
"""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

PROMPTS = [
    "The history of coffee begins in the highlands of",
    "def fibonacci(n):\n",
    "Café prices rose by 12% in Zürich 😀, and",
    "Once",
]
LONG = 1000


def logits(model: PreTrainedModel, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return model(ids, attention_mask=mask, position_ids=(mask.cumsum(1) - 1).clamp(0)).logits


def expect(name: str, folder: Path) -> None:
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.eos_token
    arrays = {}
    for side in ("left", "right"):
        batch = tokenizer(PROMPTS, padding=True, padding_side=side, return_tensors="pt")
        arrays[f"{side}.ids"] = batch.input_ids
        arrays[f"{side}.mask"] = batch.attention_mask
        arrays[f"{side}.logits"] = logits(model, batch.input_ids, batch.attention_mask)
    long = tokenizer(" ".join(PROMPTS * 50), return_tensors="pt").input_ids[:, :LONG]
    arrays["long.ids"] = long
    arrays["long.logits"] = model(long, logits_to_keep=1).logits.flatten()
    cases = []
    for prompt in PROMPTS:
        batch = tokenizer(prompt, return_tensors="pt")
        all_ids = model.generate(**batch, max_new_tokens=64, do_sample=False)[0]
        ids = all_ids[batch.input_ids.size(1) :].tolist()
        text = tokenizer.decode(ids, skip_special_tokens=True)
        cases.append({"prompt": prompt, "ids": ids, "text": text})
    folder.mkdir(parents=True, exist_ok=True)
    save_file(arrays, folder / "expected.safetensors")
    (folder / "greedy.json").write_text(json.dumps(cases))


def check_saved(folder: Path) -> None:
    model, report = AutoModelForCausalLM.from_pretrained(folder / "saved", output_loading_info=True)
    arrays = load_file(folder / "expected.safetensors")
    tokenizer = AutoTokenizer.from_pretrained(folder / "saved")
    tokenizer.pad_token = tokenizer.eos_token
    batch = tokenizer(PROMPTS, padding=True, padding_side="right", return_tensors="pt")
    same = torch.equal(logits(model, batch.input_ids, batch.attention_mask), arrays["right.logits"])
    print(f"{folder.name}: the saved folder gives the same logits: {same}; {report}")
    if not same or any(report.values()):
        sys.exit(1)


torch.set_grad_enabled(False)
command, work, *names = sys.argv[1:]
for each in names:
    if command == "expect":
        expect(each, Path(work) / Path(each).name)
    else:
        check_saved(Path(work) / Path(each).name)
