package dev.cortado.ops.reference;

import dev.cortado.ops.Signals;

class SignalReferenceTest extends ReferenceSuite {
  @Override
  void declare() {
    call("stft/centered", in -> Signals.stft(in[0], in[1], 10, 4, true));
    call("stft/odd", in -> Signals.stft(in[0], in[1], 7, 3, true));
    call("stft/plain", in -> Signals.stft(in[0], in[1], 8, 9, false));
    call("stft/split", in -> Signals.stft(in[0], in[1], 525, 300, true));
  }
}
