"""Writes the reference cases of the signal operators."""

import torch
from reference import Cases, normal
from torch import Tensor


def stft(signal: Tensor, window: Tensor, size: int, hop: int, center: bool) -> Tensor:
    spectrum = torch.stft(signal, size, hop, len(window), window, center, return_complex=True)
    return torch.view_as_real(spectrum)


cases = Cases("Signal")
for length in (10, 7):
    cases.add("stft/centered", lambda x, w: stft(x, w, 10, 4, True), normal(2, 16), normal(length))
cases.add("stft/centered", lambda x, w: stft(x, w, 10, 4, True), normal(6), normal(8))
cases.add("stft/odd", lambda x, w: stft(x, w, 7, 3, True), normal(12), normal(4))
cases.add("stft/plain", lambda x, w: stft(x, w, 8, 9, False), normal(2, 27), normal(5))
cases.add("stft/split", lambda x, w: stft(x, w, 525, 300, True), normal(270), normal(20))

real, complex_ = torch.view_as_real, torch.view_as_complex
for sizes in ((2, 5), (1,), (70,)):
    cases.add("dft/fft", lambda x: real(torch.fft.fft(complex_(x))), normal(*sizes, 2))
    cases.add("dft/ifft", lambda x: real(torch.fft.ifft(complex_(x))), normal(*sizes, 2))
    cases.add("dft/rfft", lambda x: real(torch.fft.rfft(x)), normal(*sizes))
for n in (1, 4, 7, 12):
    cases.add(f"dft/irfft{n}", lambda x, n=n: torch.fft.irfft(complex_(x), n), normal(2, 4, 2))
cases.write()
