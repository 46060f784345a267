"""Times Cortado's benchmark workloads in PyTorch, with its fastest settings.

Usage: PYTHON peer.py NAME... [OPTION...]; --help lists the options.

Prints a line of JSON for each workload: "millis" is the best median over the modes tried, "mode"
says which that was, and "notes" lists any caveats.
"""

import argparse
import json
import os
import signal
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

BIN = os.path.dirname(sys.executable)
BEST_ENVIRONMENT = {
    # Without these, glibc hands big blocks back to the system, and page faults double some times.
    "MALLOC_MMAP_THRESHOLD_": "4000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    # With another g++ than its environment's, torch.compile silently drops its vector code.
    "PATH": os.pathsep.join([BIN, os.environ.get("PATH", os.defpath)]),
}

# The C library reads its settings at start-up, so only a new process can have them.
if "CORTADO_PEER_READY" not in os.environ:
    environment = os.environ | BEST_ENVIRONMENT | {"CORTADO_PEER_READY": "1"}
    os.execve(sys.executable, [sys.executable, *sys.argv], environment)

import torch  # noqa: E402
from torch import Tensor, nn  # noqa: E402
from torch.optim import Optimizer  # noqa: E402

GPU_COMPILE_SECONDS = 120
CLASSES = 29
# Modes that are reported, but are no peer.
BESIDE = "CTranslate2"

Step = Callable[[], object]
# Given to a workload to wrap its function: torch.compile, or nothing.
Wrap = Callable[[Callable[..., Tensor]], Callable[..., Tensor]]
Workload = Callable[[Wrap, "Setting"], Step]
# Other ways to do a workload's job on a CPU, by the name of their mode. They are never compiled.
Rivals = dict[str, Callable[["Setting"], Step]]


