"""Times Cortado's GPU-sized workloads in PyTorch. It takes the arguments of peer.py.

They run eagerly, and under torch.compile too only if --compile-limit is given, since compiling a
model takes minutes.
"""

from collections.abc import Callable
from functools import partial

import peer  # It restarts the process, so it comes before torch.
from peer import Setting, Step, Wrap

# isort: split
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

PROMPT, CAPACITY = 8, 256


def training(loss_of: Callable[[], Tensor], optimizer: Optimizer, device: str, amp: bool) -> Step:
    scaler = torch.amp.GradScaler(device, enabled=amp)

    def step() -> float:
        optimizer.zero_grad()
        with torch.autocast(device, torch.float16, enabled=amp):
            loss = loss_of()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        return loss.item()

    return step


def conv_norm(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, narrow: int, stride: int) -> None:
        super().__init__()
        outputs = 4 * narrow
        self.branch = nn.Sequential(
            conv_norm(inputs, narrow, 1),
            nn.ReLU(inplace=True),
            conv_norm(narrow, narrow, 3, stride),
            nn.ReLU(inplace=True),
            conv_norm(narrow, outputs, 1),
        )
        same = inputs == outputs
        self.shortcut = nn.Identity() if same else conv_norm(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x).add_(self.shortcut(x)).relu_()


def resnet(wrap: Wrap, setting: Setting) -> Step:
    width, batch, side = map(setting.size, (64, 128, 224))
    model = nn.Sequential(conv_norm(3, width, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1))
    channels = width
    for stage, depth in enumerate([3, 4, 6, 3]):
        for i in range(1 if setting.smoke else depth):
            model.append(Bottleneck(channels, width << stage, 2 if i == 0 and stage else 1))
            channels = 4 * width << stage
    model.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000)])
    model.to(memory_format=torch.channels_last)
    images = torch.randn(batch, side, side, 3).permute(0, 3, 1, 2)
    labels = torch.randint(1000, (batch,))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, fused=True)
    loss_of = wrap(lambda: functional.cross_entropy(model(images), labels))
    return training(loss_of, optimizer, setting.device.type, amp=True)


def bert(wrap: Wrap, setting: Setting, *, amp: bool) -> Step:
    batch, length, vocabulary, width, layers = map(setting.size, (32, 512, 30_522, 768, 12))
    tokens, positions = nn.Embedding(vocabulary, width), nn.Embedding(length, width)
    first = nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.1))
    layer = nn.TransformerEncoderLayer(width, layers, 4 * width, 0.1, "gelu", batch_first=True)
    encoder = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
    head = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2))
    ids, labels = torch.randint(vocabulary, (batch, length)), torch.randint(2, (batch,))
    at = torch.arange(length)
    padding = at >= (length - torch.arange(batch) * length // (2 * batch))[:, None]

    @wrap
    def loss_of() -> Tensor:
        x = encoder(first(tokens(ids) + positions(at)), src_key_padding_mask=padding)
        return functional.cross_entropy(head(x[:, 0]), labels)

    parameters = nn.ModuleList([tokens, positions, first, encoder, head]).parameters()
    optimizer = torch.optim.AdamW(parameters, lr=2e-5, fused=True)
    return training(loss_of, optimizer, setting.device.type, amp)


class Gpt2Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU("tanh"),
            nn.Linear(4 * width, width),
        )
        self.cache = torch.zeros(2, 1, heads, CAPACITY, width // heads)

    def forward(self, x: Tensor, start: int) -> Tensor:
        end = start + x.size(1)
        split = self.query_key_value(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        self.cache[..., start:end, :] = split[1:]
        keys, values = self.cache[..., :end, :]
        mixed = functional.scaled_dot_product_attention(split[0], keys, values, is_causal=not start)
        x = x + self.output(mixed.transpose(1, 2).flatten(2))
        return x + self.feed_forward(x)


def gpt2(wrap: Wrap, setting: Setting) -> Step:
    vocabulary, width, layers, count = map(setting.size, (50_257, 768, 12, 64))
    tokens, positions = nn.Embedding(vocabulary, width), torch.randn(1024, width)
    blocks, norm = [Gpt2Block(width, layers) for _ in range(layers)], nn.LayerNorm(width)
    prompt = torch.randint(vocabulary, (1, PROMPT))

    @wrap
    def next_token(ids: Tensor, start: int) -> Tensor:
        x = tokens(ids) + positions[start : start + ids.size(1)]
        for block in blocks:
            x = block(x, start)
        return functional.linear(norm(x[:, -1]), tokens.weight).argmax(1, keepdim=True)

    @torch.inference_mode()
    def step() -> float:
        ids, start, total = prompt, 0, 0.0
        for _ in range(count):
            ids, start = next_token(ids, start), start + ids.size(1)
            total += ids.item()
        return total

    return step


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
    "resnet50-train-amp": resnet,
    "bert-tune": partial(bert, amp=False),
    "bert-tune-amp": partial(bert, amp=True),
    "gpt2-decode": gpt2,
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
    peer.main(MODELS | operators, eager_only=set(OPERATORS), compile_seconds=None)


if __name__ == "__main__":
    main()
