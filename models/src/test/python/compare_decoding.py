"""Compares n-gram scores with KenLM, and beam search with pyctcdecode and flashlight-text.

    compare_decoding.py logits DATA WORK           runs wav2vec2-base-960h on DATA/librispeech
    compare_decoding.py scores DATA WORK JAVA...   scores DATA/ptb with KenLM and with Cortado
    compare_decoding.py speed DATA WORK JAVA...    word errors and time of the three decoders
    compare_decoding.py hotwords DATA WORK JAVA... errors on the rare words and on the others

JAVA is a command that runs CompareDecoding.java, such as ./cortado and its path. The first step
needs transformers and soundfile, and the others numpy<2, kenlm, pyctcdecode and flashlight-text.
"""

import json
import math
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

MODEL = "facebook/wav2vec2-base-960h"
TOKENS = ["<pad>", "<s>", "</s>", "<unk>", *"|ETAONIHSRDLUMWCFGYPBVK'XJQZ"]
WIDTHS = (16, 100)
ROUNDS = 5
WEIGHT = 0.5
# The default, and the one with which both decoders did best with a word list on other speech.
BONUS, LIST_BONUS = 1, -4
# How far below the best score Cortado keeps a hypothesis, without a word list and with one.
MARGIN, LIST_MARGIN = 8, 200
Sample = dict[str, Any]
Decoder = Callable[[np.ndarray], str]