@dataclass(frozen=True)
class Setting:
    """Where the workloads run, at what size, and how long they are given."""

    device: torch.device
    smoke: bool = False
    compile_only: bool = False
    compile_limit: int = 0
    speech: Path | None = None
    whisper: Path | None = None

    @property
    def on_cpu(self) -> bool:
        return self.device.type == "cpu"

    def size(self, full: int) -> int:
        return max(2, full // 16) if self.smoke else full

    def seconds(self) -> tuple[float, float]:
        """Returns the length of the warm-up and of the timing."""
        if self.smoke or self.compile_only:
            return 0, 0
        return (2, 3) if self.on_cpu else (0.2, 0.4)


def gemm(wrap: Wrap, setting: Setting) -> Step:
    size = setting.size(1024)
    a, b = torch.randn(size, size), torch.randn(size, size)
    product = wrap(lambda left, right: left @ right)
    return lambda: product(a, b)


def pointwise(wrap: Wrap, setting: Setting) -> Step:
    arrays = [torch.randn(setting.size(1 << 11) ** 2) for _ in range(3)]
    formula = wrap(lambda x, y, z: torch.tanh(x * y + z) * torch.sigmoid(x) + 0.5 * y)
    return lambda: formula(*arrays)


def tiny_ops(_wrap: Wrap, setting: Setting) -> Step:
    start, b = torch.randn(16), torch.randn(16)
    additions = setting.size(1000)

    def step() -> Tensor:
        x = start
        for _ in range(additions):
            x = x + b
        return x

    return step


def mean_ctc(logits: Tensor, labels: Tensor, lengths: Tensor, label_lengths: Tensor) -> Tensor:
    log_probabilities = logits.float().log_softmax(-1)
    return nn.functional.ctc_loss(
        log_probabilities, labels, lengths, label_lengths, reduction="none"
    ).mean()


def lengths_of(values: list[int]) -> Tensor:
    """PyTorch reads lengths on the host, and would wait for a GPU that held them."""
    return torch.tensor(values, device="cpu")


def ctc(wrap: Wrap, setting: Setting) -> Step:
    frames, batch, length = map(setting.size, (400, 32, 80))
    logits = torch.randn(frames, batch, CLASSES, requires_grad=True)
    labels = torch.randint(1, CLASSES, (batch, length))
    lengths, label_lengths = lengths_of([frames] * batch), lengths_of([length] * batch)
    loss_of = wrap(mean_ctc)

    def step() -> float:
        logits.grad = None
        loss = loss_of(logits, labels, lengths, label_lengths)
        loss.backward()
        return loss.item()

    return step


def lstm_ctc(
    wrap: Wrap,
    setting: Setting,
    *,
    ragged: bool = False,
    amp: bool = False,
    frames_and_batch: tuple[int, int] = (100, 32),
    width: int = 128,
    layers: int = 2,
) -> Step:
    frames, batch, features, hidden, length = map(setting.size, (*frames_and_batch, 40, width, 20))
    device = setting.device.type
    lstm = nn.LSTM(features, hidden, num_layers=layers, bidirectional=True)
    head = nn.Linear(2 * hidden, CLASSES)
    optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()], lr=1e-3, fused=True)
    scaler = torch.amp.GradScaler(device, enabled=amp)
    inputs = torch.randn(frames, batch, features)
    labels = torch.randint(1, CLASSES, (batch, length))
    spread = frames // 2 if ragged else 0
    lengths = lengths_of([frames - spread * i // (batch - 1) for i in range(batch)])
    label_lengths = lengths_of([length] * batch)

    @wrap
    def loss_of(x: Tensor) -> Tensor:
        with torch.autocast(device, torch.float16, enabled=amp):
            if ragged:
                packed, _ = lstm(nn.utils.rnn.pack_padded_sequence(x, lengths))
                output, _ = nn.utils.rnn.pad_packed_sequence(packed)
            else:
                output, _ = lstm(x)
            return mean_ctc(head(output), labels, lengths, label_lengths)

    def step() -> float:
        optimizer.zero_grad()
        loss = loss_of(inputs)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        return loss.item()

    return step


def adam(model: nn.Module) -> Optimizer:
    return torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)


def training(loss_of: Callable[[], Tensor], optimizer: Optimizer, clip: float = 0) -> Step:
    parameters = optimizer.param_groups[0]["params"]

    def step() -> float:
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        if clip:
            nn.utils.clip_grad_norm_(parameters, clip, foreach=True)
        optimizer.step()
        return loss.item()

    return step


def classifier(wrap: Wrap, model: nn.Module, inputs: Tensor) -> Step:
    labels = torch.randint(10, inputs.shape[:1])
    return training(wrap(lambda: nn.functional.cross_entropy(model(inputs), labels)), adam(model))


def mlp(wrap: Wrap, setting: Setting) -> Step:
    batch, inputs, hidden = map(setting.size, (128, 784, 512))
    layers = [nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Linear(hidden, 10))
    return classifier(wrap, model, torch.randn(batch, inputs))


def lstm_lm(wrap: Wrap, setting: Setting) -> Step:
    count, width, steps, batch = map(setting.size, (10_000, 200, 35, 20))
    embedding, lstm = nn.Embedding(count, width), nn.LSTM(width, width, 2)
    head = nn.Linear(width, count)
    words, labels = torch.randint(count, (steps, batch)), torch.randint(count, (steps * batch,))

    @wrap
    def loss_of() -> Tensor:
        output, _ = lstm(embedding(words))
        return nn.functional.cross_entropy(head(output).flatten(0, 1), labels)

    parameters = nn.ModuleList([embedding, lstm, head]).parameters()
    return training(loss_of, torch.optim.SGD(parameters, lr=1.0, fused=True), clip=0.25)


def cnn(wrap: Wrap, setting: Setting) -> Step:
    batch, channels = setting.size(64), setting.size(32)
    model = nn.Sequential()
    for before, after in [(3, channels), (channels, 2 * channels), (2 * channels, 4 * channels)]:
        convolution = nn.Conv2d(before, after, 3, padding=1)
        model.extend([convolution, nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)])
    model.extend([nn.Flatten(), nn.Linear(4 * channels * 4 * 4, 10)])
    images = torch.randn(batch, 3, 32, 32).to(memory_format=torch.channels_last)
    return classifier(wrap, model.to(memory_format=torch.channels_last), images)


def transformer(wrap: Wrap, setting: Setting) -> Step:
    batch, tokens, width = map(setting.size, (8, 128, 256))
    layer = nn.TransformerEncoderLayer(
        width, 4, 4 * width, dropout=0.0, activation="gelu", batch_first=True, norm_first=True
    )
    model = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    inputs, targets = torch.randn(batch, tokens, width), torch.randn(batch, tokens, width)
    return training(wrap(lambda: nn.functional.mse_loss(model(inputs), targets)), adam(model))


