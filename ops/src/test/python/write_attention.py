"""Writes the reference cases of attention."""

import torch
from reference import Cases, bools, normal
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention as attend


def inputs(queries: int = 3, keys: int = 4) -> tuple[Tensor, Tensor, Tensor]:
    return normal(2, 2, queries, 3), normal(2, 2, keys, 3), normal(2, 2, keys, 2)


def joined(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, lengths: Tensor) -> Tensor:
    visible = (torch.arange(4) < lengths.reshape(2, 1, 1, 1)) & torch.ones(3, 4).tril().bool()
    return attend(query, key, value, bias.where(visible, -torch.inf))


def shifted(query: Tensor, key: Tensor, value: Tensor, offset: Tensor) -> Tensor:
    return attend(query, key, value, torch.ones(3, 6).tril(int(offset)).bool())


def grouped(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    return attend(query, key, value, bias, enable_gqa=True)


def rotated(real: Tensor, imaginary: Tensor, positions: Tensor) -> Tensor:
    """Multiplies complex numbers, as the paper defines it, and returns them as (..., pairs, 2)."""
    angles = positions[..., None] * 100 ** -(torch.arange(3, dtype=torch.float64) / 3)
    turns = torch.polar(torch.ones_like(angles), angles).unsqueeze(-3)
    return torch.view_as_real(torch.complex(real, imaginary) * turns).to(real.dtype)


def interleaved(x: Tensor, positions: Tensor) -> Tensor:
    return rotated(x[..., ::2], x[..., 1::2], positions).flatten(-2)


def half_split(x: Tensor, positions: Tensor) -> Tensor:
    return rotated(x[..., :3], x[..., 3:], positions).mT.flatten(-2)


cases = Cases("Attention")
cases.add("attention", attend, *inputs())
cases.add("attention", attend, normal(2, 3, 2, 3), normal(2, 1, 4, 3), normal(2, 1, 4, 2))
for lengths in ((3, 4), (4, 2)):
    cases.add("attention/causal", lambda *qkv: attend(*qkv, is_causal=True), *inputs(*lengths))
cases.add("attention/scale", lambda *qkv: attend(*qkv, scale=1.5), *inputs())
cases.add("attention/mask", attend, *inputs(), bools(2, 1, 3, 4))
cases.add("attention/mask", attend, *inputs(), torch.tensor([[True], [False], [True]]))
cases.add("attention/mask", attend, *inputs(), normal(2, 3, 4))
cases.add("attention/joined", joined, *inputs(), normal(3, 4), torch.tensor([2, 4]))
cases.add(
    "packed_attention",
    lambda packed, mask: attend(*packed, mask),
    normal(3, 2, 4, 3),
    normal(4, 4),
)
for offset in (0, 2, 3, 9):
    cases.add("attention/offset", shifted, *inputs(3, 6), torch.tensor(offset))
for bias in (normal(2, 6, 2, 3), normal(2, 1, 1, 3), normal(6, 1, 3), normal(3)):
    cases.add(
        "attention/grouped",
        grouped,
        normal(2, 6, 2, 2),
        normal(2, 2, 3, 2),
        normal(2, 2, 3, 1),
        bias,
    )
for positions in (torch.tensor([0, 1, 100_000]), torch.tensor([[0, 0, 1], [5, 6, 7]])):
    cases.add("rotary/interleaved", interleaved, normal(2, 2, 3, 6), positions)
    cases.add("rotary/half_split", half_split, normal(2, 2, 3, 6), positions)
cases.write()