def manifest(data: Path) -> list[Sample]:
    lines = (data / "librispeech/manifest.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def write_logits(data: Path, work: Path) -> None:
    import soundfile
    import torch
    from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

    processor = Wav2Vec2Processor.from_pretrained(MODEL)
    model = Wav2Vec2ForCTC.from_pretrained(MODEL).eval()
    (work / "logits").mkdir(parents=True, exist_ok=True)
    for sample in manifest(data):
        sound, rate = soundfile.read(data / "librispeech" / sample["path"], dtype="float32")
        with torch.no_grad():
            logits = model(**processor(sound, sampling_rate=rate, return_tensors="pt")).logits
        np.save(work / "logits" / Path(sample["path"]).stem, logits[0].numpy())


def normalized(samples: list[Sample], logits: Path, work: Path) -> list[Sample]:
    """Points each sample at a file of its log-probabilities."""
    (work / "normalized").mkdir(parents=True, exist_ok=True)
    for sample in samples:
        name = Path(sample["path"]).stem + ".npy"
        values = np.load(logits / name)
        sample["path"] = str(work / "normalized" / name)
        np.save(sample["path"], values - np.logaddexp.reduce(values, axis=1, keepdims=True))
    return samples


def cortado(java: list[str], data: Path, work: Path, order: int = 3, **job: object) -> list[Any]:
    arpa = work / f"ptb-{order}.arpa"
    if not arpa.exists():
        job |= {"estimate": str(data / "ptb/ptb.train.txt"), "order": order}
    (work / "job.json").write_text(json.dumps(job | {"arpa": str(arpa), "tokens": TOKENS}))
    output = subprocess.run([*java, work / "job.json"], check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in output.splitlines() if line[:1] in b"[{"]


def mistakes(reference: list[str], text: list[str]) -> list[str]:
    """Returns the reference's word for each substitution and deletion, and each inserted word."""
    row = [text[:j] for j in range(len(text) + 1)]
    for word in reference:
        above, row = row, [[*row[0], word]]
        for j, heard in enumerate(text):
            same = above[j] if heard == word else [*above[j], word]
            row.append(min(same, [*above[j + 1], word], [*row[j], heard], key=len))
    return row[-1]


def errors(samples: list[Sample], texts: list[str], hotwords: str = "hotwords") -> str:
    """Word error rates on all words, and on biased and unbiased ones as in Le et al. (2021)."""
    wrong, total = [0, 0], [0, 0]
    for sample, text in zip(samples, texts, strict=True):
        reference, biased = sample["text"].split(), set(sample[hotwords])
        for word in reference:
            total[word in biased] += 1
        for word in mistakes(reference, text.lower().split()):
            wrong[word in biased] += 1
    parts = ("all", sum(wrong), sum(total)), ("rare", wrong[1], total[1])
    parts += (("other", wrong[0], total[0]),)
    return "  ".join(f"{name} {bad}/{count} = {bad / count:.2%}" for name, bad, count in parts)


def compare_scores(java: list[str], data: Path, work: Path) -> None:
    import kenlm

    text = data / "ptb/ptb.test.txt"
    lines = text.read_text().splitlines()
    for order in (3, 5):
        (scores,) = cortado(java, data, work, order, score=str(text))
        model = kenlm.Model(str(work / f"ptb-{order}.arpa"))
        expected = [sum(score for score, _, _ in model.full_scores(line)) for line in lines]
        worst = np.abs(np.subtract(scores, expected)).max()
        perplexity = 10 ** (-sum(scores) / sum(len(line.split()) + 1 for line in lines))
        print(f"order {order}: perplexity {perplexity:.1f}, differs from KenLM by {worst:.1e}")
        assert worst < 1e-4


def pyctcdecode(arpa: Path, words: list[str], width: int, margin: float) -> Decoder:
    from pyctcdecode import build_ctcdecoder

    labels = [token.lower() for token in TOKENS]
    decoder = build_ctcdecoder(labels, str(arpa), words, alpha=WEIGHT, beta=BONUS)
    return lambda frames: decoder.decode(frames, beam_width=width, beam_prune_logp=-margin)


def flashlight(
    arpa: Path, words: list[str], width: int, bonus: float, margin: float, sums: bool
) -> Decoder:
    from flashlight.lib.text import decoder as fl
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    space = TOKENS.index("|")
    dictionary = Dictionary([*words, "<unk>"])
    model = KenLM(str(arpa), dictionary)
    trie = fl.Trie(len(TOKENS), space)
    for index, word in enumerate(words):
        spelling = [TOKENS.index(letter) for letter in word.upper()]
        trie.insert([*spelling, space], index, model.score(model.start(False), index)[1])
    trie.smear(fl.SmearingMode.MAX)
    # Its weight multiplies logarithms to base 10.
    options = fl.LexiconDecoderOptions(
        beam_size=width,
        beam_size_token=len(TOKENS),
        beam_threshold=margin,
        lm_weight=WEIGHT * math.log(10),
        word_score=bonus,
        unk_score=-math.inf,
        sil_score=0,
        log_add=sums,
        criterion_type=fl.CriterionType.CTC,
    )
    decoder = fl.LexiconDecoder(options, trie, model, space, 0, len(words), [], False)

    def decode(frames: np.ndarray) -> str:
        best = decoder.decode(frames.ctypes.data, *frames.shape)[0]
        return " ".join(words[index] for index in best.words if index >= 0)

    return decode


def compare_speed(java: list[str], data: Path, work: Path, samples: list[Sample]) -> None:
    frames = [np.load(sample["path"]) for sample in samples]
    vocabulary = set((data / "ptb/ptb.train.txt").read_text().split())
    words = sorted(word for word in vocabulary if word.islower() and set(word.upper()) <= {*TOKENS})
    arpa = work / "ptb-3.arpa"

    def report(name: str, width: int, texts: list[str], seconds: float) -> None:
        each = 1e6 * seconds / sum(map(len, frames))
        print(f"{name:48} beam {width:3} {each:7.1f} us a frame  {errors(samples, texts)}")

    def measure(name: str, width: int, decode: Decoder) -> None:
        times = []
        for _ in range(2):
            start = time.process_time()
            texts = [decode(each) for each in frames]
            times.append(time.process_time() - start)
        report(name, width, texts, min(times))

    for width in WIDTHS:
        run = {"width": width, "model": True, "weight": WEIGHT, "rounds": ROUNDS}
        # A round of the first takes a few hundredths of a second, and the JIT needs longer.
        runs = [run | {"bonus": BONUS, "rounds": 10 * ROUNDS}]
        runs += [run | {"bonus": bonus, "words": words} for bonus in (BONUS, LIST_BONUS)]
        free, *listed = cortado(java, data, work, samples=samples, runs=runs)
        report("Cortado", width, **free)
        # Each peer runs with its usual pruning and with Cortado's.
        for margin in (10, MARGIN):
            measure(f"pyctcdecode, margin {margin}", width, pyctcdecode(arpa, words, width, margin))
        # flashlight-text's decoder with a word-level model gives only the words of its lexicon.
        for bonus, result in zip((BONUS, LIST_BONUS), listed, strict=True):
            report(f"Cortado, word list, bonus {bonus}", width, **result)
            for margin, sums in ((25, False), (LIST_MARGIN, True)):
                paths = "all paths" if sums else "best path"
                name = f"flashlight-text, bonus {bonus}, margin {margin}, {paths}"
                measure(name, width, flashlight(arpa, words, width, bonus, margin, sums))


def compare_hotwords(java: list[str], data: Path, work: Path, samples: list[Sample]) -> None:
    runs = {
        "greedy": {},
        "hotwords": {"hotwords": "hotwords"},
        "language model": {"model": True},
        "both": {"hotwords": "hotwords", "model": True},
    }
    timed = [run | {"rounds": ROUNDS} for run in runs.values()]
    for name, run in zip(runs, cortado(java, data, work, samples=samples, runs=timed), strict=True):
        print(f"{name:15} {run['seconds']:.3f} s  {errors(samples, run['texts'])}")


def main(step: str, data: Path, work: Path, java: list[str]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    if step == "logits":
        write_logits(data, work)
    elif step == "scores":
        compare_scores(java, data, work)
    else:
        compare = {"speed": compare_speed, "hotwords": compare_hotwords}[step]
        compare(java, data, work, normalized(manifest(data), work / "logits", work))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve(), sys.argv[4:])
