"""Writes the features that transformers gives Whisper, for LogMelTest."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from transformers import WhisperFeatureExtractor

FOLDER = Path(__file__).parents[1] / "resources/dev/cortado/io"

# The noise fades and then returns, so that some values are more than 80 dB below the peak.
loudness = np.concatenate([np.logspace(0, -6, 1300), np.full(300, 0.1)])
sound = (np.random.default_rng(0).normal(size=1600) * loudness).astype(np.float32)
arrays = {"sound": sound}
for bands in (80, 128):
    extractor = WhisperFeatureExtractor(feature_size=bands)
    features = extractor(sound, sampling_rate=16_000, max_length=len(sound)).input_features[0]
    arrays[f"bands{bands}"] = np.ascontiguousarray(features.T)
save_file(arrays, FOLDER / "whisper-mel.safetensors")