def shared_resnet(wrap: Wrap, _setting: Setting) -> Step:
    w, start = nn.Parameter(torch.randn(8, 16, 16) * 0.1), torch.randn(2, 16)

    @wrap
    def loss_of() -> Tensor:
        h = start
        for i in range(16):
            k = 5 * i // 16
            h = h + torch.relu(h @ (0.1 * w[k] + 0.4 * w[k + 1] + 0.4 * w[k + 2] + 0.1 * w[k + 3]))
        return (h * h).mean()

    return training(loss_of, torch.optim.SGD([w], lr=1e-4, fused=True))


def speech_inference(wrap: Wrap, setting: Setting) -> Step:
    frames, features, hidden = map(setting.size, (100, 120, 128))
    lstm = nn.LSTM(features, hidden, num_layers=3, bidirectional=True).eval()
    head = nn.Linear(2 * hidden, CLASSES)
    inputs = torch.randn(frames, 1, features)
    best_classes = wrap(lambda: head(lstm(inputs)[0]).argmax(-1))
    return torch.inference_mode()(best_classes)


def speech_serving(wrap: Wrap, setting: Setting) -> Step:
    one = speech_inference(wrap, setting)
    one()  # Callers must not race to compile it.

    def step() -> list[object]:
        with ThreadPoolExecutor(16) as callers:
            return list(callers.map(lambda _: one(), range(64)))

    return step


WORKLOADS: dict[str, Workload] = {
    "gemm": gemm,
    "pointwise": pointwise,
    "tiny-ops": tiny_ops,
    "ctc": ctc,
    "mlp": mlp,
    "lstm-ctc": lstm_ctc,
    "lstm-ctc-ragged": partial(lstm_ctc, ragged=True),
    "lstm-ctc-amp": partial(lstm_ctc, ragged=True, amp=True),
    "lstm-lm": lstm_lm,
    "cnn": cnn,
    "transformer": transformer,
    "shared-resnet": shared_resnet,
    "speech-inference": speech_inference,
    "speech-serving": speech_serving,
    "lstm-ctc-long": partial(lstm_ctc, frames_and_batch=(1000, 32)),
    "lstm-ctc-wide": partial(lstm_ctc, frames_and_batch=(100, 320)),
}


def times(step: Step, seconds: float, at_least: int) -> list[float]:
    """Repeats a step for some time, and returns the milliseconds that each call took."""
    millis: list[float] = []
    end = time.perf_counter() + seconds
    while len(millis) < at_least or time.perf_counter() < end:
        start = time.perf_counter()
        step()
        millis.append((time.perf_counter() - start) * 1000)
    return millis


def waiting(step: Step) -> Step:
    """Makes a step synchronize with the GPU by reading one value, as Cortado's steps do."""

    def run() -> object:
        result = step()
        return result.view(-1)[0].item() if isinstance(result, Tensor) else result

    return run


class OutOfTime(BaseException):
    """Not an Exception, which torch.compile would catch and ignore."""


@contextmanager
def time_limit(seconds: int) -> Iterator[None]:
    def expire(_signal: int, _frame: object) -> None:
        raise OutOfTime(f"it took over {seconds} s")

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def median_millis(workload: Workload, wrap: Wrap, setting: Setting, limit: int = 0) -> float:
    torch.manual_seed(1)
    # A default device slows every call, so only the set-up has one.
    with setting.device:
        step = workload(wrap, setting)
    if not setting.on_cpu:
        step = waiting(step)
    with time_limit(limit) if limit else nullcontext():
        step()  # Compiling must not count towards the warm-up.
    warm_up, timed = setting.seconds()
    times(step, warm_up, at_least=1)
    return statistics.median(times(step, timed, at_least=5))


