"""Trains the recipe of the example fine-tune in PyTorch, to compare its F1, time and memory.

Usage: fine_tune.py MODEL TRAIN.conll VALIDATION.conll [--seed N] [--lora]. For PyTorch's best time,
set MALLOC_MMAP_THRESHOLD_ and MALLOC_TRIM_THRESHOLD_ to 4000000000. If MODEL is a folder that
RecordFineTuning.java wrote, the head and the batches are Cortado's, and only dropout differs.
"""

import argparse
import itertools
import json
import random
import resource
import time
from pathlib import Path

import torch
from seqeval.metrics import f1_score
from torch import Tensor, nn
from transformers import AutoModelForTokenClassification, AutoTokenizer

EPOCHS = 3
BATCH = 16
IGNORED = -100

Sentence = tuple[list[str], list[str]]
Sample = tuple[list[int], list[int]]


def read(file: Path) -> list[Sentence]:
    sentences: list[Sentence] = [([], [])]
    for line in file.read_text(encoding="utf-8").split("\n"):
        if line.strip():
            cells = line.split("\t")
            sentences[-1][0].append(cells[0])
            sentences[-1][1].append(cells[-1])
        elif sentences[-1][0]:
            sentences.append(([], []))
    return [sentence for sentence in sentences if sentence[0]]


def first_tokens(word_ids: list[int | None]) -> dict[int, int]:
    """Maps each word that has tokens to the position of its first."""
    first: dict[int, int] = {}
    for position, word in enumerate(word_ids):
        if word is not None:
            first.setdefault(word, position)
    return first


def bucketed(samples: list[Sample], rng: random.Random) -> list[list[Sample]]:
    """Groups by length as Cortado's DataLoader does, so that both sides pad alike."""
    order = sorted(rng.sample(samples, len(samples)), key=lambda sample: len(sample[0]))
    ranks = sorted(range(len(order)), key=lambda rank: rank + rng.random() * 2 * BATCH)
    batches = [[order[r] for r in ranks[i : i + BATCH]] for i in range(0, len(ranks), BATCH)]
    rng.shuffle(batches)
    return batches


def recorded(file: Path, samples: list[Sample]) -> list[list[Sample]]:
    """Finds each recorded batch among this side's samples, whose labels may differ for one text."""
    by_ids: dict[tuple[int, ...], dict[tuple[int, ...], Sample]] = {}
    for sample in samples:
        by_ids.setdefault(tuple(sample[0]), {})[tuple(sample[1])] = sample
    return [
        next(
            list(batch)
            for batch in itertools.product(*(by_ids[tuple(ids)].values() for ids in rows))
            if [label for _, labels in batch for label in labels if label != IGNORED] == targets
        )
        for rows, targets in map(json.loads, file.read_text().splitlines())
    ]


def pad(rows: list[list[int]], value: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [value] * (width - len(row)) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("train", type=Path)
    parser.add_argument("validation", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lora", action="store_true")
    args = parser.parse_args()
    start, start_cpu = time.perf_counter(), time.process_time()
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)
    rng = random.Random(args.seed)

    train, validation = read(args.train), read(args.validation)
    labels = sorted({label for _, tags in train for label in tags})
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model: nn.Module = AutoModelForTokenClassification.from_pretrained(
        args.model, num_labels=len(labels), attn_implementation="sdpa"
    )
    if args.lora:
        from peft import LoraConfig, get_peft_model

        targets = ["query", "key", "value", "dense"]
        config = LoraConfig(r=8, lora_alpha=16, target_modules=targets, task_type="TOKEN_CLS")
        model = get_peft_model(model, config)

    def encode(words: list[str]) -> tuple[list[int], dict[int, int]]:
        encoding = tokenizer(words, is_split_into_words=True)
        return encoding["input_ids"], first_tokens(encoding.word_ids())

    samples: list[Sample] = []
    for words, tags in train:
        ids, first = encode(words)
        targets = [IGNORED] * len(ids)
        for word, position in first.items():
            targets[position] = labels.index(tags[word])
        samples.append((ids, targets))
    held_out = sorted(((*encode(w), tags) for w, tags in validation), key=lambda s: len(s[0]))

    def logits(rows: list[list[int]]) -> Tensor:
        mask = pad([[1] * len(row) for row in rows], 0)
        return model(input_ids=pad(rows, tokenizer.pad_token_id), attention_mask=mask).logits

    def evaluate() -> float:
        model.eval()
        predicted = []
        with torch.inference_mode():
            for i in range(0, len(held_out), BATCH):
                batch = held_out[i : i + BATCH]
                best = logits([ids for ids, _, _ in batch]).argmax(-1).tolist()
                for row, (_, first, tags) in zip(best, batch, strict=True):
                    words = range(len(tags))
                    predicted.append([labels[row[first[w]]] if w in first else "O" for w in words])
        return f1_score([tags for _, _, tags in held_out], predicted)

    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    rate = 1e-3 if args.lora else 2e-4
    optimizer = torch.optim.AdamW(parameters, rate, weight_decay=0.01, fused=True)
    steps = EPOCHS * -(-len(samples) // BATCH)
    warm_up = steps // 10
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda s: min((s + 1) / (warm_up + 1), (steps - s) / (steps - warm_up))
    )
    record = Path(args.model, "batches.jsonl")
    if record.exists():
        epochs = list(itertools.batched(recorded(record, samples), steps // EPOCHS))
    else:
        epochs = [bucketed(samples, rng) for _ in range(EPOCHS)]
    for epoch, batches in enumerate(epochs):
        model.train()
        losses = []
        for batch in batches:
            loss = nn.functional.cross_entropy(
                logits([ids for ids, _ in batch]).flatten(0, 1),
                pad([targets for _, targets in batch], IGNORED).flatten(),
            )
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {sum(losses) / len(losses):.4f}, F1 {evaluate():.2%}")
    print(
        f"after the imports: {time.perf_counter() - start:.0f} s,"
        f" {time.process_time() - start_cpu:.0f} s of CPU;"
        f" resident peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB"
    )


if __name__ == "__main__":
    main()
