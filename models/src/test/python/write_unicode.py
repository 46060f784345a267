"""Measures how `tokenizers` classes each code point, and writes the tokenizer's properties.txt."""

import unicodedata
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path

from tokenizer_cases import POINTS, charsmap
from tokenizers import Regex, normalizers, pre_tokenizers

PACKAGE = "main/resources/dev/cortado/models/internal/tokenizer/unicode"
OUTPUT = Path(__file__).parents[2] / PACKAGE / "properties.txt"

# No property below is true of an unassigned plane, and planes 15 and 16 are all private use.
ASKED = [c for c in POINTS if c < "\U00040000" or c >= "\U000e0000"]
NFD = normalizers.NFD().normalize_str
NFKD = normalizers.NFKD().normalize_str


def ranges(points: Iterable[str]) -> str:
    runs = groupby(enumerate(map(ord, points)), lambda item: item[1] - item[0])
    bounds = [(run[0][1], run[-1][1]) for run in (list(items) for _, items in runs)]
    return " ".join(f"{a:X}" if a == b else f"{a:X}-{b:X}" for a, b in bounds)


def removed_by(normalizer: normalizers.Normalizer) -> Callable[[str], bool]:
    return lambda c: not normalizer.normalize_str(c)


def isolated_by(splitter: pre_tokenizers.PreTokenizer) -> Callable[[str], bool]:
    return lambda c: len(splitter.pre_tokenize_str(f"a{c}a")) == 3


def is_reordered(c: str) -> bool:
    """Tells whether c has a combining class: U+0345 has the highest, and U+0334 the lowest."""
    return NFD(c) == c and (NFD(f"\u0345{c}")[0] != "\u0345" or NFD(f"{c}\u0334")[0] != c)


def main() -> None:
    accents = removed_by(normalizers.BertNormalizer(False, False, True, False))
    words = pre_tokenizers.Whitespace()
    clusters = normalizers.Precompiled(charsmap({"a": "b"}))
    tests: dict[str, Callable[[str], bool]] = {
        "assigned": removed_by(normalizers.Replace(Regex(r"\P{Cn}"), "")),
        "control": removed_by(normalizers.BertNormalizer(True, False, False, False)),
        "decomposable": lambda c: NFKD(c) != c,
        "extending": lambda c: c != "\0" and clusters.normalize_str("a" + c) == "b",
        "mark": removed_by(normalizers.StripAccents()),
        "nonspacing": lambda c: NFD(c) == c and accents(c),
        "numeric": isolated_by(pre_tokenizers.Digits(True)),
        "punctuation": isolated_by(pre_tokenizers.Punctuation()),
        "word": lambda c: len(words.pre_tokenize_str(f"a{c}a")) == 1,
    }
    lines = ["# Written by write_unicode.py: a property, then code points in hexadecimal."]
    lines += [f"{name} {ranges(filter(test, ASKED))}" for name, test in tests.items()]
    marks = filter(is_reordered, ASKED)
    lines.append("combining " + " ".join(f"{ord(c):X}:{unicodedata.combining(c):X}" for c in marks))
    # Case pairs never change, so only those that are newer than Python's need listing.
    lower = normalizers.Lowercase().normalize_str
    newer = [c for c in ASKED if lower(c) != c.lower()]
    lines.append("lowercase " + " ".join(f"{ord(c):X}:{ord(lower(c)):X}" for c in newer))
    OUTPUT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
