"""Trains tiny tokenizers, and stores the reference's results for every part and setting."""

import base64
import gzip
import json
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokenizer_cases import PROSE, cases, charsmap, header, reference
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

OUTPUT = Path(__file__).parents[1] / "resources" / "tokenizers"
Json = dict[str, Any]

LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
PATTERNS = [
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{M}]+(?i:'s|'ll)?|[\p{P}\p{S}]++",
    r" ?[^(\s|[.,!?…。，、।۔،])]+",
    r"\s+$|^.|[一-龥ࠀ-一가-힣]+|\d{2}+|\A\W|.\z|\S\Z",
    r"(?<=[aeiou])\w{,2}\b|(?<!\p{Latin})(?:\p{Han}|\x{41}|\u0042){1,2}?|(?>e|es)s|\B[-\]\x21]",
    r"(?i)[a-k]+?s|(\w\s?)+[.,]|o*",
]


def part(kind: str, **options: object) -> Json:
    return {"type": kind, **options}


def sequence(key: str, *steps: Json) -> Json:
    return {"type": "Sequence", key: list(steps)}


def added(content: str, *flags: str) -> Json:
    names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    return {"content": content, **{name: name in flags for name in names}}


def train(
    model: models.Model, trainer: trainers.Trainer, splitter: pre_tokenizers.PreTokenizer
) -> Json:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = splitter
    plain = normalizers.BertNormalizer().normalize_str(PROSE[:600])
    tokenizer.train_from_iterator([PROSE[:600], plain], trainer)
    return json.loads(tokenizer.to_str())


def template(before: str, identifier: int) -> Json:
    def text(name: str, type_id: int) -> list[Json]:
        return [
            {"SpecialToken": {"id": before, "type_id": type_id}},
            {"Sequence": {"id": name, "type_id": type_id}},
        ]

    tokens = {before: {"id": before, "ids": [identifier], "tokens": [before]}}
    pair = text("A", 0) + text("B", 1)
    return part("TemplateProcessing", single=text("A", 0), pair=pair, special_tokens=tokens)


def split(pattern: Json, behavior: str = "Isolated", invert: bool = False) -> Json:
    return part("Split", pattern=pattern, behavior=behavior, invert=invert)


def byte_level(prefix: bool = False, trim: bool = True, regex: bool = True) -> Json:
    return part("ByteLevel", add_prefix_space=prefix, trim_offsets=trim, use_regex=regex)


def metaspace(scheme: str, splits: bool = True) -> Json:
    return part("Metaspace", replacement="▁", prepend_scheme=scheme, split=splits)


def replace(pattern: Json, content: str) -> Json:
    return part("Replace", pattern=pattern, content=content)


def files(
    base: Json,
    kind: str = "PreTrained",
    config: Json | None = None,
    **parts: Json | list[Json] | None,
) -> Json:
    """Returns a folder's files: a tokenizer with some parts replaced, and its settings."""
    model = base["model"] | parts.pop("model", {})
    return {
        "tokenizer.json": base | parts | {"model": model},
        "tokenizer_config.json": {"tokenizer_class": kind + "TokenizerFast", **(config or {})},
    }


