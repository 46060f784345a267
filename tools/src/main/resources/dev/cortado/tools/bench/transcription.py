"""Whisper from samples to greedy English text, with a bare loop that adds no library's overhead."""

import json
import tempfile
from collections.abc import Callable, Sequence

from peer import Setting, Step, Wrap  # It restarts the process, so it comes before torch.

# isort: split
import numpy as np
import torch
from sessions import onnx_runtime
from torch import Tensor, nn
from torch.nn import functional

WINDOW, FFT, HOP = 480_000, 400, 160


class Files:
    """A model's folder, and the recordings."""

    def __init__(self, setting: Setting) -> None:
        def read(name: str) -> dict:
            return json.loads((setting.whisper / f"{name}.json").read_text(encoding="utf-8"))

        self.folder, self.config = setting.whisper, read("config")
        self.generation = generation = read("generation_config")
        self.prompt = [
            generation["decoder_start_token_id"],
            generation["lang_to_id"]["<|en|>"],
            generation["task_to_id"]["transcribe"],
            generation["no_timestamps_token_id"],
        ]
        self.filters = torch.tensor(read("preprocessor_config")["mel_filters"])
        self.tokens = {i: token for token, i in read("tokenizer")["model"]["vocab"].items()}
        recordings = list(np.load(setting.speech).values())
        self.recordings = [torch.tensor(x) for x in recordings[: setting.size(len(recordings))]]

    def features(self, samples: Tensor) -> Tensor:
        padded = functional.pad(samples, (0, WINDOW - len(samples)))
        spectrum = torch.stft(padded, FFT, HOP, window=torch.hann_window(FFT), return_complex=True)
        levels = (self.filters @ spectrum[:, :-1].abs().square()).clamp(min=1e-10).log10()
        return (levels.maximum(levels.max() - 8)[None] + 4) / 4

    def text(self, ids: Sequence[int]) -> str:
        return "".join(self.tokens.get(i, "") for i in ids).replace("Ġ", " ")


class Half(nn.Module):
    """What the encoder and the decoder share. Weights are read by their names in the file."""

    def __init__(self, files: Files) -> None:
        from safetensors.torch import load_file

        super().__init__()
        self.layers = range(files.config["decoder_layers"])
        self.heads = files.config["decoder_attention_heads"]
        for name, weight in load_file(files.folder / "model.safetensors").items():
            self.register_buffer(name.removeprefix("model.").replace(".", "_"), weight)

    def pair(self, name: str) -> tuple[Tensor, Tensor | None]:
        return getattr(self, f"{name}_weight"), getattr(self, f"{name}_bias", None)

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self.pair(name)
        return functional.layer_norm(x, (weight.numel(),), weight, bias)

    def split(self, name: str, x: Tensor) -> Tensor:
        y = functional.linear(x, *self.pair(name))
        return y.view(1, y.size(1), self.heads, -1).transpose(1, 2)

    def attend(self, name: str, x: Tensor, *keys_values_mask: Tensor) -> Tensor:
        queries = self.split(f"{name}_q_proj", x)
        mixed = functional.scaled_dot_product_attention(queries, *keys_values_mask)
        return functional.linear(mixed.transpose(1, 2).flatten(2), *self.pair(f"{name}_out_proj"))

    def keys_and_values(self, name: str, x: Tensor) -> list[Tensor]:
        return [self.split(f"{name}_{part}_proj", x) for part in "kv"]

    def feed_forward(self, name: str, x: Tensor) -> Tensor:
        h = functional.linear(self.norm(f"{name}_final_layer_norm", x), *self.pair(f"{name}_fc1"))
        return x + functional.linear(functional.gelu(h), *self.pair(f"{name}_fc2"))


class Encoder(Half):
    def forward(self, features: Tensor) -> list[Tensor]:
        """Returns the keys and values that the decoder's layers attend to."""
        x = functional.gelu(functional.conv1d(features, *self.pair("encoder_conv1"), padding=1))
        x = functional.gelu(functional.conv1d(x, *self.pair("encoder_conv2"), stride=2, padding=1))
        x = x.transpose(1, 2) + self.encoder_embed_positions_weight
        for i in self.layers:
            name = f"encoder_layers_{i}"
            h = self.norm(f"{name}_self_attn_layer_norm", x)
            own = self.keys_and_values(f"{name}_self_attn", h)
            x = self.feed_forward(name, x + self.attend(f"{name}_self_attn", h, *own))
        x = self.norm("encoder_layer_norm", x)
        pairs = [self.keys_and_values(f"decoder_layers_{i}_encoder_attn", x) for i in self.layers]
        return [half.contiguous() for pair in pairs for half in pair]


