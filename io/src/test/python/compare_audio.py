"""Compares Cortado's audio decoding with ffmpeg's, on files that ffmpeg and libsndfile encode.

Needs NumPy, soundfile and imageio-ffmpeg. Run from the project's root:
python3 io/src/test/python/compare_audio.py FOLDER [COMMAND...]
COMMAND runs a Java source file, and is ./cortado by default. Files in FOLDER are reused.
"""

import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import soundfile

RATES = [8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000]
DECODE = """
import dev.cortado.io.Audio;
import java.nio.file.*;

void main(String[] files) {
  for (String file : files) {
    try {
      Audio.read(Path.of(file)).writeFloat(Path.of(file + ".cortado"));
    } catch (RuntimeException e) {
      IO.println(e.getMessage());
    }
  }
}
"""


def ffmpeg(*arguments: object) -> None:
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)]
    subprocess.run(command, check=True)


def sound(rate: int, channels: int, seconds: float) -> np.ndarray:
    """Returns a sweep with bursts of noise, which make an encoder switch to short blocks."""
    random = np.random.default_rng(rate)
    time = np.arange(int(rate * seconds))[:, None] / rate
    sweep = np.sin(np.pi * (0.4 * rate / seconds * time + 200 * np.arange(1, channels + 1)) * time)
    bursts = random.uniform(-1, 1, sweep.shape) * np.exp(-80 * (time % 0.21))
    return 0.3 * sweep + 0.3 * bursts


def write_files(folder: Path) -> None:
    source = folder / "source.tmp"
    for rate in RATES:
        for channels in (1, 2):
            stem = f"{folder}/{rate}-{channels}"
            samples = sound(rate, channels, 1.03)
            soundfile.write(source, samples, rate, format="WAV")
            soundfile.write(f"{stem}-vbr.mp3", samples, rate)
            soundfile.write(f"{stem}-sndfile.ogg", samples, rate)
            ffmpeg(
                "-i", source, f"{stem}-cbr.mp3", "-write_xing", 0, f"{stem}-bare.mp3", f"{stem}.ogg"
            )
    stem = f"{folder}/more"
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=800x600", "-frames", 1, f"{stem}.png")
    ffmpeg(
        "-i",
        source,
        "-i",
        f"{stem}.png",
        "-map",
        0,
        "-map",
        1,
        "-c:v",
        "copy",
        f"{stem}-picture.mp3",
    )
    Path(f"{stem}.png").unlink()
    ffmpeg(
        "-i", source, "-ar", 32000, "-b:a", "320k", f"{stem}-320.mp3", "-q:a", 0, f"{stem}-v0.mp3"
    )
    ffmpeg("-i", source, "-joint_stereo", 0, f"{stem}-stereo.mp3")
    ffmpeg("-i", source, "-c:a", "vorbis", "-strict", -2, f"{stem}-native.ogg")
    ffmpeg("-i", source, "-q:a", 10, f"{stem}-best.ogg")
    ffmpeg("-i", source, "-af", "apad=pad_dur=20", f"{stem}-silence.ogg")
    for kind in ("cbr.mp3", "sndfile.ogg"):
        ffmpeg("-i", f"{folder}/44100-2-{kind}", "-ss", 0.4, "-c", "copy", f"{stem}-cut-{kind}")
    for codec in ["s8", "s16be", "s24be", "s32be", "f32be", "f64be", "mulaw", "alaw"]:
        ffmpeg(
            "-i",
            source,
            "-c:a",
            f"pcm_{codec}",
            f"{stem}-{codec}.aiff",
            "-c:a",
            f"pcm_{codec}",
            f"{stem}-{codec}.au",
        )
    for codec in ["u8", "s16le"]:
        ffmpeg("-i", source, "-c:a", f"pcm_{codec}", f"{stem}-{codec}.aiff")
    for subtype in ["PCM_S8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"]:
        for kind in ("aiff", "au"):
            soundfile.write(f"{stem}-{subtype}.{kind}", sound(8000, 1, 0.0251), 8000, subtype)
    ffmpeg(
        "-i",
        source,
        "-sample_fmt",
        "s32",
        "-bits_per_raw_sample",
        32,
        "-strict",
        -2,
        f"{stem}-32.flac",
    )
    ffmpeg("-i", source, "-ac", 6, "-compression_level", 12, f"{stem}-six.flac")
    for kind in ("wav", "flac", "au", "mp3", "ogg"):
        ffmpeg("-i", source, "-seekable", 0, "-f", kind, f"{stem}-piped.{kind}")
    source.unlink()


def agrees(file: Path) -> bool:
    if not Path(f"{file}.cortado").exists():
        return False
    if not Path(f"{file}.ffmpeg").exists():
        ffmpeg("-i", file, "-vn", "-c:a", "pcm_f32le", "-f", "wav", f"{file}.ffmpeg")
    # ffmpeg does not trim the end of an Ogg file that has one page of sound.
    short_ogg = file.name.endswith("-sndfile.ogg") and "cut" not in file.name
    expected = soundfile.read(file if short_ogg else f"{file}.ffmpeg")[0].clip(-1, 1)
    actual = soundfile.read(f"{file}.cortado")[0]
    if actual.shape != expected.shape:
        print(f"{file.name:26} has shape {actual.shape}, not {expected.shape}")
        return False
    # Decoders differ on the frames whose data a cut has removed.
    start = 3 * 576 if file.name.endswith("cut-cbr.mp3") else 0
    error = np.abs(expected - actual)[start:].max()
    print(f"{file.name:26} largest difference {error:.1e}")
    return error <= {".mp3": 1e-4, ".ogg": 1e-4}.get(file.suffix, 0)


def main(folder: Path, command: list[str]) -> None:
    if not folder.exists():
        folder.mkdir()
        write_files(folder)
    files = sorted(f for f in folder.iterdir() if f.suffix not in (".cortado", ".ffmpeg", ".java"))
    for old in folder.glob("*.cortado"):
        old.unlink()
    (folder / "Decode.java").write_text(DECODE)
    subprocess.run([*command, folder / "Decode.java", *files], check=True)
    failures = sum(not agrees(file) for file in files)
    print(f"{len(files) - failures} of {len(files)} files agree")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["./cortado"])