def bases() -> tuple[Json, Json, Json, Json]:
    """Returns WordPiece, byte-level BPE, BPE with byte fallback, and Unigram."""
    common = {"show_progress": False, "special_tokens": ["<s>", "<pad>", "</s>", "<unk>"]}
    bert = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    word_piece = train(
        models.WordPiece(unk_token="[UNK]"),
        trainers.WordPieceTrainer(vocab_size=260, special_tokens=bert, show_progress=False),
        pre_tokenizers.BertPreTokenizer(),
    )
    byte_pairs = train(
        models.BPE(),
        trainers.BpeTrainer(vocab_size=360, initial_alphabet=alphabet, **common),
        pre_tokenizers.ByteLevel(add_prefix_space=False),
    )
    fallback = train(
        models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True),
        trainers.BpeTrainer(vocab_size=180, **common),
        pre_tokenizers.Metaspace(),
    )
    vocabulary = fallback["model"]["vocab"]
    vocabulary |= {f"<0x{b:02X}>": len(vocabulary) + b for b in range(256)}
    unigram = train(
        models.Unigram(),
        trainers.UnigramTrainer(vocab_size=160, unk_token="<unk>", **common),
        pre_tokenizers.Metaspace(),
    )
    # Short decimals, which every JSON parser reads alike, and which make many splits tie.
    unigram["model"]["vocab"] = [[t, round(s, 1)] for t, s in unigram["model"]["vocab"]]
    return word_piece, byte_pairs | {"decoder": byte_level()}, fallback, unigram


def precompiled() -> Json:
    rules = {c: unicodedata.normalize("NFKC", c) for c in "ﬁ½²Ⅷｆ™ǅ㈱ﷺｶ\xa0\u3000\u0958"}
    rules |= {
        "e\u0301": "é",
        "a\u0300": "à",
        "T": "t",
        "\r": " ",
        "\n": " ",
        "\x01": "",
        "\x7f": "",
    }
    return part("Precompiled", precompiled_charsmap=base64.b64encode(charsmap(rules)).decode())


