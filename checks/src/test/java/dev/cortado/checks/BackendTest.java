package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.Checkpoint;
import dev.cortado.nn.Linear;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Plateau;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A backend from outside, which {@link GuestProvider} offers to the service loader. */
class BackendTest {
  private static final Device GUEST = Device.of("guest", 0);

  @Test
  void operatorsRunWhereTheirOperandsAre() {
    NDArray x = NDArray.of(new float[] {1, 2, 3, 4}, 2, 2).transpose().to(GUEST);
    int launches = GuestProvider.LAUNCHES.get();
    NDArray y = NDArray.concat(List.of(x.matmul(x).sub(1), x), 0).max(1);
    assertThat(GuestProvider.LAUNCHES.get()).isGreaterThan(launches);
    assertThat(y).hasToString("float32 (4) on guest:0 [14.0, 21.0, 3.0, 4.0]");
    assertThat(y.take(0, y.argmin()).device()).isEqualTo(GUEST);
    assertThat(y.copyFrom(ByteBuffer.allocate(16)).addInPlace(2).toIntArray()).containsOnly(2);
  }

  @Test
  void aTransferIsACopyThatCountsInItsDevicesPool() {
    Memory memory = Memory.of(GUEST);
    memory.trim();
    long before = memory.liveBytes();
    try (var _ = Scope.open()) {
      // More than one piece of the staging buffer.
      NDArray home = NDArray.arange(1_100_000);
      NDArray away = home.to(GUEST);
      assertThat(memory.liveBytes()).isEqualTo(before + 8_800_000);
      assertThat(away.to(Device.of("guest", 1)).to(Device.cpu()).toLongArray())
          .isEqualTo(home.toLongArray());
      assertThat(away.fill(0).get(7).item()).isZero();
      assertThat(home.get(7).item()).isEqualTo(7);
      assertThat(NDArray.zeros(0, 2).to(GUEST).shape()).isEqualTo(Shape.of(0, 2));
    }
    assertThat(memory.liveBytes()).isEqualTo(before);
  }

  @Test
  void aFailedTransferLeavesNothingOnTheTarget() {
    NDArray strided = NDArray.ones(Shape.of(100, 100), DType.FLOAT32, GUEST).transpose();
    long before = Memory.of(Device.cpu()).liveBytes();
    Memory.of(GUEST).setLimit(0);
    try {
      assertThatThrownBy(() -> strided.to(Device.cpu()))
          .hasMessageStartingWith("transfer: out of memory on guest:0");
    } finally {
      Memory.of(GUEST).setLimit(Long.MAX_VALUE);
    }
    assertThat(Memory.of(Device.cpu()).liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void mixingDevicesIsAnErrorThatNamesBoth() {
    NDArray home = NDArray.ones(2, 2);
    NDArray away = home.to(GUEST);
    List<Runnable> calls =
        List.of(
            () -> home.add(away),
            () -> away.matmul(home),
            () -> home.assign(away),
            () -> away.take(0, NDArray.arange(1)),
            () -> NDArray.stack(List.of(home, away), 0));
    for (Runnable call : calls) {
      assertThatThrownBy(call::run)
          .isInstanceOf(CortadoException.class)
          .hasMessageContainingAll("cpu", "guest:0", "expected one device");
    }
  }

  @Test
  void aMissingDeviceCanBeNamedButNotUsed() {
    Device missing = Device.of("npu", 0);
    assertThatThrownBy(() -> NDArray.ones(1).to(missing))
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith("transfer: no backend serves device npu:0");
    assertThatThrownBy(() -> Memory.of(missing)).hasMessageContaining("Device.cpu()");
    assertThatThrownBy(() -> NDArray.zeros(Shape.of(), DType.BOOL, Device.of("guest", 2)))
        .hasMessage("there is no guest:2; expected index 0 or 1");
  }

  @Test
  void aCheckpointMovesARunThereAndBack() {
    Placed unbroken = new Placed(Device.cpu());
    unbroken.step();
    Placed away = new Placed(GUEST);
    away.step();
    away.checkpoint.load(unbroken.saved());
    away.step();
    Placed back = new Placed(Device.cpu());
    back.checkpoint.load(away.saved());
    back.step();
    unbroken.step();
    unbroken.step();

    assertThat(back.saved()).isEqualTo(unbroken.saved());
    assertThat(back.adam.stepCount()).isEqualTo(3);
    assertThat(away.model.weight().data().device()).isEqualTo(GUEST);
  }

  /** A half model with all that follows it from device to device. */
  private static final class Placed {
    final Linear model = new Linear(3, 2);
    final Plateau plateau = Plateau.builder(0.1).patience(0).build();
    final Adam adam = Adam.builder(model.parameters()).learningRate(plateau).build();
    final LossScaler scaler = LossScaler.builder().initialScale(4).growthInterval(1).build();
    final Checkpoint checkpoint =
        Checkpoint.of("adam", adam)
            .with("model", model)
            .with("plateau", plateau)
            .with("scaler", scaler);

    Placed(Device device) {
      model.to(DType.FLOAT16);
      model.to(device);
    }

    void step() {
      try (var _ = Autograd.record()) {
        NDArray weight = model.weight().data();
        scaler.backward(model.forward(weight.detach()).sum());
      }
      scaler.step(adam);
      plateau.observe(1);
    }

    byte[] saved() {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      checkpoint.save(out, Map.of());
      return out.toByteArray();
    }
  }
}
