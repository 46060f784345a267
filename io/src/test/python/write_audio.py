"""Writes tiny compressed recordings, and what libsndfile decodes the lossy ones to.

Needs NumPy, soundfile and imageio-ffmpeg.
"""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
from compare_audio import ffmpeg, sound

FOLDER = Path(__file__).parent.parent / "resources/dev/cortado/io/audio"


def main(scratch: Path) -> None:
    FOLDER.mkdir(exist_ok=True)
    source = FOLDER / "source.wav"
    samples = sound(8000, 2, 0.05)
    soundfile.write(source, samples, 8000)
    samples = soundfile.read(source)[0]
    plain = ["-fflags", "+bitexact", "-metadata_header_padding", 0]
    ffmpeg("-i", source, *plain, "-frame_size", 96, FOLDER / "stereo.flac")
    ffmpeg("-i", source, *plain, "-frame_size", 96, "-seekable", 0, FOLDER / "piped.flac")
    wide = ["-sample_fmt", "s32", "-bits_per_raw_sample", 32, "-strict", -2]
    ffmpeg("-i", source, *plain, *wide, FOLDER / "32-bit.flac")
    ffmpeg("-i", source, "-c:a", "pcm_s16le", FOLDER / "sowt.aiff")
    ffmpeg("-i", source, "-seekable", 0, FOLDER / "piped.aiff")
    ffmpeg("-i", source, "-c:a", "adpcm_ima_qt", "-t", 0.01, FOLDER / "ima4.aiff")
    soundfile.write(FOLDER / "float.aiff", samples, 8000, "FLOAT")
    for kind in ("opus", "m4a", "webm", "aac"):
        ffmpeg("-i", source, "-t", 0.01, "-ac", 1, FOLDER / f"other.{kind}")

    soundfile.write(FOLDER / "vbr-24000.mp3", sound(24000, 1, 0.2), 24000)
    soundfile.write(scratch / "cd.wav", sound(44100, 2, 0.06), 44100)
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=16x16", "-frames", 1, scratch / "cover.png")
    cover = ["-i", scratch / "cover.png", "-map", 0, "-map", 1, "-c:v", "copy"]
    ffmpeg("-i", scratch / "cd.wav", *cover, "-b:a", "64k", FOLDER / "picture-44100.mp3")
    soundfile.write(scratch / "phone.wav", sound(8000, 1, 0.3), 8000)
    bare = ["-write_xing", 0, "-id3v2_version", 0, "-b:a", "16k"]
    ffmpeg("-i", scratch / "phone.wav", *bare, FOLDER / "bare-8000.mp3")
    ffmpeg("-i", scratch / "phone.wav", "-page_duration", 100_000, FOLDER / "mono-8000.ogg")
    soundfile.write(FOLDER / "stereo-44100.ogg", sound(44100, 2, 0.06), 44100)
    for file in [*FOLDER.glob("*.mp3"), *FOLDER.glob("*.ogg")]:
        decoded, rate = soundfile.read(file)
        soundfile.write(f"{file}.wav", np.clip(decoded, -1, 1), rate)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
