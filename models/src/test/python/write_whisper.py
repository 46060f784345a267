"""Writes a tiny random Whisper and what transformers makes of it, for WhisperTest."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    AutoTokenizer,
    WhisperConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)

FOLDER = Path(__file__).parents[1] / "resources/whisper"
MODEL = FOLDER / "model"
MERGES = [("Ġ", letter) for letter in "abcdefghijklmnopqrstuvwxyz"] + [("h", "e"), ("Ġt", "he")]
TEXT = sorted(ByteLevel.alphabet()) + ["".join(pair) for pair in MERGES]
MARKS = (
    "endoftext startoftranscript en zh de translate transcribe startoflm startofprev nospeech"
    " notimestamps"
)
ID = {name: len(TEXT) + i for i, name in enumerate(MARKS.split())}
SIZE = ID["notimestamps"] + 1 + 101  # A timestamp for every 20 ms of a window of 2 s.

GENERATION = {
    "alignment_heads": [[1, 0], [1, 1], [0, 1]],
    # Lone bytes of longer characters are left out, so that texts can be compared.
    "suppress_tokens": [*range(94, 256), *range(ID["startoftranscript"], ID["notimestamps"])],
    "begin_suppress_tokens": [ID["endoftext"]],
    "decoder_start_token_id": ID["startoftranscript"],
    "eos_token_id": ID["endoftext"],
    "pad_token_id": ID["endoftext"],
    "forced_decoder_ids": [[1, None], [2, ID["transcribe"]]],
    "is_multilingual": True,
    "lang_to_id": {f"<|{code}|>": ID[code] for code in ("en", "zh", "de")},
    "task_to_id": {task: ID[task] for task in ("transcribe", "translate")},
    "no_timestamps_token_id": ID["notimestamps"],
    "max_initial_timestamp_index": 10,
    "max_length": 40,
}
OLD = dict.fromkeys(("lang_to_id", "task_to_id", "is_multilingual", "alignment_heads"))
FORCED = [[1, ID["de"]], [2, ID["translate"]], [3, ID["notimestamps"]]]

# Changes to generation_config.json (None removes it) and to config.json, and arguments of the call.
CASES: dict[str, dict[str, Any]] = {
    "detected": {},
    "given": {"call": {"language": "german"}},
    "translated": {"call": {"language": "zh", "task": "translate"}},
    "nothing forced": {"generation": {"forced_decoder_ids": None}},
    "all forced": {"generation": {"forced_decoder_ids": FORCED}},
    "forced and given": {"generation": {"forced_decoder_ids": FORCED}, "call": {"language": "en"}},
    "fine-tuned": {"generation": {"language": "german", "task": "translate"}},
    "language alone": {"generation": {"language": "<|de|>", "forced_decoder_ids": FORCED}},
    "task alone": {"generation": {"task": "transcribe", "forced_decoder_ids": FORCED}},
    "forced by the model": {
        "generation": {"forced_decoder_ids": None},
        "config": {"forced_decoder_ids": FORCED},
    },
    "English only": {
        "generation": OLD
        | {"is_multilingual": False, "forced_decoder_ids": [[1, ID["notimestamps"]]]}
    },
    "old": {"generation": OLD | {"no_timestamps_token_id": None, "forced_decoder_ids": FORCED}},
    "no generation config": {
        "generation": None,
        "config": {"forced_decoder_ids": FORCED, "suppress_tokens": GENERATION["suppress_tokens"]},
    },
    "timestamps": {"generation": {"return_timestamps": True}},
    "penalties": {"generation": {"repetition_penalty": 1.5, "no_repeat_ngram_size": 2}},
    "scaled": {"config": {"scale_embedding": True, "activation_function": "relu"}},
}

BEAM = {"num_beams": 3, "language": "en", "force_unique_generate_call": True}


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n")


def write_tokenizer() -> None:
    """Writes the older files, which are all that many fine-tuned models have."""
    marks = {f"<|{name}|>": i for name, i in ID.items()}
    times = {f"<|{i / 50:.2f}|>": ID["notimestamps"] + 1 + i for i in range(101)}
    write_json(MODEL / "vocab.json", {token: i for i, token in enumerate(TEXT)})
    write_json(MODEL / "added_tokens.json", marks | times)
    (MODEL / "merges.txt").write_text("#version: 0.2\n" + "".join(f"{a} {b}\n" for a, b in MERGES))
    settings = {"tokenizer_class": "WhisperTokenizer", "additional_special_tokens": list(marks)}
    write_json(MODEL / "tokenizer_config.json", settings)


def write_model() -> WhisperForConditionalGeneration:
    torch.manual_seed(0)
    config = WhisperConfig(
        vocab_size=SIZE,
        num_mel_bins=20,
        d_model=12,
        encoder_layers=1,
        decoder_layers=2,
        encoder_attention_heads=3,
        decoder_attention_heads=2,
        encoder_ffn_dim=20,
        decoder_ffn_dim=16,
        max_source_positions=100,
        max_target_positions=40,
        decoder_start_token_id=ID["startoftranscript"],
        begin_suppress_tokens=None,
        **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id"), ID["endoftext"]),
    )
    model = WhisperForConditionalGeneration(config)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            scale = 0.6 if "embed" in name else 0.1 if "bias" in name else 0.5
            parameter.normal_(1.0 if name.endswith("norm.weight") else 0.0, scale)
    model.half().save_pretrained(MODEL)
    write_json(MODEL / "generation_config.json", GENERATION)
    return WhisperForConditionalGeneration.from_pretrained(MODEL, dtype=torch.float32)


def change(path: Path, changes: dict[str, Any] | None) -> None:
    if changes is None:
        path.unlink()
    else:
        merged = json.loads(path.read_text()) | changes
        write_json(path, {key: value for key, value in merged.items() if value is not None})


def generate(case: dict[str, Any], features: torch.Tensor) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(MODEL, name, dirs_exist_ok=True))
        change(folder / "generation_config.json", case.get("generation", {}))
        change(folder / "config.json", case.get("config", {}))
        model = WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
    ids = model.generate(features, force_unique_generate_call=True, **case.get("call", {}))
    return case | {"ids": ids[0].tolist()}


def main() -> None:
    MODEL.mkdir(parents=True, exist_ok=True)
    write_tokenizer()
    model = write_model()
    extractor = WhisperFeatureExtractor(feature_size=20, chunk_length=2)
    extractor.save_pretrained(MODEL)

    time = np.arange(20_000) / 16_000
    sound = (np.sin(4000 * time**2) * np.sin(9 * time) ** 4 / 2).astype(np.float16)
    features = extractor(sound.astype(np.float32), sampling_rate=16_000, return_tensors="pt")
    features = features.input_features
    tokenizer = AutoTokenizer.from_pretrained(MODEL, language="German", task="translate")
    ids = torch.tensor([tokenizer("the cat").input_ids])
    logits = model(features, decoder_input_ids=ids[:, :-1]).logits
    torch.nn.functional.cross_entropy(logits[0], ids[0, 1:]).backward()
    arrays = {
        "sound": torch.from_numpy(sound),
        "ids": ids,
        "beam": model.generate(features, **BEAM)[0],
        "logits": logits.detach()[..., ::8].contiguous(),
        "gradient": model.model.encoder.conv1.weight.grad,
    }
    save_file(arrays, FOLDER / "expected.safetensors")
    write_json(
        FOLDER / "cases.json", [{"name": k} | generate(v, features) for k, v in CASES.items()]
    )


main()