def step_variants(bpe: Json) -> Iterator[tuple[str, Json]]:
    """Yields each normalizer and pre-tokenizer before bytes, which lose nothing of its result."""
    only_bytes = byte_level(regex=False)
    steps = [part(name) for name in ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "Nmt"]]
    steps += [
        part("StripAccents"),
        part("Strip", strip_left=True, strip_right=True),
        replace({"Regex": r" {2,}|\p{Lu}"}, "_ "),
        precompiled(),
        part(
            "BertNormalizer",
            clean_text=False,
            handle_chinese_chars=True,
            strip_accents=True,
            lowercase=False,
        ),
    ]
    for step in steps:
        yield step["type"], files(bpe, normalizer=step, pre_tokenizer=only_bytes)
    steps = [part(name) for name in ["Whitespace", "WhitespaceSplit", "BertPreTokenizer"]]
    steps += [part("Digits", individual_digits=each) for each in (False, True)]
    steps += [part("CharDelimiterSplit", delimiter="e"), split({"String": "ee"}, "Removed", True)]
    for behavior in ["Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]:
        steps += [part("Punctuation", behavior=behavior)]
        steps += [split({"Regex": r"\p{L}{1,4}"}, behavior, invert=True)]
    steps += [split({"Regex": pattern}) for pattern in PATTERNS]
    for step in steps:
        both = sequence("pretokenizers", step, only_bytes)
        yield " ".join(map(str, step.values())), files(bpe, pre_tokenizer=both)


def bert_variants(word_piece: Json) -> Iterator[tuple[str, Json]]:
    vocabulary = word_piece["model"]["vocab"]
    size = len(vocabulary)
    lines = "\n".join(sorted(vocabulary, key=vocabulary.get)) + "\n"
    yield "bert", files(word_piece, "Bert", {"model_max_length": 48})
    cased = {"do_lower_case": False, "tokenize_chinese_chars": False, "padding_side": "left"}
    yield "cased", files(word_piece, "DistilBert", cased | {"clean_up_tokenization_spaces": True})
    yield (
        "accents",
        files(word_piece, "Bert", {"strip_accents": False, "split_special_tokens": True}),
    )
    yield "mpnet", {"vocab.txt": lines, "config.json": {"model_type": "mpnet"}}
    yield (
        "older files",
        {
            "vocab.txt": lines,
            "config.json": {"model_type": "bert"},
            "tokenizer_config.json": {"max_len": 77, "pad_token": "a"},
            "added_tokens.json": {"Two Shots": size + 1, "<e>": size},
            "special_tokens_map.json": {
                "pad_token": "[PAD]",
                "eos_token": {"content": "<end>", "lstrip": True, "normalized": True},
                "additional_special_tokens": ["<more>"],
            },
        },
    )
    tokens = [added("Café", "normalized"), added("<x>", "rstrip", "special"), added("<x>y")]
    tokens += [added("cups", "single_word"), added("<y>", "lstrip", "rstrip", "normalized")]
    by_id = {str(size + i): token for i, token in enumerate(tokens)}
    settings = {"added_tokens_decoder": by_id, "extra_special_tokens": {"image_token": "<image>"}}
    yield "added tokens", files(word_piece, "Bert", settings)
    frame = part("BertProcessing", sep=["[SEP]", 3], cls=["[CLS]", 2])
    decoder = part("WordPiece", prefix="##", cleanup=False)
    short = {"max_input_chars_per_word": 6}
    yield "own steps", files(word_piece, post_processor=frame, decoder=decoder, model=short)
    own = {"normalizer": part("NFKC"), "pre_tokenizer": part("Whitespace"), "decoder": decoder}
    yield "bert with own steps", files(word_piece, "Bert", post_processor=frame, **own)


def byte_level_variants(bpe: Json) -> Iterator[tuple[str, Json]]:
    merges = [" ".join(merge) for merge in bpe["model"]["merges"]]
    older = {
        "vocab.json": bpe["model"]["vocab"],
        "merges.txt": "\n".join(["#version: 0.2", *merges]),
    }
    yield (
        "gpt2",
        files(bpe, "GPT2", post_processor=byte_level(True, False), model={"merges": merges}),
    )
    settings = {"add_bos_token": True, "add_prefix_space": True}
    gpt2 = {"config.json": {"model_type": "gpt2"}, "tokenizer_config.json": settings}
    yield "gpt2 older files", older | gpt2
    yield "roberta older files", older | {"config.json": {"model_type": "roberta"}}
    mask = {"mask_token": {"__type": "AddedToken", **added("<mask>", "lstrip")}}
    yield "roberta", files(bpe, "Roberta", mask | {"clean_up_tokenization_spaces": True})
    yield (
        "roberta untrimmed",
        files(bpe, "Roberta", {"add_prefix_space": True, "trim_offsets": False}),
    )
    digits = sequence("pretokenizers", part("Digits", individual_digits=True), byte_level())
    gaps = {token: i for token, i in bpe["model"]["vocab"].items() if token not in "Ąð"}
    names = dict.fromkeys(["bos_token", "eos_token", "unk_token"], "<s>")
    model = {"vocab": gaps, "merges": [m for m in merges if not set(m) & set("Ąð")]}
    yield "smollm", files(bpe, "GPT2", names, pre_tokenizer=digits, model=model)
    steps = sequence("pretokenizers", split({"Regex": LLAMA3}), byte_level(regex=False))
    frame = sequence("processors", byte_level(True, False), template("<s>", 0))
    whole = {"ignore_merges": True, "merges": merges[:30]}
    yield "llama 3", files(bpe, pre_tokenizer=steps, post_processor=frame, model=whole)
    steps = sequence(
        "pretokenizers", split({"Regex": LLAMA3.replace("{1,3}", "")}), byte_level(regex=False)
    )
    yield "bytes named llama", files(bpe, "Llama", pre_tokenizer=steps)
    yield "qwen", files(bpe, "Qwen2", normalizer=part("NFC"), pre_tokenizer=steps)


def sentencepiece_variants(fallback: Json, unigram: Json) -> Iterator[tuple[str, Json]]:
    decoders = [replace({"String": "▁"}, " "), part("ByteFallback"), part("Fuse")]
    decoders += [part("Strip", content=" ", start=1, stop=0)]
    spaces = [part("Prepend", prepend="▁"), replace({"String": " "}, "▁")]
    word = {"id": len(fallback["model"]["vocab"]), **added("<w>", "normalized")}
    llama = fallback | {
        "normalizer": sequence("normalizers", *spaces),
        "pre_tokenizer": None,
        "post_processor": template("<s>", 0),
        "decoder": sequence("decoders", *decoders),
        "added_tokens": [*fallback["added_tokens"], word],
    }
    yield "llama", files(llama, "Llama", {"add_bos_token": False})
    yield "llama legacy", files(llama, "Llama", {"legacy": True})
    yield "llama without prefix", files(llama, "Llama", {"add_prefix_space": False})
    infilling = {"prefix": "▁<PRE>", "middle": "▁<MID>", "suffix": "▁<SUF>", "eot": "▁<EOT>"}
    names = {f"{name}_token": token for name, token in infilling.items()}
    names["fill_token"] = "<FILL_ME>"
    yield "code llama", files(llama, "CodeLlama", names, post_processor=template("</s>", 2))
    yield "mistral", files(llama, "Llama") | {"config.json": {"model_type": "mistral"}}
    for fused in (False, True):
        model = {"byte_fallback": False, "fuse_unk": fused}
        yield f"fuse_unk {fused}", files(fallback, decoder=metaspace("never"), model=model)
    ends = train(
        models.BPE(unk_token="<unk>"),
        trainers.BpeTrainer(
            vocab_size=260,
            special_tokens=["<unk>"],
            continuing_subword_prefix="##",
            end_of_word_suffix="</w>",
            show_progress=False,
        ),
        pre_tokenizers.Whitespace(),
    )
    yield "affixes", files(ends, decoder=part("BPEDecoder", suffix="</w>"))
    rules = sequence("normalizers", precompiled(), replace({"Regex": " {2,}"}, " "))
    yield "xlm-roberta", files(unigram, "XLMRoberta", normalizer=rules)
    own = {"normalizer": sequence("normalizers", precompiled(), part("Lowercase"))}
    own |= {"post_processor": template("<s>", 0), "decoder": metaspace("always")}
    yield "xlm-roberta with own steps", files(unigram, "XLMRoberta", **own)
    first, second, end, unknown, *rest = unigram["model"]["vocab"]
    t5 = {"vocab": [first, second, unknown, end, *rest], "unk_id": 2}
    settings = {"extra_ids": 0, "clean_up_tokenization_spaces": True}
    yield "t5", files(unigram, "T5", settings, normalizer=rules, model=t5, added_tokens=[])
    pieces = unigram["model"]["vocab"] + [[f"<0x{b:02X}>", 0.0] for b in range(256)]
    yield (
        "unigram with bytes",
        files(
            unigram,
            pre_tokenizer=metaspace("first", splits=False),
            decoder=sequence("decoders", *decoders[1:3], decoders[0], decoders[3]),
            model={"vocab": pieces, "byte_fallback": True},
        ),
    )


def variants() -> Iterator[tuple[str, dict[str, str]]]:
    """Yields each tiny tokenizer's name and the text of its files."""
    word_piece, bpe, fallback, unigram = bases()
    for group in (
        bert_variants(word_piece),
        byte_level_variants(bpe),
        sentencepiece_variants(fallback, unigram),
        step_variants(bpe),
    ):
        for name, contents in group:
            yield name, {k: v if isinstance(v, str) else compact(v) for k, v in contents.items()}


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def write_folder(folder: Path, contents: dict[str, str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in contents.items():
        (folder / name).write_text(text)
    return folder


def main() -> None:
    lines = []
    for seed, (name, contents) in enumerate(variants()):
        with tempfile.TemporaryDirectory() as folder:
            auto = reference(write_folder(Path(folder), contents))
        lines += [header(name, auto, files=contents), *cases(auto, 12, seed, every=3)]
        if name in ("bert", "roberta", "llama", "xlm-roberta"):
            write_folder(OUTPUT / name, contents)
    text = "".join(compact(line) + "\n" for line in lines)
    (OUTPUT / "cases.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
