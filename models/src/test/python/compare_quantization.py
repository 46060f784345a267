"""Measures what smaller weights cost in accuracy, in Cortado and in ONNX Runtime.

It prints GPT-2's perplexity on a text, in windows of 1,024 tokens that do not overlap, and
MiniLM's Spearman correlation on a CSV file of two texts and a score. The kind "onnxruntime" is that
library's dynamic int8, with a scale for each output. Run it in the repository's root.
"""

import argparse
import csv
import math
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import logsumexp
from scipy.stats import spearmanr
from tokenizers import Tokenizer

PROGRAM = "models/src/test/java/dev/cortado/models/text/ScoreQuantization.java"
KINDS = ["float32", "int8", "int4", "onnxruntime"]
WINDOW = 1024


def tokenizer_of(model: str) -> Tokenizer:
    file = Path(model, "tokenizer.json")
    return Tokenizer.from_file(str(file)) if file.exists() else Tokenizer.from_pretrained(model)


def in_cortado(given: argparse.Namespace, *arguments: object) -> Iterator[str]:
    command = [given.launcher, PROGRAM, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield from process.stdout
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed")


def in_onnx_runtime(
    given: argparse.Namespace, model: str, causal: bool, texts: list[np.ndarray], work: Path
) -> Iterator[np.ndarray]:
    """Yields each text's logits, or the last hidden states of an encoder."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModel, AutoModelForCausalLM

    class Network(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.inner = (AutoModelForCausalLM if causal else AutoModel).from_pretrained(
                model, attn_implementation="eager"
            )

        def forward(self, ids: torch.Tensor) -> torch.Tensor:
            options = {"use_cache": False} if causal else {}
            return self.inner(ids, attention_mask=torch.ones_like(ids), **options)[0]

    floats, codes = work / "floats.onnx", work / "codes.onnx"
    example = (torch.from_numpy(texts[0][None, :8]),)
    axes = {"ids": [1]}
    torch.onnx.export(
        Network().eval(), example, floats, input_names=["ids"], dynamic_axes=axes, dynamo=False
    )
    quantize_dynamic(floats, codes, per_channel=True, reduce_range=not given.full_range)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(codes, options)
    return (session.run(None, {"ids": ids[None]})[0][0] for ids in texts)


def perplexity(given: argparse.Namespace, kind: str, work: Path) -> float:
    ids = np.array(tokenizer_of(given.gpt2).encode(given.text.read_text("utf-8")).ids)
    windows = [ids[i : i + WINDOW] for i in range(0, len(ids) - 1, WINDOW)][: given.windows]
    if kind == "onnxruntime":
        logits = in_onnx_runtime(given, given.gpt2, True, windows, work)
        losses = (
            (logsumexp(z[:-1], 1) - z[np.arange(len(w) - 1), w[1:]]).sum(dtype=float)
            for z, w in zip(logits, windows, strict=True)
        )
    else:
        np.savez(work / "ids.npz", *windows)
        losses = map(float, in_cortado(given, "losses", given.gpt2, kind, work / "ids.npz"))
    total, count = 0.0, 0
    for loss, window in zip(losses, windows, strict=True):
        total, count = total + loss, count + len(window) - 1
        if given.verbose:
            print(f"  {count} tokens: {math.exp(total / count):.4f}", flush=True)
    return math.exp(total / count)


def correlation(given: argparse.Namespace, kind: str, work: Path) -> float:
    with given.pairs.open(encoding="utf-8", newline="") as stream:
        first, second, scores = zip(*csv.reader(stream), strict=True)
    texts = [" ".join(text.split()) for text in first + second]
    if kind == "onnxruntime":
        tokenizer = tokenizer_of(given.minilm)
        tokenizer.no_padding()
        ids = [np.array(tokenizer.encode(text).ids) for text in texts]
        vectors = np.stack(
            [z.mean(0) for z in in_onnx_runtime(given, given.minilm, False, ids, work)]
        )
    else:
        lines, result = work / "texts.txt", work / "vectors.npz"
        lines.write_text("\n".join(texts), "utf-8")
        list(in_cortado(given, "embed", given.minilm, kind, lines, result))
        vectors = np.load(result)["vectors"]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (vectors[: len(first)] * vectors[len(first) :]).sum(1)
    return spearmanr(cosines, [float(score) for score in scores]).statistic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="such as ptb.test.txt")
    parser.add_argument("--pairs", type=Path, help="such as stsb-en-dev.csv")
    parser.add_argument(
        "--kinds", nargs="+", default=KINDS, choices=[*KINDS, "float16", "bfloat16"]
    )
    parser.add_argument("--windows", type=int, help="read only so many")
    parser.add_argument("--full-range", action="store_true", help="8 bits for ONNX Runtime, not 7")
    parser.add_argument("--gpt2", default="openai-community/gpt2")
    parser.add_argument("--minilm", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--launcher", default="./cortado")
    parser.add_argument("--verbose", action="store_true", help="print after each window")
    given = parser.parse_args()
    if not given.text and not given.pairs:
        parser.error("give --text, --pairs or both")
    for kind in given.kinds:
        with tempfile.TemporaryDirectory() as work:
            if given.pairs:
                print(f"{kind}: Spearman {correlation(given, kind, Path(work)):.5f}", flush=True)
            if given.text:
                print(f"{kind}: perplexity {perplexity(given, kind, Path(work)):.3f}", flush=True)


if __name__ == "__main__":
    main()
