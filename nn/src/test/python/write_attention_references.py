"""Writes what PyTorch's norms and transformer layers give, in the format of write_references.py.

Each case has a state_dict, inputs, an output in training mode, and the gradients of the sum of the
output times a seed.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from write_references import Arrays, draw, write

LENGTHS = torch.tensor([3, 2])
PADDING = torch.arange(3) >= LENGTHS[:, None]
FUTURE = torch.ones(4, 4).triu(1).bool()


def case(
    name: str, layer: nn.Module, call: Callable[..., Tensor], *shapes: tuple[int, ...]
) -> Arrays:
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.copy_(draw(*parameter.shape, spread=0.5))
    arrays = {f"state.{key}": value.clone() for key, value in layer.state_dict().items()}
    inputs = [draw(*shape).requires_grad_() for shape in shapes]
    output = call(layer, *inputs)
    seed = draw(*output.shape)
    (output * seed).sum().backward()
    arrays |= {"output": output, "seed": seed}
    arrays |= {f"input.{i}": x for i, x in enumerate(inputs)}
    arrays |= {f"slope.{i}": x.grad for i, x in enumerate(inputs)}
    arrays |= {f"gradient.{key}": value.grad for key, value in layer.named_parameters()}
    arrays |= {f"after.{key}": value for key, value in layer.named_buffers()}
    arrays["prediction"] = call(layer.eval(), *inputs)
    return {f"{name}/{key}": torch.atleast_1d(value) for key, value in arrays.items()}


def write_norms() -> None:
    layers: dict[str, nn.Module] = {
        "batch": nn.BatchNorm2d(4),
        "batch-plain": nn.BatchNorm2d(4, eps=0.1, momentum=0.5, affine=False),
        "batch-untracked": nn.BatchNorm2d(4, track_running_stats=False),
        "group": nn.GroupNorm(2, 4),
        "instance": nn.InstanceNorm2d(4),
        "instance-affine": nn.InstanceNorm2d(4, affine=True),
        "layer": nn.LayerNorm([2, 3]),
        "layer-no-bias": nn.LayerNorm(3, bias=False),
        "rms": nn.RMSNorm(3),
    }
    arrays: Arrays = {}
    for name, layer in layers.items():
        arrays |= case(name, layer, lambda f, x: f(x), (2, 4, 2, 3))
    write("norms", arrays)


def write_attention() -> None:
    arrays = case(
        "self",
        nn.MultiheadAttention(4, 2),
        lambda f, x: f(x, x, x, key_padding_mask=PADDING)[0],
        (3, 2, 4),
    )
    arrays |= case(
        "cross",
        nn.MultiheadAttention(6, 3, bias=False, batch_first=True),
        lambda f, q, k, v: f(q, k, v)[0],
        (2, 4, 6),
        (2, 3, 6),
        (2, 3, 6),
    )
    arrays |= case(
        "widths",
        nn.MultiheadAttention(4, 2, kdim=3, vdim=5),
        lambda f, q, k, v: f(q, k, v)[0],
        (4, 2, 4),
        (3, 2, 3),
        (3, 2, 5),
    )
    write("attention", arrays)


def write_transformers() -> None:
    arrays = case(
        "encoder-layer",
        nn.TransformerEncoderLayer(4, 2, 6, 0, layer_norm_eps=0.01, bias=False),
        lambda f, x: f(x, src_key_padding_mask=PADDING),
        (3, 2, 4),
    )
    pre_norm = nn.TransformerEncoderLayer(4, 2, 6, 0, "gelu", batch_first=True, norm_first=True)
    arrays |= case(
        "encoder",
        nn.TransformerEncoder(pre_norm, 2, nn.LayerNorm(4), enable_nested_tensor=False),
        lambda f, x: f(x, mask=FUTURE),
        (2, 4, 4),
    )
    for name, first, count in (("decoder", False, 2), ("decoder-pre-norm", True, 1)):
        arrays |= case(
            name,
            nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 6, 0, norm_first=first), count),
            lambda f, x, memory: f(x, memory, tgt_mask=FUTURE, memory_key_padding_mask=PADDING),
            (4, 2, 4),
            (3, 2, 4),
        )
    write("transformers", arrays)


def write_weight_norms() -> None:
    layers: dict[str, tuple[nn.Module, int, tuple[int, ...]]] = {
        "grouped": (nn.Conv1d(4, 6, 3, padding=1, groups=2), 2, (2, 4, 5)),
        "image": (nn.Conv2d(2, 3, 2, bias=False), 0, (1, 2, 3, 4)),
        "transposed": (nn.ConvTranspose1d(2, 3, 3, stride=2), 1, (1, 2, 3)),
        "linear": (nn.Linear(3, 4), 0, (2, 3)),
        "linear-inputs": (nn.Linear(3, 4), 1, (2, 3)),
    }
    arrays: Arrays = {}
    for name, (layer, dim, shape) in layers.items():
        arrays |= case(name, nn.utils.weight_norm(layer, dim=dim), lambda f, x: f(x), shape)
    write("weight-norms", arrays)


def main() -> None:
    torch.set_default_dtype(torch.float64)
    for write_some in (write_norms, write_attention, write_transformers, write_weight_norms):
        torch.manual_seed(0)
        write_some()


if __name__ == "__main__":
    main()
