"""Exports tiny random transformers with both of PyTorch's exporters, as cases for Cortado to match.

Needs transformers, onnxscript and onnxruntime, but not the hub. Run from the project's root:

    python3 io/src/test/python/compare_onnx_transformers.py FOLDER [REGEX]
    mvn test -pl io -am -Pslow -Dtest=ImportedOnnxCasesTest -Dcortado.onnx.folder=FOLDER

Each model is run at three sizes, and must match ONNX Runtime to 1e-4 of its largest output.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
import transformers
from onnx_cases import case, write

# The batch, the length, and the length of a cache or of the decoder's input.
SIZES = [(2, 7, 3), (1, 2, 5), (3, 19, 1)]
COMMON = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
COMMON |= {"intermediate_size": 24, "vocab_size": 50, "initializer_range": 0.3}
TOKENS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
CONFIGS = {
    "gpt2": {"n_positions": 64},
    "llama": {"num_key_value_heads": 1},
    "t5": {
        "d_kv": 8,
        "d_ff": 24,
        "num_decoder_layers": 1,
        "feed_forward_proj": "gated-gelu",
        "attn_implementation": "eager",
    },
    "deberta-v2": {
        "relative_attention": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_buckets": 8,
        "max_position_embeddings": 32,
    },
    "vit": {"image_size": 16, "patch_size": 4},
    "swin": {
        "image_size": 16,
        "patch_size": 2,
        "embed_dim": 16,
        "depths": [2, 1],
        "num_attention_heads": [2, 2],
        "window_size": 4,
        "attn_implementation": "eager",
    },
    "whisper": {
        "decoder_layers": 1,
        "decoder_attention_heads": 2,
        "encoder_ffn_dim": 24,
        "decoder_ffn_dim": 24,
        "num_mel_bins": 8,
        "max_source_positions": 10,
        "max_target_positions": 16,
        "init_std": 0.3,
    },
    "wav2vec2": {
        "conv_dim": [8, 8],
        "conv_kernel": [10, 3],
        "conv_stride": [5, 2],
        "num_conv_pos_embeddings": 8,
        "num_conv_pos_embedding_groups": 2,
    },
}

Inputs = dict[str, torch.Tensor]


def inputs(family: str, batch: int, length: int, other: int) -> Inputs:
    def ids(count: int) -> torch.Tensor:
        return torch.randint(3, 50, (batch, count))

    def mask(count: int) -> torch.Tensor:
        return (torch.arange(count) <= count // torch.arange(1, batch + 1)[:, None]).long()

    if family in ("gpt2", "llama"):
        shape = (batch, 2 if family == "gpt2" else 1, other, 8)
        cache = {"keys": torch.randn(shape), "values": torch.randn(shape)}
        return {"input_ids": ids(length), "attention_mask": mask(other + length), **cache}
    if family in ("vit", "swin"):
        return {"pixel_values": torch.randn(batch, 3, 16, 16)}
    if family == "wav2vec2":
        return {"input_values": torch.randn(batch, 40 * length)}
    decoder = {} if family == "deberta-v2" else {"decoder_input_ids": ids(other)}
    if family == "whisper":
        return {
            "input_features": torch.randn(batch, 8, 20),
            **decoder,
            "decoder_attention_mask": mask(other),
        }
    return {"input_ids": ids(length), "attention_mask": mask(length), **decoder}


class Exported(torch.nn.Module):
    def __init__(self, family: str, names: list[str]) -> None:
        super().__init__()
        options = COMMON | TOKENS | CONFIGS[family]
        config = transformers.AutoConfig.for_model(family, **options)
        self.model = transformers.AutoModel.from_config(config)
        self.names = names

    def forward(self, *arrays: torch.Tensor) -> tuple[torch.Tensor, ...]:
        given = dict(zip(self.names, arrays, strict=True))
        if "keys" not in given:
            plain = {"use_cache": False} if "decoder_input_ids" in given else {}
            return (self.model(**given, **plain).last_hidden_state,)
        cache = transformers.DynamicCache()
        cache.update(given.pop("keys"), given.pop("values"), 0)
        y = self.model(**given, past_key_values=cache, use_cache=True).last_hidden_state
        return y, cache.layers[0].keys, cache.layers[0].values


def export(family: str, dynamo: bool, path: Path) -> list[Inputs]:
    torch.manual_seed(0)
    calls = [inputs(family, *sizes) for sizes in SIZES]
    names = list(calls[0])

    def dynamic(label: Callable[[str, int], object]) -> list[dict[int, object]]:
        pairs = [zip(calls[0][name].shape, calls[1][name].shape, strict=True) for name in names]
        return [
            {axis: label(name, axis) for axis, (a, b) in enumerate(sizes) if a != b}
            for name, sizes in zip(names, pairs, strict=True)
        ]

    if dynamo:
        shapes = (tuple(dynamic(lambda *_: torch.export.Dim.AUTO)),)
        options = {"dynamic_shapes": shapes, "external_data": False, "verbose": False}
    else:
        axes = dict(zip(names, dynamic(lambda name, axis: f"{name}{axis}"), strict=True))
        options = {"dynamic_axes": axes, "opset_version": 17}
    model = Exported(family, names).eval()
    example = tuple(calls[0].values())
    torch.onnx.export(model, example, path, input_names=names, dynamo=dynamo, **options)
    return calls


def main(folder: Path, pattern: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for how in ("script", "dynamo"):
        for family in CONFIGS:
            name = f"{family}-{how}"
            if not re.search(pattern, name):
                continue
            path = folder / f"{name}.onnx"
            try:
                calls = export(family, how == "dynamo", path)
                feeds = [{key: x.numpy() for key, x in call.items()} for call in calls]
                cases = [case(f"{name}-{i}", onnx.load(path), x) for i, x in enumerate(feeds)]
            except Exception as error:  # The exporters and the runtime share no narrower class.
                print(
                    name, "fails in PyTorch or ONNX Runtime:", str(error.__cause__ or error)[:300]
                )
                continue
            for each in cases:
                each.relative, each.absolute = 0, 1e-4 * float(np.abs(each.outputs[0]).max())
            write(folder / f"{name}.cases.gz", cases)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "")
