"""What the scripts on tokenizers share: seeded texts, and the reference's results for them."""

import json
import random
import re
import struct
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from tokenizers import Encoding, Tokenizer
from tokenizers.models import Unigram

if TYPE_CHECKING:
    from transformers import TokenizersBackend

Auto: TypeAlias = "TokenizersBackend"

POINTS = [chr(c) for c in range(0x110000) if not 0xD800 <= c < 0xE000]

STEP_KEYS = ["normalizer", "pre_tokenizer"]
USUAL_STEPS = {
    **dict.fromkeys(["Bert", "DistilBert", "MPNet"], "BertNormalizer BertPreTokenizer"),
    **dict.fromkeys(["GPT2", "Roberta"], "ByteLevel"),
    **dict.fromkeys(["XLMRoberta", "T5"], "Precompiled Replace Strip WhitespaceSplit Metaspace"),
}

PROSE = """
The barista pulled two shots at 9:15, and didn't spill a drop. "It's 18.5 grams," she said;
we'll weigh it again, they've asked, and I'm sure you'd do not less! HE'S RIGHT, isn't he? Roasting
takes 12 minutes (about 205°C) and costs $1,234.56 a week... See https://example.org/a_b?x=1&y=2.
for (int i = 0; i < n; i++) { total += cups[i]; } // unbelievably internationalized tokenization
Le café crème coûte très cher à Noël. Größere Tassen schmecken süßer. ¿Añadís azúcar? İstanbul'da
Tiếng Việt cà phê sữa đá.
Кофе с молоком ещё горячий. Ο ΚΑΦΕΣ είναι ζεστός. القَهوة ساخنة جداً
הקפה חַם מאוד कॉफ़ी बहुत गर्म क्षत्रिय กาแฟร้อนมาก น้ำ 咖啡很热。 コーヒーが熱いです ｶﾞｷﾞ 커피가 뜨겁다
ﬁne ½ x² Ⅷ ｆｕｌｌ ™ ǅ ſ K Å ㈱ ﷺ ٣٤٥ 👩‍👩‍👧 👍🏽 🇪🇸 ☕️ 1️⃣ 𝒜𝓑 𠮷"""
WORDS = PROSE.split()
SPACES = [" "] * 24 + ["", "", "", "  ", "   ", "\n", "\n\n", "\r\n", " \n ", "\t"]
ODD = (
    "\x00\x01\x04\x0b\x0c\r\x1c\x1f\x7f\x85\xa0\xad\u1680\u180e\u2003\u200b\u200d\u2028\u202f\u3000"
)
ODD += "\ufeff\ufffd\ue000▁Ġ#'"
BLOCKS = [
    (0x20, 0x7F),
    (0x20, 0x250),
    (0x300, 0x370),
    (0x370, 0x700),
    (0x900, 0xF00),
    (0x1100, 0x1200),
    (0x1E00, 0x2C00),
    (0x3000, 0x3400),
    (0x4E00, 0xA000),
    (0xAC00, 0xD7A4),
    (0xF900, 0x10000),
    (0x1F300, 0x1FB00),
    (0xA0, 0xD800),
    (0x10000, 0x20000),
    (0x20000, 0x110000),
]


def fragment(rng: random.Random, specials: Sequence[str]) -> str:
    word = rng.choice(WORDS)
    kind = rng.randrange(20)
    if kind < 4:
        block = rng.choice(BLOCKS)
        return "".join(chr(rng.randrange(*block)) for _ in range(rng.randint(1, 5)))
    if kind == 4:
        return word[:2] + "".join(
            chr(rng.randrange(0x300, 0x346)) for _ in range(rng.randint(1, 4))
        )
    if kind == 5:
        return rng.choice(ODD)
    if kind in (6, 7) and specials:
        token = rng.choice(specials)
        return rng.choice([token, token, token, token[:-1], token.lower(), token.upper()])
    if kind == 8:
        return rng.choice([word.upper(), unicodedata.normalize("NFD", word)])
    if kind == 9:
        return word[0] * rng.choice([2, 3, 3, 5, 7, 7, 11, 101])
    return word


