package dev.cortado.spark;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Parameter;
import dev.cortado.spark.Parcel.Part;
import java.util.Map;
import java.util.Objects;

/** Workers return the gradients of one batch each, and the driver alone takes the step. */
record ExactMode() implements Mode {
  @Override
  public int stepsPerRound() {
    return 1;
  }

  @Override
  public String toString() {
    return "exact";
  }

  @Override
  public void send(Replica<?> driver, Packer packer, Parcel start) {}

  @Override
  public void receive(Replica<?> worker, Parcel start) {}

  @Override
  public void afterBackward(Replica<?> worker) {}

  @Override
  public void reply(Replica<?> worker, Parcel start, Packer packer, Parcel reply) {
    double scale = worker.step().lossScale();
    worker
        .model()
        .parameters()
        .forEach(
            (name, parameter) -> {
              if (parameter.hasGrad()) {
                NDArray unscaled = Models.widened(parameter.grad()).div(scale);
                reply.put(Part.GRADIENTS, name, packer.pack(unscaled));
              }
            });
  }

  /**
   * The gradient of sum(p * g) by p is g. Going through a backward pass lets the scaler note its
   * scale, so that an overflow on any worker skips the step as it would in one process.
   */
  @Override
  public void apply(Replica<?> driver, Mean mean) {
    driver.model().clearGradients();
    Map<String, Parameter> parameters = driver.model().parameters();
    mean.of(Part.GRADIENTS)
        .forEach(
            (name, gradient) -> {
              NDArray data = Objects.requireNonNull(parameters.get(name)).data();
              try (var _ = Scope.open();
                  var _ = Autograd.record()) {
                driver.step().backward(Models.widened(data).mul(gradient.to(data.device())).sum());
              }
            });
    driver.step().update(driver.optimizer());
  }
}
