package dev.cortado.ops.reference;

import dev.cortado.ops.Signals;

class SignalReferenceTest extends ReferenceSuite {
  @Override
  void declare() {
    call("stft/centered", in -> Signals.stft(in[0], in[1], 10, 4, true));
    call("stft/odd", in -> Signals.stft(in[0], in[1], 7, 3, true));
    call("stft/plain", in -> Signals.stft(in[0], in[1], 8, 9, false));
    call("stft/split", in -> Signals.stft(in[0], in[1], 525, 300, true));
    call("dft/fft", in -> Signals.fft(in[0]));
    call("dft/ifft", in -> Signals.ifft(in[0]));
    call("dft/rfft", in -> Signals.rfft(in[0]));
    for (int n : new int[] {1, 4, 7, 12}) {
      call("dft/irfft" + n, in -> Signals.irfft(in[0], n));
    }
  }
}