def texts(count: int, seed: int, specials: Sequence[str], longest: int = 14) -> list[str]:
    """Returns texts in many scripts, with emoji, marks, odd white space and special tokens."""
    rng = random.Random(seed)
    return [
        "".join(
            rng.choice(SPACES) if i % 2 else fragment(rng, specials)
            for i in range(rng.randrange(4) // 3, rng.randrange(2 * longest))
        )
        for _ in range(count)
    ]


def utf16_indices(text: str) -> list[int]:
    return [0, *accumulate(1 + (c > "\uffff") for c in text)]


def describe(encoding: Encoding, sources: Sequence[str], by_word: bool = False) -> dict[str, Any]:
    """Returns an encoding as TokenizerCases expects it, with offsets in UTF-16."""
    indices = [utf16_indices(source) for source in sources]
    starts, ends = [], []
    owners = encoding.word_ids if by_word else encoding.sequence_ids
    for (start, end), owner in zip(encoding.offsets, owners, strict=True):
        starts.append(0 if owner is None else indices[owner][start])
        ends.append(0 if owner is None else indices[owner][end])
    words = [-1 if word is None else word for word in encoding.word_ids]
    return {
        "ids": encoding.ids,
        "types": encoding.type_ids,
        "starts": starts,
        "ends": ends,
        "words": words,
    }


def has_own_steps(auto: Auto, folder: Path) -> bool:
    """Returns whether transformers 5 drops steps of tokenizer.json, which Cortado keeps."""
    kind = type(auto).__name__.removesuffix("Tokenizer")
    if kind in ("Llama", "CodeLlama"):
        settings = json.loads((folder / "tokenizer_config.json").read_text())
        return settings.get("add_prefix_space") is not False
    stored = json.loads((folder / "tokenizer.json").read_text())
    types = set(re.findall(r'"type": "(\w+)"', json.dumps([stored[key] for key in STEP_KEYS])))
    return kind in USUAL_STEPS and not types <= {"Sequence", *USUAL_STEPS[kind].split()}


def reference(folder: Path) -> Auto:
    """Returns the AutoTokenizer of a folder, with no stored truncation or padding."""
    from transformers import AutoTokenizer  # noqa: PLC0415 - takes seconds to import

    auto = AutoTokenizer.from_pretrained(folder)
    backend = auto.backend_tokenizer
    backend.no_truncation()
    backend.no_padding()
    file = folder / "tokenizer.json"
    if file.exists() and has_own_steps(auto, folder):
        stored = Tokenizer.from_file(str(file))
        for name in ["normalizer", "pre_tokenizer", "model", "decoder"]:
            setattr(backend, name, getattr(stored, name))
        if type(auto).__name__ != "CodeLlamaTokenizer":
            backend.post_processor = stored.post_processor
    return auto


def pair_case(auto: Auto, rng: random.Random, text: str, other: str) -> dict[str, Any]:
    """Returns a pair, mostly truncated; a cut that would leave nothing of a text is not tried."""
    backend = auto.backend_tokenizer
    whole = backend.encode(text, other)
    sizes = [whole.sequence_ids.count(index) for index in (0, 1)]
    case: dict[str, Any] = {"text": text, "pair": other}
    strategy = rng.choice(["longest_first", "only_first", "only_second", ""])
    spare = {"only_first": sizes[0] - 1, "only_second": sizes[1] - 1}.get(strategy, sum(sizes) - 2)
    if strategy and spare > 0:
        side = rng.choice(["left", "right"])
        case |= {"max": len(whole) - rng.randint(0, spare), "strategy": strategy, "side": side}
        backend.enable_truncation(case["max"], strategy=strategy, direction=side)
    case |= describe(backend.encode(text, other), [text, other])
    backend.no_truncation()
    return case


def other_case(auto: Auto, rng: random.Random, text: str) -> dict[str, Any]:
    """Returns one of: any ids to decode, windows, a list of words, or a text with options."""
    backend = auto.backend_tokenizer
    kind = rng.randrange(4)
    if kind == 0:
        ids = [rng.randrange(min(len(auto), rng.choice([300, 10**6]))) for _ in range(12)]
        return {"ids": ids, **decoded(auto, ids)}
    if kind == 1:
        stride = rng.randrange(4)
        length = backend.num_special_tokens_to_add(False) + stride + rng.randint(2, 12)
        first = backend.encode(text, add_special_tokens=False)
        first.truncate(length - backend.num_special_tokens_to_add(False), stride)
        windows = [backend.post_process(part).ids for part in [first, *first.overflowing]]
        return {"text": text, "max": length, "stride": stride, "windows": windows}
    # Cortado always puts a space before each word, which byte-level tokenizers do only if set to.
    if kind == 2 and "ByteLevel(add_prefix_space=False" not in str(backend.pre_tokenizer):
        words = text.split(" ")
        return {"list": words, **describe(backend.encode(words, is_pretokenized=True), words, True)}
    backend.encode_special_tokens = True
    encoding = backend.encode(text, add_special_tokens=False)
    backend.encode_special_tokens = auto.split_special_tokens
    # Unigram's vocabulary lets the reference give special tokens even so, which Cortado never does.
    if isinstance(backend.model, Unigram) and any(
        token.lower() in text.lower() for token in auto.get_added_vocab()
    ):
        return {"ids": encoding.ids, **decoded(auto, encoding.ids)}
    return {"text": text, "plain": True, **describe(encoding, [text])}


def decoded(auto: Auto, ids: list[int]) -> dict[str, str]:
    return {"decoded": auto.decode(ids, skip_special_tokens=True), "all": auto.decode(ids)}


def cases(auto: Auto, count: int, seed: int, every: int) -> Iterator[dict[str, Any]]:
    """Yields the results for `count` texts, with a pair and one more case for some of them."""
    rng = random.Random(seed)
    specials = [token.content for token in auto.added_tokens_decoder.values()]
    samples = texts(count, seed, specials)
    for index, text in enumerate(samples):
        encoding = auto.backend_tokenizer.encode(text)
        yield {"text": text, **describe(encoding, [text]), **decoded(auto, encoding.ids)}
        if index % every == 0:
            yield pair_case(auto, rng, text, rng.choice(samples))
            yield other_case(auto, rng, text)


def header(name: str, auto: Auto, **source: object) -> dict[str, Any]:
    """Returns the line that starts a tokenizer's cases, with its folder or its files."""
    roles = ["bos", "eos", "unk", "sep", "pad", "cls", "mask"]
    return {
        "name": name,
        "size": max(auto.get_vocab().values()) + 1,
        "maxLength": min(auto.model_max_length, 2**31 - 1),
        "padsLeft": auto.padding_side == "left",
        "roles": {role: getattr(auto, role + "_token_id") for role in roles},
        **source,
    }


def charsmap(rules: dict[str, str]) -> bytes:
    """Returns rules as a Precompiled normalizer's double array, with a block for each node."""
    units = [0] * 256
    replacements = bytearray()

    def place(position: int, keys: dict[bytes, str]) -> None:
        base = len(units)
        units.extend([0] * 256)
        units[position] |= (position ^ base) << 10
        if b"" in keys:
            units[position] |= 1 << 8
            units[base] = 1 << 31 | len(replacements)
            replacements.extend(keys[b""].encode() + b"\0")
        for label in sorted({key[0] for key in keys if key}):
            units[base ^ label] = label
            place(base ^ label, {k[1:]: v for k, v in keys.items() if k[:1] == bytes([label])})

    place(0, {key.encode(): value for key, value in rules.items()})
    return struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + replacements
