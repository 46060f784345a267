"""Writes tiny random wav2vec2 and HuBERT models, and what transformers computes with them.

Run from the repository's root: python models/src/test/python/write_wav2vec2.py
"""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file

ROOT = Path("models/src/test/resources/wav2vec2")
RATE = 8000
TOKENS = ["<pad>", "<s>", "</s>", "<unk>", "|", "E", "T", "A", "O", "N", "'"]
LABELS = [5, 6, 4, 7, 7]
GRADIENTS = ["encoder.layers.0.attention.q_proj.weight", "feature_projection.projection.weight"]
SMALL: dict[str, Any] = {
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 12,
    "conv_dim": (6, 5, 4),
    "conv_kernel": (16, 7, 5),
    "conv_stride": (8, 5, 4),
    "num_conv_pos_embeddings": 6,
    "num_conv_pos_embedding_groups": 2,
    "vocab_size": len(TOKENS),
    "layer_norm_eps": 0.01,
}


def sound() -> torch.Tensor:
    """Returns a chirp whose loudness changes, on an offset."""
    t = torch.arange(int(0.6 * RATE), dtype=torch.float64) / RATE
    chirp = torch.sin(2 * torch.pi * (200 + 900 * t) * t)
    return (0.02 + 0.3 * chirp * torch.sin(17 * t) ** 2).float()


def write(
    name: str,
    model: transformers.PreTrainedModel,
    vocabulary: dict[str, Any],
    normalize: bool,
    **options: str | bool,
) -> Path:
    folder = ROOT / name
    for key, value in model.named_parameters():
        value.data = torch.randn_like(value) * (0.1 if key.endswith("bias") else 0.5)
        value.data += 1 if "norm.weight" in key else 0
    folder.mkdir(parents=True)
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", **options)
    extractor = transformers.Wav2Vec2FeatureExtractor(sampling_rate=RATE, do_normalize=normalize)
    processor = transformers.Wav2Vec2Processor(feature_extractor=extractor, tokenizer=tokenizer)
    processor.save_pretrained(folder)
    inputs = extractor(sound(), sampling_rate=RATE, return_tensors="pt").input_values
    # Lets every class win somewhere, but for the special tokens, which Cortado does not print.
    model.lm_head.bias.data -= model.eval()(inputs).logits[0].mean(0).detach()
    silent = [tokenizer.unk_token_id, tokenizer.bos_token_id, tokenizer.eos_token_id]
    model.lm_head.bias.data[silent] -= 9
    model.save_pretrained(folder)
    logits = model(inputs).logits
    loss = torch.nn.functional.ctc_loss(
        logits[0].log_softmax(-1),
        torch.tensor(LABELS),
        [logits.shape[1]],
        [len(LABELS)],
        blank=tokenizer.pad_token_id,
        reduction="sum",
    )
    loss.backward()
    arrays = {"logits": logits[0].detach()}
    for key in GRADIENTS:
        arrays[f"{model.base_model_prefix}.{key}"] = model.base_model.get_parameter(key).grad
    arrays[f"{model.base_model_prefix}.encoder.pos_conv_embed.conv.weight_v"] = (
        model.base_model.encoder.pos_conv_embed.conv.parametrizations.weight.original1.grad
    )
    text = tokenizer.decode(logits[0].argmax(-1))
    print(name, repr(text))
    save_file(arrays, ROOT / f"{name}.safetensors", {"text": text})
    return folder


def make_old(folder: Path) -> None:
    """Gives a model the files and names of 2021, as facebook/wav2vec2-base-960h has them."""
    weights = {
        key.replace("parametrizations.weight.original0", "weight_g").replace(
            "parametrizations.weight.original1", "weight_v"
        ): value
        for key, value in load_file(folder / "model.safetensors").items()
        if not key.endswith("masked_spec_embed")
    }
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    processor = json.loads((folder / "processor_config.json").read_text())
    (folder / "processor_config.json").unlink()
    (folder / "preprocessor_config.json").write_text(json.dumps(processor["feature_extractor"]))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    (folder / "special_tokens_map.json").write_text('{"pad_token": {"content": "<pad>"}}')


def main() -> None:
    shutil.rmtree(ROOT, ignore_errors=True)
    torch.manual_seed(3)
    ids = {token: index for index, token in enumerate(TOKENS)}
    ctc, config = transformers.Wav2Vec2ForCTC, transformers.Wav2Vec2Config
    make_old(write("base", ctc(config(**SMALL)), ids, True))

    large = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
    # As the tutorials for XLS-R make it: the blank comes last, and then two added tokens.
    xlsr = {token: index for index, token in enumerate([*"|abcdeñ'", "[UNK]", "[PAD]"])}
    sizes = SMALL | {"vocab_size": 12, "pad_token_id": 9, "num_conv_pos_embeddings": 5}
    write("xlsr", ctc(config(**sizes, **large)), xlsr, True, unk_token="[UNK]", pad_token="[PAD]")

    languages = {"deu": {"<pad>": 0, "x": 1}, "eng": ids}
    mms = ctc(config(**SMALL, **large, adapter_attn_dim=3))
    write("mms", mms, languages, True, target_lang="eng")

    other = {"feat_proj_layer_norm": False, "hidden_act": "relu", "feat_extract_activation": "silu"}
    hubert = transformers.HubertForCTC(transformers.HubertConfig(**SMALL, **other))
    write("hubert", hubert, ids, False, do_lower_case=True)
    save_file({"sound": sound()}, ROOT / "sound.safetensors")


if __name__ == "__main__":
    main()
