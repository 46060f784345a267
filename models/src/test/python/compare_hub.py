"""Checks that Cortado and Python's client can share a cache of models.

    compare_hub.py [COMMAND...]

COMMAND embeds a text, and is `./cortado run` by default. Each side downloads a model into an empty
cache, from which the other loads it offline. Then both download into one cache at the same time.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from huggingface_hub import scan_cache_dir, snapshot_download

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "A cat sat on the mat."
EMBED = f"""
import json
from sentence_transformers import SentenceTransformer
print(json.dumps({{"embedding": SentenceTransformer({MODEL!r}).encode({TEXT!r}).tolist()}}))
"""


def embed(command: list[str], cache: Path, offline: bool) -> list[float]:
    environment = os.environ | {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": str(int(offline))}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output.splitlines()[-1])["embedding"]


def check(title: str, cache: Path, embeddings: list[list[float]]) -> None:
    """Compares the embeddings, and has Python's client inspect the cache."""
    difference = max(max(values) - min(values) for values in zip(*embeddings, strict=True))
    assert difference < 1e-5, difference
    report = scan_cache_dir(cache)
    assert not report.warnings, report.warnings
    (model,) = report.repos
    blobs = list((model.repo_path / "blobs").iterdir())
    for blob in blobs:
        content = blob.read_bytes()
        git_hash = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
        assert blob.name in (git_hash, hashlib.sha256(content).hexdigest()), blob
    print(f"{title}: {len(blobs)} valid blobs, embeddings within {difference:.1e}")


def main() -> None:
    cortado = [*(sys.argv[1:] or ["./cortado", "run"]), MODEL, "--json", TEXT]
    python = [sys.executable, "-c", EMBED]
    with tempfile.TemporaryDirectory() as folder:
        for title, first, second in [("Cortado", cortado, python), ("Python", python, cortado)]:
            cache = Path(folder, title)
            embeddings = [embed(first, cache, offline=False), embed(second, cache, offline=True)]
            check(f"Downloaded by {title}", cache, embeddings)

        # Python takes seconds to import, so this process plays its part in the race.
        cache = Path(folder, "both")
        with ThreadPoolExecutor() as threads:
            runs = [threads.submit(embed, cortado, cache, offline=False) for _ in range(2)]
            while not any(run.done() for run in runs) and not any(
                cache.glob("*/blobs/*.cortado.*")
            ):
                time.sleep(0.01)
            snapshot_download(MODEL, cache_dir=cache, allow_patterns=["*.json", "*.safetensors"])
        check("Downloaded by both at once", cache, [run.result() for run in runs])


if __name__ == "__main__":
    main()
