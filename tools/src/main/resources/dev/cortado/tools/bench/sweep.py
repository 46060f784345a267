"""Times the cases of sweep.txt in PyTorch. Each is one operator, so there is nothing to compile.

Usage: PYTHON sweep.py CASE... [--smoke]. It prints what peer.py prints, a line for each case.
"""

import json
import statistics
import sys
from collections.abc import Callable
from functools import partial

# This comes first, since it restarts Python in the environment that suits PyTorch.
from peer import prepare_cpu, times

# isort: split
import torch
from torch import Tensor

OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "matmul": torch.matmul,
    "sum": lambda x, axis: x.sum(axis),
    "max": lambda x, axis: x.amax(axis),
    "argmax": lambda x, axis: x.argmax(axis),
    "variance": lambda x, axis: x.var(axis),
    "add": torch.add,
    "copy": lambda x: x.contiguous(),
    "take": lambda x, indices, axis: x.index_select(axis, indices),
    "gather": lambda x, indices, axis: x.gather(axis, indices),
    "conv": torch.nn.functional.conv2d,
}


def array(word: str) -> Tensor:
    word, _, bound = word.partition(":")
    word, _, order = word.partition("/")
    sizes = [int(size) for size in word.split("x")]
    made = torch.randint(int(bound), sizes) if bound else torch.randn(sizes)
    return made.permute([int(axis) for axis in order]) if order else made


def measure(case: str, thread_counts: list[int], seconds: float) -> dict[str, object]:
    operation, *words = case.split()
    arrays = [array(word) for word in words if "=" not in word]
    options = {name: int(value) for name, value in (w.split("=") for w in words if "=" in w)}
    step = partial(OPERATIONS[operation], *arrays, **options)
    medians: list[float] = []
    for threads in thread_counts:
        torch.set_num_threads(threads)
        times(step, seconds / 2, at_least=1)
        medians.append(statistics.median(times(step, seconds, at_least=5)))
    return {"name": case, "millis": min(medians), "mode": "eager", "notes": []}


def main() -> None:
    thread_counts = prepare_cpu()
    seconds = 0 if "--smoke" in sys.argv else 0.4
    for case in sys.argv[1:]:
        if case != "--smoke":
            print(json.dumps(measure(case, thread_counts, seconds)), flush=True)


if __name__ == "__main__":
    main()