def cold_run(workload: Workload, setting: Setting, start: int, end: int) -> str:
    """Steps eagerly until a time, and reports as ColdRun.java does. Times are since 1970, in ms."""
    torch.manual_seed(1)
    step = workload(lambda function: function, setting)
    ready = time.time() * 1000 - start
    millis = times(step, end / 1000 - time.time(), at_least=1)
    steady = statistics.median(millis[len(millis) * 2 // 3 :])
    return f"{ready} {millis[0]} {len(millis)} {steady}"


def compilers(setting: Setting) -> dict[str, Wrap]:
    if setting.on_cpu:
        return {"compiled": torch.compile}
    # Skip the autotune cache, which may come from a run on a busy GPU.
    options = {"autotune_local_cache": False}
    return {
        "compiled": partial(torch.compile, options=options),
        "CUDA graphs": partial(torch.compile, options=options | {"triton.cudagraphs": True}),
    }


def measure(
    workload: Workload,
    modes: dict[str, Wrap],
    setting: Setting,
    thread_counts: list[int],
    rivals: Rivals,
) -> dict[str, object]:
    medians: dict[str, float] = {}
    notes: list[str] = []
    for threads in thread_counts:
        torch.set_num_threads(threads)
        suffix = f", threads: {threads}" if len(thread_counts) > 1 else ""
        medians["eager" + suffix] = median_millis(workload, lambda function: function, setting)
        for mode, rival in rivals.items():
            try:
                medians[mode + suffix] = median_millis(
                    lambda _, s, f=rival: f(s), lambda f: f, setting
                )
            except ImportError as error:
                notes.append(f"{mode} was not timed, since {error.name} is not installed")
        for mode, wrap in modes.items():
            if any(note.startswith("torch.compile") for note in notes):
                break
            try:
                torch.compiler.reset()
                limit = setting.compile_limit
                medians[mode + suffix] = median_millis(workload, wrap, setting, limit)
            except (Exception, OutOfTime) as error:  # torch.compile raises many types.
                reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
                notes.append(f"torch.compile failed in mode '{mode}': {reason}")
    mode = min((m for m in medians if not m.startswith(BESIDE)), key=medians.__getitem__)
    if rivals:
        notes.append("; ".join(f"{name} {millis:.2f} ms" for name, millis in medians.items()))
    return {
        "version": torch.__version__,
        "millis": medians[mode],
        "mode": mode,
        "medians": medians,
        "notes": notes,
    }


def prepare_cpu() -> list[int]:
    """Returns the thread counts to try."""
    torch.set_flush_denormal(True)
    # PyTorch defaults to physical cores, but using hyperthreads too may be faster.
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return sorted({torch.get_num_threads(), cpus or 1})


def prepare_gpu(device: torch.device, tf32: bool) -> list[int]:
    """Returns the thread counts to try."""
    if device.type != "cuda" or (device.index or 0) >= torch.cuda.device_count():
        sys.exit(
            f"PyTorch {torch.__version__} does not see {device}; expected a CUDA build and GPU"
        )
    torch.cuda.set_device(device.index or 0)
    torch.backends.cudnn.benchmark = True
    # PyTorch keeps its default of TF32 in cuDNN, whether or not Cortado is allowed it.
    torch.backends.cuda.matmul.allow_tf32 = tf32
    return [torch.get_num_threads()]


def main(
    workloads: dict[str, Workload],
    eager_only: set[str],
    compile_seconds: int | None,
    rivals: dict[str, Rivals],
) -> None:
    """With no compile_seconds, torch.compile is tried only under --compile-limit."""
    parser = argparse.ArgumentParser(description="Times Cortado's workloads in PyTorch.")
    parser.add_argument("names", nargs="+", choices=workloads)
    parser.add_argument("--device", type=torch.device, default="cpu", help="cpu or cuda:N")
    parser.add_argument("--tf32", action="store_true", help="let float32 products round to TF32")
    parser.add_argument("--smoke", action="store_true", help="small sizes, and no measurement")
    parser.add_argument("--compile-only", action="store_true", help="fill the compiler's cache")
    parser.add_argument("--compile-limit", type=int, metavar="SECONDS")
    parser.add_argument("--speech", type=Path, help="an .npz file of recordings at 16 kHz")
    parser.add_argument("--whisper", type=Path, help="the folder of a Whisper model")
    parser.add_argument("--cold", type=int, nargs=2, metavar=("START", "END"), help="count steps")
    given = parser.parse_args()
    on_cpu = given.device.type == "cpu"
    limit = given.compile_limit or (0 if on_cpu else compile_seconds or 0)
    setting = Setting(
        given.device, given.smoke, given.compile_only, limit, given.speech, given.whisper
    )
    thread_counts = prepare_cpu() if on_cpu else prepare_gpu(given.device, given.tf32)
    for name in given.names:
        if given.cold:
            print(cold_run(workloads[name], setting, *given.cold))
            continue
        compiles = name not in eager_only and (given.compile_limit or compile_seconds)
        modes = compilers(setting) if compiles else {}
        others = rivals.get(name, {}) if on_cpu else {}
        report = {"name": name} | measure(workloads[name], modes, setting, thread_counts, others)
        print(json.dumps(report["notes"] if given.compile_only else report), flush=True)


if __name__ == "__main__":
    main(WORKLOADS, eager_only={"tiny-ops"}, compile_seconds=GPU_COMPILE_SECONDS, rivals={})
