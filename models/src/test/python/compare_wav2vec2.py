"""Compares wav2vec2 with transformers: greedy texts, and the folders that Cortado saves.

    compare_wav2vec2.py expect WORK DATA [MODEL]   writes the texts that transformers gives
    CompareWav2Vec2 WORK STEP...                   (Java) compares them, joins the files, and saves
    compare_wav2vec2.py saved WORK                 fails unless the saved folders give the same text

DATA is a folder with manifest.jsonl, whose lines have a path and a text in lower case.
"""

import json
import sys
from pathlib import Path

import soundfile
import torch
from transformers import AutoModelForCTC, AutoProcessor


def transcribe(name: str, files: list[str]) -> list[str]:
    processor = AutoProcessor.from_pretrained(name)
    model = AutoModelForCTC.from_pretrained(name).eval()
    texts = []
    for file in files:
        samples, rate = soundfile.read(file, dtype="float32")
        inputs = processor(samples, sampling_rate=rate, return_tensors="pt").input_values
        with torch.no_grad():
            texts.append(" ".join(processor.decode(model(inputs).logits[0].argmax(-1)).split()))
    return texts


def expect(work: Path, data: Path, name: str) -> None:
    rows = [json.loads(line) for line in (data / "manifest.jsonl").read_text().splitlines()]
    files = [str((data / row["path"]).resolve()) for row in rows]
    lines = zip(files, (row["text"] for row in rows), transcribe(name, files), strict=True)
    work.mkdir(exist_ok=True)
    (work / "model.txt").write_text(name)
    (work / "files.tsv").write_text("".join("\t".join(line) + "\n" for line in lines))


def saved(work: Path) -> None:
    file, _, text = (work / "files.tsv").read_text().splitlines()[2].split("\t")
    for folder in ("saved", "grown"):
        if transcribe(str(work / folder), [file]) != [text]:
            sys.exit(f"{folder} gives another text")
        print(f"{folder} gives the same text")


if __name__ == "__main__":
    if sys.argv[1] == "expect":
        model_name = sys.argv[4] if len(sys.argv) > 4 else "facebook/wav2vec2-base-960h"
        expect(Path(sys.argv[2]), Path(sys.argv[3]), model_name)
    else:
        saved(Path(sys.argv[2]))
