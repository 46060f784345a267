package dev.cortado.graph;

import static dev.cortado.graph.Fixtures.assertClose;
import static dev.cortado.graph.Fixtures.backward;
import static dev.cortado.graph.Fixtures.random;
import static dev.cortado.graph.Fixtures.replayed;
import static dev.cortado.graph.Fixtures.unary;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.Backward;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.cpu.emit.RowKernel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class ReplayTest {
  private final Memory memory = Memory.of(Device.cpu());
  private final NDArray w = random(1, 32, 32).requireGrad();

  private NDArray network(NDArray input) {
    NDArray x = input;
    for (int layer = 0; layer < 10; layer++) {
      x = x.matmul(w).tanh();
    }
    return x.mean();
  }

  @Test
  void temporariesShareOneSmallBlock() {
    Graph graph = unary(this::network);
    replayed(graph, random(2, 64, 32));

    assertThat(graph.lastCapture().workspaceBytes()).isLessThan(4 * 64 * 32 * 4);
  }

  @Test
  void everChangingLengthsStopBeingCaptured() {
    Graph graph = unary(NDArray::sum);
    for (int length = 1; length <= 200; length++) {
      assertThat(graph.call(NDArray.ones(length)).getFirst().item()).isEqualTo(length);
    }
    assertThat(graph.lastCapture().reason()).contains("rare");

    // Lengths that keep coming back are all replayed in the end.
    long captures = 0;
    for (int pass = 0; pass < 8; pass++) {
      captures = graph.captureCount();
      for (int length = 1; length <= 200; length++) {
        assertThat(graph.call(NDArray.ones(length)).getFirst().item()).isEqualTo(length);
      }
    }
    assertThat(graph.captureCount()).isEqualTo(captures);
  }

  @Test
  void batchesOfManyLengthsTakeNoNewMemoryAndNoNewKernels() {
    Graph graph = unary(this::network);
    Runnable epoch =
        () -> {
          for (int length = 40; length < 120; length++) {
            try (var _ = Scope.open()) {
              backward(graph, random(length, length, 32));
              backward(graph, random(length, length, 32));
            }
          }
        };
    epoch.run();
    long live = memory.liveBytes();
    long allocations = Backends.of(Device.cpu()).pool().nativeAllocations();
    epoch.run();

    assertThat(memory.liveBytes()).isLessThanOrEqualTo(live);
    assertThat(Backends.of(Device.cpu()).pool().nativeAllocations()).isEqualTo(allocations);
    assertThat(graph.captureCount()).as("64 captures, and 16 lengths ran eagerly").isEqualTo(128);
    int kernels = RowKernel.compiledCount();
    for (int length = 120; length < 140; length++) {
      backward(graph, random(length, length, 32));
      backward(graph, random(length, length, 32));
    }
    assertThat(RowKernel.compiledCount()).isEqualTo(kernels);
  }

  @Test
  void manyThreadsMakeTheFirstCallAndGetTheSerialResults() throws Exception {
    Graph graph = unary(this::network);
    List<Callable<Void>> callers = new ArrayList<>();
    for (int thread = 0; thread < 6; thread++) {
      NDArray x = random(thread, 3 + thread % 2, 32).requireGrad();
      double expected = network(x).item();
      NDArray gradient;
      try (var _ = Autograd.record()) {
        gradient = Backward.of(network(x)).gradients(List.of(x)).getFirst();
      }
      callers.add(
          () -> {
            for (int call = 0; call < 20; call++) {
              x.clearGrad();
              assertThat(graph.call(x).getFirst().item()).isCloseTo(expected, within(1e-6));
              backward(graph, x);
              assertClose(x.grad(), gradient, 1e-5);
            }
            return null;
          });
    }
    try (ExecutorService threads = Executors.newFixedThreadPool(callers.size())) {
      for (Future<Void> caller : threads.invokeAll(callers)) {
        caller.get();
      }
    }
  }

  @Test
  void aCaptureIsListedAsTextAndAsDot() {
    Graph graph = unary(x -> x.matmul(w).relu());
    backward(graph, random(2, 4, 32));
    Capture capture = graph.lastCapture();

    assertThat(capture.toString())
        .contains(
            "forward:",
            "float32(4, 32) = MatmulMap(input0, live0)  # matmul, relu",
            "backward:",
            "seed0");
    assertThat(capture.toDot())
        .startsWith("digraph {")
        .contains("\"input0\" -> forward0;", "forward0 -> backward0");
    assertThat(capture.kernelsAfterFusion()).isEqualTo(3).isLessThan(capture.kernelsBeforeFusion());
  }
}
