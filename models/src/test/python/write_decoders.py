"""Writes tiny random language models, with the logits and the tokens that transformers gives.

The weights have no meaning, but are large enough that every option changes the results.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, processors
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedModel

Json = dict[str, Any]
State = dict[str, torch.Tensor]

OUT = Path(__file__).parents[1] / "resources" / "decoders"
BYTES = sorted(set("é😀\n".encode()))
PIECES = ["▁", "a", "b", "c", "▁a", "▁b", "▁c", "ab", "bc", "▁ab"]
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in BYTES), *PIECES]
PROMPT = [1, 14, 12, 5, 17]
IDS = torch.tensor([[1, 14, 12, 5, 17, 9, 3], [0, 0, 0, 1, 11, 19, 4], [1, 7, 7, 13, 18, 0, 0]])
COMMON = {"vocab_size": len(TOKENS), "bos_token_id": 1, "eos_token_id": None}
GPT2 = COMMON | {"model_type": "gpt2", "n_embd": 12, "n_head": 3, "n_layer": 2, "n_positions": 32}
LLAMA = COMMON | {
    "model_type": "llama",
    "hidden_size": 16,
    "intermediate_size": 12,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 600,
}
LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
GENERATION: list[Json] = [
    {"repetition_penalty": 1.7},
    {"no_repeat_ngram_size": 2},
    {"eos_token_id": [3, 4, 5, 6, 7, 8, 9]},
    {"eos_token_id": list(range(2, 17)), "min_new_tokens": 4},
    {"eos_token_id": list(range(2, 17)), "min_length": 8},
    {"suppress_tokens": list(range(10)), "begin_suppress_tokens": list(range(10, 19))},
    {"max_new_tokens": None, "max_length": 9},
]


def tokenizer() -> Tokenizer:
    """Returns a tokenizer of the SentencePiece kind, whose decoder drops a text's first space."""
    merges = [("▁", "a"), ("▁", "b"), ("▁", "c"), ("▁a", "b"), ("a", "b"), ("b", "c")]
    vocabulary = {token: index for index, token in enumerate(TOKENS)}
    result = Tokenizer(models.BPE(vocabulary, merges, unk_token=TOKENS[0], byte_fallback=True))
    result.add_special_tokens(TOKENS[:3])
    result.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    result.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    result.decoder = decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1, 0),
        ]
    )
    return result


def load(folder: Path) -> PreTrainedModel:
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def greedy(model: PreTrainedModel, prompt: list[int], **options: object) -> list[int]:
    ids = torch.tensor([prompt])
    result = model.generate(ids, attention_mask=torch.ones_like(ids), **options)
    return result[0, len(prompt) :].tolist()


def write(name: str, config: Json, edit: Callable[[State], State] = lambda state: state) -> None:
    """Writes the config as it is spelled here, and bfloat16 weights, of which tied ones once."""
    folder = OUT / name
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    tokenizer().save(str(folder / "tokenizer.json"), pretty=False)
    torch.manual_seed(1)
    blank = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder))
    state = {
        key: torch.randn_like(value) * 0.4 + (value.dim() == 1 and key.endswith("weight"))
        for key, value in blank.named_parameters()
    }
    stored = {key: value.bfloat16() for key, value in edit(state).items()}
    save_file(stored, folder / "model.safetensors", {"format": "pt"})
    model = load(folder)
    mask = (IDS != 0).long()
    logits = model(IDS, attention_mask=mask, position_ids=(mask.cumsum(1) - 1).clamp(0)).logits
    expected = {"ids": IDS, "logits": logits.detach(), "prompt": torch.tensor(PROMPT)}
    expected["greedy"] = torch.tensor(greedy(model, PROMPT, max_new_tokens=20))
    save_file(expected, folder / "expected.safetensors")


def as_first_released(state: State) -> State:
    """Drops the prefix and adds the causal mask, as in the files of the original GPT-2."""
    bare = {key.removeprefix("transformer."): value for key, value in state.items()}
    return bare | {"h.0.attn.bias": torch.ones(1, 1, 2, 2)}


def with_other_head(state: State) -> State:
    return state | {"lm_head.weight": state["model.embed_tokens.weight"].flip(0)}


def with_head_only(state: State) -> State:
    return {key.replace("model.embed_tokens", "lm_head"): value for key, value in state.items()}


def write_generation() -> None:
    """Writes the tokens of the model llama for several generation_config.json files."""
    model = load(OUT / "llama")
    long = [(index * index + 3) % len(TOKENS) for index in range(500)]
    cases = [(PROMPT, {"max_new_tokens": 20} | options) for options in GENERATION]
    cases.append((long, {"max_new_tokens": 20}))
    lines = [
        json.dumps({"config": options, "prompt": prompt, "ids": greedy(model, prompt, **options)})
        for prompt, options in cases
    ]
    (OUT / "generation.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


shutil.rmtree(OUT, ignore_errors=True)
TIED = {"tie_word_embeddings": True}
write("gpt2", GPT2, as_first_released)
write(
    "gpt2-options",
    GPT2
    | {
        "scale_attn_weights": False,
        "scale_attn_by_inverse_layer_idx": True,
        "reorder_and_upcast_attn": True,
        "num_attention_heads": 2,
        "n_inner": 12,
        "activation_function": "relu",
        "layer_norm_epsilon": 0.1,
        "tie_word_embeddings": False,
    },
)
write("llama", LLAMA)
write(
    "llama3",
    LLAMA | TIED | {"head_dim": 8, "rope_theta": 100, "rope_scaling": LLAMA3},
    with_head_only,
)
write(
    "llama-options",
    LLAMA
    | TIED
    | {
        "rope_parameters": {"rope_type": "linear", "factor": 2.5, "rope_theta": 30.0},
        "num_key_value_heads": None,
        "attention_bias": True,
        "mlp_bias": True,
        "hidden_act": "gelu",
        "rms_norm_eps": 0.1,
        "pretraining_tp": 2,
    },
    with_other_head,
)
write(
    "mistral",
    LLAMA
    | {
        "model_type": "mistral",
        "sliding_window": 3,
        "rope_scaling": {"type": "linear", "factor": 2.0},
        "rope_parameters": {"rope_type": "default", "rope_theta": 30.0},
    },
)
write("qwen2", LLAMA | TIED | {"model_type": "qwen2", "sliding_window": 3, "rope_theta": 50})
write("qwen3", LLAMA | {"model_type": "qwen3", "head_dim": 6, "num_key_value_heads": 1})
write_generation()
