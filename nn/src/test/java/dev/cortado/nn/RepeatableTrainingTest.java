package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.Cpu;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.cpu.emit.VectorSupport;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Rng;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A loss and its gradients have the same bits through every family of fast kernels. */
class RepeatableTrainingTest {
  private final int threads = Cpu.threads();

  private static final class Model extends Layer {
    final Sequential images;
    final Lstm lstm;
    final Gru gru;
    final TransformerEncoderLayer encoder;
    final Linear head;

    Model(int width) {
      images =
          child(
              "images",
              new Sequential(
                  Conv.builder(1, width, 3, 3).padding(1).build(),
                  Conv.builder(width, width, 3, 3).padding(1).build(),
                  new BatchNorm(width),
                  Conv.builder(width, width, 3, 3).padding(1).groups(width).build(),
                  Conv.builder(width, width, 1, 1).groups(width / 4).build(),
                  Pool.max(2)));
      lstm = child("lstm", Lstm.builder(width, width).bidirectional(true).build());
      gru = child("gru", Gru.builder(2L * width, width).build());
      encoder = child("encoder", TransformerEncoderLayer.builder(width, 2).feedForward(36).build());
      head = child("head", new Linear(width, 11));
    }
  }

  private static long hash(int batch, int steps, int width) {
    CRC32 hash = new CRC32();
    Rng.seed(1);
    Model model = new Model(width);
    try (var _ = Scope.open();
        var _ = Autograd.record()) {
      NDArray lengths = NDArray.of(IntStream.range(0, batch).map(i -> steps - i % 3).toArray());
      NDArray x =
          model.images.forward(Rng.normal(batch, 1, 4, 2L * steps)).mean(2).permute(2, 0, 1);
      x = model.gru.forward(model.lstm.forward(x, lengths).output(), lengths).output();
      NDArray logits = model.head.forward(model.encoder.forward(x));
      NDArray labels = NDArray.full(Shape.of(batch, 2), 3, DType.INT32);
      NDArray labelLengths = NDArray.full(Shape.of(batch), 2, DType.INT32);
      NDArray loss = Ctc.loss(logits, labels, lengths, labelLengths).mean();
      assertThat(loss.item()).isPositive().isFinite();
      loss.backward();
      model.parameters().values().forEach(each -> hash.update(each.grad().toByteBuffer()));
    }
    return hash.getValue();
  }

  @AfterEach
  void restore() {
    Cpu.setThreads(threads);
    VectorSupport.setEnabled(true);
  }

  @Test
  void theThreadCountChangesNothing() {
    Cpu.setThreads(1);
    long expected = hash(13, 40, 64);
    for (int count : new int[] {2, 3, 16}) {
      Cpu.setThreads(count);
      assertThat(hash(13, 40, 64)).as("%d threads", count).isEqualTo(expected);
    }
  }

  @Test
  void theVectorWidthChangesNothing() {
    VectorSupport.setEnabled(false);
    long expected = hash(3, 33, 20);
    for (int bits : new int[] {128, 256, 512}) {
      VectorSupport.setBits(bits);
      assertThat(hash(3, 33, 20)).as("%d bits", bits).isEqualTo(expected);
    }
  }
}
