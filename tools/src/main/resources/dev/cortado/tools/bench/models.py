"""Times Cortado's real models in PyTorch and ONNX Runtime. It takes the arguments of peer.py."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import peer  # It restarts the process, so it comes before torch.
from peer import Rivals, Setting, Step, Workload, Wrap

# isort: split
import networks
import torch
import torch._inductor.config
import transcription
from sessions import onnx_runtime
from torch import Tensor, nn
from torch.nn import functional

# Gives a network and its inputs.
Case = Callable[[Setting], tuple[nn.Module, tuple[Tensor, ...]]]


def one_image(network: Callable[[Setting], nn.Module]) -> Case:
    return lambda setting: (network(setting), (networks.random_images(setting, 1),))


def minilm(count: int, length: int, built_in: bool = False) -> Case:
    def case(setting: Setting) -> tuple[nn.Module, tuple[Tensor, ...]]:
        model = networks.Bert(setting, 384, 6, built_in)
        return model, model.texts(min(count, setting.size(count)), setting.size(length))

    return case


def wav2vec2(built_in: bool = False) -> Case:
    return lambda setting: (
        networks.Wav2Vec2(setting, built_in),
        (torch.randn(1, 1, setting.size(80_000)),),
    )


def in_pytorch(case: Case, wrap: Wrap, setting: Setting) -> Step:
    model, inputs = case(setting)
    return torch.inference_mode()(partial(wrap(model.eval()), *inputs))


def in_onnx_runtime(case: Case, setting: Setting) -> Step:
    model, inputs = case(setting)
    arrays = [x.contiguous().numpy() for x in inputs]
    return partial(onnx_runtime(model, inputs), *arrays)


def minilm_tuning(wrap: Wrap, setting: Setting, built_in: bool = False) -> Step:
    return networks.Bert(setting, 384, 6, built_in).tuning(16, 64, False, wrap, setting)


def minilm_serving(callers: int, wrap: Wrap, setting: Setting) -> Step:
    """Stays eager, since the compiler would start again for many of the lengths."""
    del wrap
    model = networks.Bert(setting, 384, 6, False).eval()
    texts = [model.texts(1, 4 + 37 * i % 96) for i in range(setting.size(96))]
    embed = torch.inference_mode()(model.forward)

    def step() -> list[Tensor]:
        with ThreadPoolExecutor(callers) as threads:
            return list(threads.map(lambda text: embed(*text), texts))

    return step


class Gpt2WithPast(networks.Gpt2):
    """Takes and returns its keys and values, as an ONNX model must."""

    def forward(self, ids: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        start = past[0].size(2)
        at = torch.arange(start, start + ids.size(1))
        mask = (torch.arange(start + ids.size(1)) > at[:, None]) * -1e30
        x, present = self.tokens(ids) + self.positions[at], []
        for i, block in enumerate(self.blocks):
            queries, *new = block.split(x)
            present += [torch.cat(pair, 2) for pair in zip(past[2 * i :], new, strict=False)]
            mixed = functional.scaled_dot_product_attention(queries, *present[-2:], mask)
            x = block.finish(x, mixed)
        return self.choose(x), *present


def gpt2_in_onnx_runtime(setting: Setting, bits: int | None = None) -> Step:
    model = Gpt2WithPast(setting)
    past = [half[:, :, :3] for block in model.blocks for half in block.cache]
    next_token = onnx_runtime(model, (model.prompt, *past), [1] + [2] * len(past), bits)
    first = [x.contiguous().numpy() for x in (model.prompt, *(half[:, :, :0] for half in past))]

    def step() -> float:
        state, total = first, 0.0
        for _ in range(setting.size(64)):
            state = next_token(*state)
            total += state[0].item()
        return total

    return step


def eager(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return function


ONNX_RUNTIME, BUILT_IN = "ONNX Runtime", "nn.TransformerEncoder"
INFERENCE: dict[str, Case] = {
    "resnet50-b1": one_image(networks.resnet50),
    "mobilenet-b1": one_image(networks.mobilenet),
    "minilm-b1": minilm(1, 32),
    "minilm-b32": minilm(32, 128),
    "wav2vec2-5s": wav2vec2(),
}
WORKLOADS: dict[str, Workload] = {
    **{name: partial(in_pytorch, case) for name, case in INFERENCE.items()},
    "minilm-tune": minilm_tuning,
    "minilm-lengths": partial(minilm_serving, 1),
    "minilm-serving": partial(minilm_serving, 2),
    "gpt2-decode": networks.gpt2_decoding,
    "resnet18-train": partial(networks.image_training, networks.resnet18, 8, False),
    "whisper-tiny": transcription.in_pytorch,
}
RIVALS: dict[str, Rivals] = {
    **{name: {ONNX_RUNTIME: partial(in_onnx_runtime, case)} for name, case in INFERENCE.items()},
    "minilm-tune": {BUILT_IN: partial(minilm_tuning, eager, built_in=True)},
    "gpt2-decode": {ONNX_RUNTIME: gpt2_in_onnx_runtime},
    "whisper-tiny": {
        ONNX_RUNTIME: transcription.in_onnx_runtime,
        peer.BESIDE: transcription.in_ctranslate2,
    },
}
for half in ("float16", "bfloat16"):
    WORKLOADS[f"gpt2-decode-{half}"] = partial(networks.gpt2_decoding, dtype=getattr(torch, half))
for size in (8, 4):
    # PyTorch stays in float32.
    WORKLOADS[f"gpt2-decode-int{size}"] = networks.gpt2_decoding
    RIVALS[f"gpt2-decode-int{size}"] = {ONNX_RUNTIME: partial(gpt2_in_onnx_runtime, bits=size)}
RIVALS["minilm-b1"][BUILT_IN] = partial(in_pytorch, minilm(1, 32, built_in=True), eager)
RIVALS["minilm-b32"][BUILT_IN] = partial(in_pytorch, minilm(32, 128, built_in=True), eager)
RIVALS["wav2vec2-5s"][BUILT_IN] = partial(in_pytorch, wav2vec2(built_in=True), eager)

if __name__ == "__main__":
    # For inference, the compiler then folds norms and packs weights.
    torch._inductor.config.freezing = True
    peer.main(WORKLOADS, set(), peer.GPU_COMPILE_SECONDS, RIVALS)
