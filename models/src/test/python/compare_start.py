"""Times a new process from its start to a printed embedding, with the model cached.

compare_start.py [RUNS]

Run it from the project's folder. The two sides take turns, after a run of each that fills the
caches. Online, both ask the hub whether the model has changed; Cortado skips that for ten minutes
after an answer, so its record of the last one is made to look old.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "A cat."
BRANCH = Path(HF_HUB_CACHE, "models--" + MODEL.replace("/", "--"), "refs/main")
EMBED = f"""
import json
from sentence_transformers import SentenceTransformer
print(json.dumps({{"embedding": SentenceTransformer("{MODEL}").encode("{TEXT}").tolist()}}))
"""


def run(command: list[str], offline: bool) -> tuple[float, list[float]]:
    environment = os.environ | {"HF_HUB_OFFLINE": str(int(offline))}
    if not offline and BRANCH.exists():
        os.utime(BRANCH, (0, 0))
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        line = process.stdout.readline()
        seconds = time.perf_counter() - start
    return seconds, json.loads(line)["embedding"]


def main() -> None:
    cortado = ["./cortado", "run", MODEL, "--json", TEXT]
    python = [sys.executable, "-u", "-c", EMBED]
    ours, theirs = run(cortado, offline=False)[1], run(python, offline=False)[1]
    assert max(abs(a - b) for a, b in zip(ours, theirs, strict=True)) < 1e-5
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    for offline in [True, False]:
        times = [(run(cortado, offline)[0], run(python, offline)[0]) for _ in range(runs)]
        medians = [statistics.median(seconds) for seconds in zip(*times, strict=True)]
        print(f"offline {offline}: Cortado {medians[0]:.2f} s, Python {medians[1]:.2f} s")


if __name__ == "__main__":
    main()