class Decoder(Half):
    def forward(self, ids: Tensor, *state: Tensor) -> list[Tensor]:
        """Takes its past keys and values, then the encoder's. Returns logits and the new past."""
        start = state[0].size(2)
        at = torch.arange(start, start + ids.size(1))
        mask = (torch.arange(start + ids.size(1)) > at[:, None]) * -1e30
        x = self.decoder_embed_tokens_weight[ids] + self.decoder_embed_positions_weight[at]
        present, heard = [], state[len(state) // 2 :]
        for i in self.layers:
            name = f"decoder_layers_{i}"
            h = self.norm(f"{name}_self_attn_layer_norm", x)
            new = self.keys_and_values(f"{name}_self_attn", h)
            present += [torch.cat(pair, 2) for pair in zip(state[2 * i :], new, strict=False)]
            x = x + self.attend(f"{name}_self_attn", h, *present[-2:], mask)
            h = self.norm(f"{name}_encoder_attn_layer_norm", x)
            x = x + self.attend(f"{name}_encoder_attn", h, *heard[2 * i : 2 * i + 2])
            x = self.feed_forward(name, x)
        last = self.norm("decoder_layer_norm", x[:, -1])
        return [functional.linear(last, self.decoder_embed_tokens_weight)[0], *present]


Network = Callable[..., list[Tensor]]


def greedy(files: Files, encode: Network, decode: Network) -> Step:
    generation = files.generation
    suppressed = torch.tensor(generation["suppress_tokens"])

    def transcribe(samples: Tensor) -> str:
        heard, ids, chosen = encode(files.features(samples)), files.prompt, []
        past = [half[:, :, :0] for half in heard]
        while len(files.prompt) + len(chosen) < generation["max_length"]:
            logits, *past = decode(torch.tensor([ids]), *past, *heard)
            logits[suppressed] = -torch.inf
            if not chosen:
                logits[generation["begin_suppress_tokens"]] = -torch.inf
            ids = [logits.argmax().item()]
            if ids == [generation["eos_token_id"]]:
                break
            chosen += ids
        return files.text(chosen)

    return torch.inference_mode()(lambda: [transcribe(x) for x in files.recordings])


def in_pytorch(wrap: Wrap, setting: Setting) -> Step:
    files = Files(setting)
    encoder, decoder = (half(files).to(setting.device) for half in (Encoder, Decoder))
    return greedy(files, wrap(encoder), wrap(decoder))


def in_onnx_runtime(setting: Setting) -> Step:
    def on_tensors(run: Callable[..., list[np.ndarray]]) -> Network:
        return lambda *tensors: list(map(torch.from_numpy, run(*(x.numpy() for x in tensors))))

    files = Files(setting)
    encoder, features = Encoder(files), files.features(files.recordings[0])
    heard = encoder(features)
    example = [torch.tensor([files.prompt]), *(half[:, :, :3] for half in heard), *heard]
    decode = onnx_runtime(Decoder(files), example, [1] + [2] * len(heard))
    step = greedy(files, on_tensors(onnx_runtime(encoder, [features])), on_tensors(decode))
    # PyTorch's idle threads would spin beside ONNX Runtime's.
    threads = torch.get_num_threads()

    def alone() -> object:
        torch.set_num_threads(1)
        texts = step()
        torch.set_num_threads(threads)
        return texts

    return alone


def in_ctranslate2(setting: Setting) -> Step:
    import ctranslate2
    import transformers  # noqa: F401 (the converter needs it)

    files = Files(setting)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(str(files.folder)).convert(folder, force=True)
        model = ctranslate2.models.Whisper(folder, intra_threads=torch.get_num_threads())

    def transcribe(samples: Tensor) -> str:
        features = ctranslate2.StorageView.from_array(files.features(samples).numpy())
        return files.text(model.generate(features, [files.prompt], beam_size=1)[0].sequences_ids[0])

    return lambda: [transcribe(x) for x in files.recordings]
