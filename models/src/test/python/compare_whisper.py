"""Compares Whisper with transformers: greedy texts, time, and the folder that Cortado saves.

    compare_whisper.py expect WORK DATA MODEL [COUNT]   writes what transformers gives
    CompareWhisper WORK STEP...                         (Java) compares with it, and saves the model
    compare_whisper.py saved WORK                       fails unless the saved folder gives the text

DATA is a folder with manifest.jsonl, whose lines have a path, a text, rare words and hotwords.
"""

import json
import sys
import time
from pathlib import Path

import soundfile
import torch
from transformers import AutoProcessor, WhisperForConditionalGeneration


def transcribe(name: str, files: list[str]) -> list[str]:
    processor = AutoProcessor.from_pretrained(name)
    model = WhisperForConditionalGeneration.from_pretrained(name, dtype=torch.float32)
    texts = []
    start = time.perf_counter()
    for file in files:
        samples, rate = soundfile.read(file, dtype="float32")
        features = processor(samples, sampling_rate=rate, return_tensors="pt").input_features
        texts.append(
            processor.decode(model.generate(features)[0], skip_special_tokens=True).strip()
        )
    print(f"{len(files)} files in {time.perf_counter() - start:.1f} s")
    return texts


def expect(work: Path, data: Path, name: str, count: int | None) -> None:
    rows = [json.loads(line) for line in (data / "manifest.jsonl").read_text().splitlines()][:count]
    files = [str((data / row["path"]).resolve()) for row in rows]
    texts = transcribe(name, files)
    cases = [r | {"path": f, "greedy": t} for r, f, t in zip(rows, files, texts, strict=True)]
    work.mkdir(parents=True, exist_ok=True)
    (work / "expected.json").write_text(json.dumps({"model": name, "files": cases}))


def saved(work: Path) -> None:
    cases = json.loads((work / "expected.json").read_text())["files"][:2]
    texts = transcribe(str(work / "saved"), [case["path"] for case in cases])
    same = texts == [case["greedy"] for case in cases]
    print(f"the saved folder gives the same text: {same}")
    sys.exit(0 if same else 1)


command, folder, *rest = sys.argv[1:]
if command == "expect":
    expect(Path(folder), Path(rest[0]), rest[1], int(rest[2]) if rest[2:] else None)
else:
    saved(Path(folder))
