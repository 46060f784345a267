"""Times a new process from its start to a printed embedding, with the model cached.

compare_start.py [RUNS]

Run it from the project's folder. The two sides take turns, after a run of each that fills the
caches. Python is timed offline, which spares it its requests to the hub.
"""

import json
import os
import statistics
import subprocess
import sys
import time

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "A cat."
EMBED = f"""
import json
from sentence_transformers import SentenceTransformer
print(json.dumps({{"embedding": SentenceTransformer("{MODEL}").encode("{TEXT}").tolist()}}))
"""


def run(command: list[str], offline: bool) -> tuple[float, list[float]]:
    environment = os.environ | {"HF_HUB_OFFLINE": str(int(offline))}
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
    times = [(run(cortado, False)[0], run(python, True)[0]) for _ in range(runs)]
    for name, seconds in zip(["Cortado", "Python"], zip(*times, strict=True), strict=True):
        print(f"{name}: {statistics.median(seconds):.2f} s, at most {max(seconds):.2f}")


if __name__ == "__main__":
    main()
