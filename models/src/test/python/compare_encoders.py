"""Compares models of the BERT family with transformers and sentence-transformers.

    compare_encoders.py expect WORK MODEL...    writes what the references give
    CompareEncoders WORK                        (Java) compares with it, and saves each model
    compare_encoders.py saved WORK              loads the saved folders in the references
    compare_encoders.py stsb MODEL CSV          prints the Spearman correlation, as EmbedStsb does

A MODEL is a folder or a name on the hub. Its config decides the task.
"""

import csv
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy
import torch
import transformers
from safetensors.torch import save_file
from scipy.stats import spearmanr
from sentence_transformers import CrossEncoder, SentenceTransformer

QUERY = "How many people live in Berlin?"
TEXTS = [
    "Berlin had 3,520,031 registered inhabitants in 2019.",
    "A cat.",
    "  Angela Merkel met Wolfgang Schäuble of the CDU in Düsseldorf, and hated the café. ",
    "",
    "Москва, 東京 and São Paulo are bigger than the New York of F. Scott Fitzgerald!",
    "The Rhine flows past Basel, Mainz and Cologne on its way to the North Sea. " * 6,
]


def task_of(model: str) -> str:
    config = transformers.AutoConfig.from_pretrained(model)
    kind = (config.architectures or [""])[0]
    if kind.endswith("ForTokenClassification"):
        return "tokens"
    if kind.endswith("ForSequenceClassification"):
        return "rerank" if config.num_labels == 1 else "classify"
    return "embed"


def run_task(task: str, model: str) -> dict[str, Any]:
    """Returns the task's results as a list of labels and a list of numbers."""
    if task == "embed":
        return {"numbers": SentenceTransformer(model).encode(TEXTS).flatten().tolist()}
    if task == "rerank":
        return {"numbers": CrossEncoder(model).predict([(QUERY, t) for t in TEXTS]).tolist()}
    if task == "classify":
        found = transformers.pipeline("text-classification", model)(TEXTS)
        labels = [item["label"] for item in found]
    else:
        tagger = transformers.pipeline("ner", model, aggregation_strategy="first")
        found = [entity for entities in tagger(TEXTS) for entity in entities]
        labels = [f"{item['entity_group']} {item['start']} {item['end']}" for item in found]
    return {"labels": labels, "numbers": [float(item["score"]) for item in found]}


def expect(work: Path, model: str) -> None:
    task, name = task_of(model), Path(model).name
    heads = {"embed": "", "tokens": "ForTokenClassification"}
    loader = getattr(transformers, "AutoModel" + heads.get(task, "ForSequenceClassification"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    batch = tokenizer(TEXTS, TEXTS[1:] + TEXTS[:1], padding=True, return_tensors="pt")
    with torch.no_grad():
        output = loader.from_pretrained(model)(**batch)[0]
    save_file({**batch, "output": output}, work / f"{name}.safetensors")
    case = {"model": model, "task": task, "query": QUERY, "texts": TEXTS} | run_task(task, model)
    (work / f"{name}.json").write_text(json.dumps(case))


def check_saved(file: Path) -> bool:
    case = json.loads(file.read_text())
    result = run_task(case["task"], str(file.with_suffix("")))
    error = numpy.abs(numpy.subtract(result["numbers"], case["numbers"])).max()
    print(f"{file.stem}: the saved folder differs by {error:.1e}")
    return bool(error < 1e-5) and result.get("labels") == case.get("labels")


def stsb(name: str, file: str) -> None:
    with open(file, encoding="utf-8", newline="") as stream:
        first, second, scores = zip(*csv.reader(stream), strict=True)
    model = SentenceTransformer(name, device="cpu")
    for _ in range(3):
        start = time.perf_counter()
        vectors = model.encode([*first, *second], normalize_embeddings=True)
        seconds = time.perf_counter() - start
        cosines = (vectors[: len(first)] * vectors[len(first) :]).sum(1)
        correlation = spearmanr(cosines, [float(score) for score in scores]).statistic
        print(f"Spearman {correlation:.6f}, {len(vectors)} texts in {seconds:.2f} s")


def main() -> None:
    match sys.argv[1:]:
        case ["expect", work, *models]:
            Path(work).mkdir(parents=True, exist_ok=True)
            for model in models:
                expect(Path(work), model)
        case ["saved", work]:
            passed = [check_saved(file) for file in sorted(Path(work).glob("*.json"))]
            sys.exit(0 if passed and all(passed) else "a saved folder differs, or there is none")
        case ["stsb", model, file]:
            stsb(model, file)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
