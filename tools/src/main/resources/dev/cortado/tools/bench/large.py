"""Times Cortado's GPU-sized workloads in PyTorch. It takes the arguments of peer.py.

They run eagerly, and under torch.compile too only if --compile-limit is given, since compiling a
model takes minutes.
"""

from collections.abc import Callable
from functools import partial

import peer  # It restarts the process, so it comes before torch.
from peer import Setting, Step, Wrap

# isort: split
import networks
import torch
from torch import Tensor, nn
from torch.nn import functional


def bert(wrap: Wrap, setting: Setting, *, amp: bool) -> Step:
    return networks.Bert(setting, 768, 12, built_in=True).tuning(32, 512, amp, wrap, setting)


def halves(setting: Setting, *sizes: int) -> Tensor:
    return torch.randn(*map(setting.size, sizes), dtype=torch.float16)


def images(setting: Setting, channels: int, side: int) -> Tensor:
    return halves(setting, 128, side, side, channels).permute(0, 3, 1, 2)


def first(x: Tensor) -> float:
    return x[(0,) * x.dim()].item()


def both_ways(function: Callable[[], Tensor], *inputs: Tensor) -> Step:
    seed = function().detach().sin()
    for x in inputs:
        x.requires_grad_()
    return lambda: first(torch.autograd.grad(function(), inputs, seed)[0])


def embedding(setting: Setting) -> Step:
    table = torch.randn(setting.size(30_522), setting.size(768))
    ids = torch.randint(len(table), (setting.size(128 * 512),))
    return both_ways(lambda: functional.embedding(ids, table), table)


def select(function: Callable[[Tensor, Tensor], Tensor], setting: Setting) -> Step:
    x = torch.randn(setting.size(4000) * setting.size(2500))
    mask = x > 0
    return lambda: first(function(x, mask))


def attention(batch: int, length: int, size: int, causal: bool, setting: Setting) -> Step:
    arrays = [halves(setting, batch, 12, length, size) for _ in range(3)]
    attend = partial(functional.scaled_dot_product_attention, *arrays, is_causal=causal)
    return both_ways(attend, *arrays)


def conv(setting: Setting) -> Step:
    x = images(setting, 128, 56)
    weight = torch.randn(x.size(1), 3, 3, x.size(1), dtype=x.dtype).permute(0, 3, 1, 2) * 0.01
    return both_ways(lambda: functional.conv2d(x, weight), x, weight)


def batch_norm(setting: Setting) -> Step:
    x = images(setting, 256, 56)
    affine = [torch.randn(x.size(1)) for _ in range(2)]
    normalize = partial(functional.batch_norm, x, None, None, *affine, training=True)
    return both_ways(normalize, x, *affine)


def pool(function: Callable[..., Tensor], setting: Setting) -> Step:
    x = images(setting, 64, 112)
    return both_ways(lambda: function(x, 3, 2, 1), x)


def lstm(setting: Setting) -> Step:
    width = setting.size(1024)
    layer = nn.LSTM(width, width, bidirectional=True, dtype=torch.bfloat16)
    x = halves(setting, 200, 64, 1024).bfloat16()
    return both_ways(lambda: layer(x)[0], x, *layer.parameters())


def rows(count: int, length: int, function: Callable[[Tensor], Tensor], setting: Setting) -> Step:
    x = torch.randn(setting.size(count), setting.size(length))
    return lambda: first(function(x))


def cumprod(setting: Setting) -> Step:
    x = (torch.randn(setting.size(64), setting.size(1 << 18)) * 1e-3).exp()
    return lambda: first(x.cumprod(1))


def total(axis: int, setting: Setting) -> Step:
    x = halves(setting, 16_384, 8192)
    return lambda: first(x.sum(axis))


def layer_norm(setting: Setting) -> Step:
    x, affine = halves(setting, 65_536, 1024), [halves(setting, 1024) for _ in range(2)]
    return both_ways(lambda: functional.layer_norm(x, x.shape[1:], *affine), x, *affine)


LARGE_LSTM = {"frames_and_batch": (800, 64), "width": 1024, "layers": 5}
MODELS: dict[str, Callable[[Wrap, Setting], Step]] = {
    "resnet50-train-amp": partial(networks.image_training, networks.resnet50, 128, True),
    "bert-tune": partial(bert, amp=False),
    "bert-tune-amp": partial(bert, amp=True),
    "gpt2-decode": networks.gpt2_decoding,
    "lstm-ctc-large": partial(peer.lstm_ctc, **LARGE_LSTM),
    "lstm-ctc-large-amp": partial(peer.lstm_ctc, amp=True, **LARGE_LSTM),
}
OPERATORS: dict[str, Callable[[Setting], Step]] = {
    "embedding": embedding,
    "nonzero": partial(select, lambda _, mask: mask.nonzero()),
    "masked-select": partial(select, torch.masked_select),
    "attention": partial(attention, 32, 512, 64, False),
    "attention-causal": partial(attention, 4, 4096, 128, True),
    "conv": conv,
    "batch-norm": batch_norm,
    "max-pool": partial(pool, functional.max_pool2d),
    "average-pool": partial(pool, functional.avg_pool2d),
    "lstm-bfloat16": lstm,
    "top-k": partial(rows, 256, 50_257, lambda x: x.topk(50, 1).values),
    "sort": partial(rows, 256, 50_257, lambda x: x.sort(1).values),
    "cumsum": partial(rows, 64, 1 << 18, lambda x: x.cumsum(1)),
    "cumprod": cumprod,
    "sum-rows": partial(total, 1),
    "sum-columns": partial(total, 0),
    "layer-norm": layer_norm,
}


def main() -> None:
    def unwrapped(operator: Callable[[Setting], Step], _wrap: Wrap, setting: Setting) -> Step:
        return operator(setting)

    operators = {name: partial(unwrapped, operator) for name, operator in OPERATORS.items()}
    peer.main(MODELS | operators, eager_only=set(OPERATORS), compile_seconds=None, rivals={})


if __name__ == "__main__":
    main()
