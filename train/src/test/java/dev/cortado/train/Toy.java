package dev.cortado.train;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Rng;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;

/** A run of three epochs of four steps, with all that a checkpoint must hold. */
final class Toy {
  static final class Model extends Layer {
    final Lstm lstm = child("lstm", Lstm.builder(2, 4).build());
    final Dropout dropout = child("dropout", new Dropout(0.25));
    final Linear head = child("head", new Linear(4, 2));
  }

  final List<String> lines = new ArrayList<>();
  final Model model;
  final Optimizer optimizer;
  final CarriedState carried = CarriedState.of(NDArray.zeros(1, 3, 4), NDArray.zeros(1, 3, 4));
  final DataLoader<List<NDArray>> loader =
      DataLoader.builder(
              List.of(0, 1, 2, 3), some -> List.of(Rng.normal(5, 3, 2).add(some.getFirst())))
          .shuffle(7)
          .build();
  private int steps;

  Toy() {
    Rng.seed(1);
    model = new Model();
    optimizer = Adam.builder(model.parameters()).learningRate(0.05).build();
  }

  NDArray losses(List<NDArray> batch) {
    NDArray x = batch.getFirst();
    Lstm.Result result = model.lstm.forward(x, Lstm.State.of(carried.get(0), carried.get(1)));
    carried.set(result.hidden(), result.cell());
    return model.head.forward(model.dropout.forward(result.output())).sub(x).pow(2);
  }

  /** Returns a builder that tells a listener each step's number, from 1, before it runs. */
  Trainer.Builder<List<NDArray>> builder(boolean compiled, IntConsumer listener) {
    Trainer.Builder<List<NDArray>> builder =
        compiled
            ? Trainer.compiledBuilder(
                model, optimizer, loader, batch -> told(listener, batch), this::losses)
            : Trainer.builder(model, optimizer, loader, batch -> losses(told(listener, batch)));
    return builder.epochs(3).carry(carried).log(lines::add);
  }

  Trainer.Builder<List<NDArray>> saving(Path file, boolean compiled, IntConsumer listener) {
    return builder(compiled, listener)
        .autocast(DType.FLOAT16)
        .evaluation(() -> Map.of("bias", model.head.bias().data().sum().item()))
        .earlyStopping(EarlyStopping.minimize(model, "bias", 3))
        .tensorBoard(file.resolveSibling("log"))
        .checkpoint(file);
  }

  private List<NDArray> told(IntConsumer listener, List<NDArray> batch) {
    listener.accept(++steps);
    return batch;
  }
}
