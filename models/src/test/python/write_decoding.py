"""Writes small ARPA models, and KenLM's scores with them, for NgramModelTest. Needs kenlm."""

import json
import math
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import kenlm

OUT = Path(__file__).parent.parent / "resources/decoding"
Gram = tuple[str, ...]
Entries = dict[Gram, tuple[float, float | None]]


def sentences(rng: random.Random, count: int, size: int) -> list[str]:
    words = [f"w{i}" if i % 7 else f"é{i}" for i in range(size)]
    weights = [1 / (i + 1) ** 1.3 for i in range(size)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(1, 9))) for _ in range(count)]


def discounts(counts: list[int]) -> list[float]:
    t = Counter(counts)
    if min(t[1], t[2], t[3]) > 0:
        y = t[1] / (t[1] + 2 * t[2])
        found = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
        if min(found) > 0:
            return [0, *found]
    return [0, 0.5, 1, 1.5]


def kneser_ney(corpus: list[str], order: int) -> Entries:
    """The equations of Heafield et al. (2013), section 3, with dictionaries."""
    raw = Counter()
    for sentence in corpus:
        words = ("<s>", *sentence.split(), "</s>")
        for n in range(1, order + 1):
            raw.update(words[i : i + n] for i in range(len(words) - n + 1))
    del raw["<s>",]
    preceded = Counter(gram[1:] for gram in raw)
    adjusted = {g: c if len(g) == order or g[0] == "<s>" else preceded[g] for g, c in raw.items()}
    adjusted["<unk>",] = 0
    probability = {(): 1 / sum(len(gram) == 1 for gram in adjusted)}
    backoff = {}
    for n in range(1, order + 1):
        grams = {gram: count for gram, count in adjusted.items() if len(gram) == n}
        discount = discounts(list(grams.values()))
        total, freed = defaultdict(float), defaultdict(float)
        for gram, count in grams.items():
            total[gram[:-1]] += count
            freed[gram[:-1]] += discount[min(count, 3)]
        backoff |= {context: freed[context] / total[context] for context in total}
        for gram, count in grams.items():
            own = (count - discount[min(count, 3)]) / total[gram[:-1]]
            probability[gram] = own + backoff[gram[:-1]] * probability[gram[1:]]
    probability["<s>",] = 1e-99
    return {
        gram: (math.log10(p), math.log10(backoff[gram]) if gram in backoff else None)
        for gram, p in probability.items()
        if gram
    }


def arpa(entries: Entries) -> str:
    sizes = sorted(Counter(map(len, entries)).items())
    lines = ["", "\\data\\", *(f"ngram {n}={size}" for n, size in sizes)]
    for n, _ in sizes:
        lines += ["", f"\\{n}-grams:"]
        for gram, (p, backoff) in entries.items():
            if len(gram) == n:
                tail = "" if backoff is None else f"\t{backoff:.7g}"
                lines.append(f"{p:.7g}\t{' '.join(gram)}{tail}")
    return "\n".join([*lines, "", "\\end\\", ""])


def scores(text: str, queries: list[str]) -> dict[str, float]:
    with tempfile.NamedTemporaryFile("w", suffix=".arpa", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        model = kenlm.Model(file.name)
    return {q: round(sum(each[0] for each in model.full_scores(q)), 6) for q in queries}


def pruned(entries: Entries, rng: random.Random) -> Entries:
    """Keeps the contexts but not the suffixes, as SRILM does, and has no unknown word."""
    kept = {g for g in entries if len(g) == 1 or rng.random() < 0.4} - {("<unk>",)}
    kept |= {gram[:n] for gram in kept for n in range(1, len(gram))}
    return {
        gram: (p, None if rng.random() < 0.2 else backoff)
        for gram, (p, backoff) in entries.items()
        if gram in kept
    }


def main() -> None:
    rng = random.Random(0)
    OUT.mkdir(exist_ok=True)
    corpus = sentences(rng, 300, 150)
    small = sentences(rng, 25, 12)
    queries = corpus[:15] + sentences(rng, 25, 170)
    (OUT / "corpus.txt").write_text("\n".join(corpus) + "\n", encoding="utf-8")
    expected = {f"order{n}": scores(arpa(kneser_ney(corpus, n)), queries) for n in (2, 3, 5)}
    with_unknown = kneser_ney([line.replace("w5", "<UNK>") for line in small], 3)
    del with_unknown["<unk>",]
    for name, entries in ("pruned", pruned(kneser_ney(small, 4), rng)), ("unknown", with_unknown):
        (OUT / f"{name}.arpa").write_text(arpa(entries), encoding="utf-8")
        expected[name] = scores(arpa(entries), small + sentences(rng, 25, 15))
    text = json.dumps(expected, indent=0, ensure_ascii=False)
    (OUT / "kenlm.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
