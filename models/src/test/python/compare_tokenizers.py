"""Compares Cortado's tokenizers with AutoTokenizer, and times both on one thread.

Each MODEL is a folder or a hub name. The word `tiny` stands for the tokenizers that
write_tokenizers.py trains, one for each part and setting.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from tokenizer_cases import POINTS, WORDS, Auto, cases, describe, header, reference, texts
from write_tokenizers import variants, write_folder

CHECKER = Path(__file__).parents[1] / "java/dev/cortado/models/text/TokenizerCases.java"
FILES = ["tokenizer*.json", "config.json", "*_tokens*.json", "vocab.*", "merges.txt"]


def folders(names: list[str], scratch: Path) -> Iterator[tuple[str, Path]]:
    for name in names:
        if name == "tiny":
            for index, (variant, contents) in enumerate(variants()):
                yield variant, write_folder(scratch / str(index), contents)
        elif Path(name).is_dir():
            yield Path(name).name, Path(name).resolve()
        else:
            yield name, Path(snapshot_download(name, allow_patterns=FILES))


def every_point(auto: Auto) -> Iterator[dict[str, Any]]:
    """Yields each code point between letters, before a digit and before a combining mark."""
    for start in range(0, len(POINTS), 256):
        points = POINTS[start : start + 256]
        # Planes 4 to 13 are empty, and 15 and 16 private: a few of each block stand for all.
        if "\U00040000" < points[0] < "\U000dff00" or points[0] > "\U000f0000":
            points = points[-1:]
        text = "".join(f"a{c}a {c}1{c}\u0323" for c in points)
        yield {"text": text, **describe(auto.backend_tokenizer.encode(text), [text])}


def timings(auto: Auto) -> Iterator[dict[str, Any]]:
    """Yields texts to time, with the least CPU time that the reference takes for them."""
    rng = random.Random(0)
    english = WORDS[: WORDS.index("Le")]
    samples = {
        "English": [" ".join(rng.choices(english, k=100)) for _ in range(500)],
        "mixed": texts(5000, 1, []),
    }
    for name, sample in samples.items():
        seconds = []
        for _ in range(3):
            start = time.process_time()
            auto.backend_tokenizer.encode_batch(sample)
            seconds.append(time.process_time() - start)
        yield {"timing": name, "texts": sample, "seconds": min(seconds)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", metavar="MODEL", nargs="+")
    parser.add_argument("--count", type=int, default=100_000, help="seeded texts for each model")
    parser.add_argument("--all-points", action="store_true", help="also try every code point")
    parser.add_argument("--time", action="store_true", help="also time both")
    parser.add_argument("--launcher", default="./cortado", help="what runs a Java source file")
    parser.add_argument("--output", type=Path, help="keep the cases in this file")
    args = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    with tempfile.TemporaryDirectory() as scratch:
        output = args.output or Path(scratch) / "cases.jsonl"
        with output.open("w") as out:
            for name, folder in folders(args.models, output.with_suffix("")):
                auto = reference(folder)
                for lines in (
                    [header(name, auto, folder=str(folder))],
                    cases(auto, args.count, seed=16, every=5),
                    every_point(auto) if args.all_points else [],
                    timings(auto) if args.time else [],
                ):
                    out.writelines(json.dumps(line) + "\n" for line in lines)
        return subprocess.call([*shlex.split(args.launcher), CHECKER, output])


if __name__ == "__main__":
    sys.exit(main())
