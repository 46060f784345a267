"""Writes the reference cases of products, look-ups, softmax, recurrent layers and CTC."""

from functools import partial

import torch
from reference import Cases, indices, normal
from torch import Tensor, nn
from torch.nn import functional


def ctc(logits: Tensor, *labels_and_lengths: Tensor) -> Tensor:
    return functional.ctc_loss(logits.log_softmax(2), *labels_and_lengths, reduction="none")


def recurrent(layer: nn.Module, x: Tensor, *weights: Tensor) -> list[Tensor]:
    named = dict(zip(layer.state_dict(), weights, strict=True))
    output, state = torch.func.functional_call(layer, named, x)
    return [output, state[0] if isinstance(state, tuple) else state]


def quantized_linear(size: int, x: Tensor, codes: Tensor, *pairs_and_bias: Tensor) -> Tensor:
    groups, columns, bias = pairs_and_bias
    if codes.shape[2] < size:
        runs = codes.unflatten(2, (-1, 32))
        codes = torch.cat([runs % 16, runs // 16], 3).flatten(2)
    rounded = (codes * groups[..., :1] + groups[..., 1:]).flatten(1)[:, : len(columns)]
    return functional.linear(x, rounded * columns[:, 0] + columns[:, 1], bias)


cases = Cases("Layer")
cases.add("linear", functional.linear, normal(2, 3, 4), normal(5, 4), normal(5))
cases.add("linear/no-bias", functional.linear, normal(4), normal(3, 4))
cases.add("embedding", functional.embedding, indices(4, 2, 3), normal(4, 3))
cases.add("matmul", torch.matmul, normal(2, 1, 3, 4), normal(3, 4, 2))
cases.add("matmul", torch.matmul, normal(4), normal(2, 4, 3))
cases.add("matmul", torch.matmul, normal(3, 4), normal(4))
cases.add("softmax", partial(torch.softmax, dim=1), normal(2, 3, 2))
cases.add("log_softmax", partial(torch.log_softmax, dim=0), normal(4, 3) * 30)
cases.add(
    "cross_entropy",
    partial(functional.cross_entropy, reduction="none"),
    normal(3, 5),
    indices(5, 3),
)
cases.add(
    "ctc_loss",
    ctc,
    normal(5, 2, 4),
    indices(3, 2, 2) + 1,
    torch.tensor([5, 4]),
    torch.tensor([2, 1]),
)
for name, layer in {
    "lstm": nn.LSTM(2, 3, bidirectional=True),
    "gru": nn.GRU(2, 3, bidirectional=True),
    "rnn_tanh": nn.RNN(2, 3, bidirectional=True),
    "rnn_relu": nn.RNN(2, 3, bidirectional=True, nonlinearity="relu"),
}.items():
    weights = [normal(*weight.shape) for weight in layer.parameters()]
    cases.add(name, partial(recurrent, layer), normal(3, 2, 2), *weights)
for size, count, width, inputs in [(64, 2, 64, 70), (128, 1, 64, 100)]:
    codes = indices(256, 2, count, width).byte()
    pairs = [normal(2, count, 2) / 64, normal(inputs, 2)]
    product = partial(quantized_linear, size)
    cases.add("quantized_linear", product, normal(inputs), codes, *pairs, normal(2))
cases.write()
