"""Trains Zaremba's small recipe in PyTorch, for the figures that LanguageModelTest expects.

Usage: language_model.py FOLDER EPOCHS. The folder holds train.txt, valid.txt, test.txt and the
weights to start from, first.safetensors. The test leaves one in target/language-model.
"""

import sys
from collections import Counter
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

State = tuple[Tensor, Tensor] | None


class Model(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, 200)
        self.lstm = nn.LSTM(200, 200, 2)
        self.head = nn.Linear(200, words)

    def forward(self, x: Tensor, y: Tensor, state: State) -> tuple[Tensor, State]:
        output, (hidden, cell) = self.lstm(self.embedding(x), state)
        total = nn.functional.cross_entropy(
            self.head(output).flatten(0, 1), y.flatten(), reduction="sum"
        )
        return total, (hidden.detach(), cell.detach())


def read(path: Path) -> list[str]:
    return [word for line in path.read_text().splitlines() for word in [*line.split(), "<eos>"]]


def streams(text: list[str], index: dict[str, int], count: int) -> tuple[Tensor, Tensor]:
    codes = torch.tensor([0] + [index.get(word, 1) for word in text])
    used = len(text) // count * count
    return codes[:used].view(count, -1).T, codes[1 : used + 1].view(count, -1).T


def perplexity(model: Model, x: Tensor, y: Tensor) -> float:
    with torch.no_grad():
        return (model(x, y, None)[0] / y.numel()).exp().item()


def main(folder: Path, epochs: int) -> None:
    train, valid, test = (read(folder / f"{part}.txt") for part in ("train", "valid", "test"))
    counts = Counter(word for word in train if word not in ("<eos>", "<unk>"))
    words = ["<eos>", "<unk>", *sorted(counts, key=lambda word: (-counts[word], word))]
    index = {word: i for i, word in enumerate(words)}
    model = Model(len(words))
    model.load_state_dict(load_file(folder / "first.safetensors"))
    x, y = streams(train, index, 20)
    for epoch in range(1, epochs + 1):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.5 ** max(0, epoch - 4))
        state, norms = None, []
        for inputs, targets in zip(x.split(20), y.split(20), strict=True):
            optimizer.zero_grad()
            total, state = model(inputs, targets, state)
            (total / 20).backward()
            norms.append(round(nn.utils.clip_grad_norm_(model.parameters(), 5).item(), 1))
            optimizer.step()
        print("validation", perplexity(model, *streams(valid, index, 20)), "norms", norms)
    print("test", perplexity(model, *streams(test, index, 1)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
