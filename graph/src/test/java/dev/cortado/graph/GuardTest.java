package dev.cortado.graph;

import static dev.cortado.graph.Fixtures.assertValues;
import static dev.cortado.graph.Fixtures.backward;
import static dev.cortado.graph.Fixtures.replayed;
import static dev.cortado.graph.Fixtures.unary;
import static dev.cortado.graph.Fixtures.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class GuardTest {
  private static String reasonAfter(Graph graph, NDArray... inputs) {
    graph.call(inputs);
    return graph.lastCapture().reason();
  }

  @Test
  void eachChangeOfFormIsCapturedAndExplained() {
    Graph graph = unary(x -> x.add(1));

    assertThat(reasonAfter(graph, NDArray.ones(2, 3))).isEqualTo("the first call");
    assertThat(reasonAfter(graph, NDArray.ones(3, 2)))
        .isEqualTo("the shape of input 0 changed from (2, 3) to (3, 2)");
    assertThat(reasonAfter(graph, NDArray.ones(2, 3).transpose()))
        .contains("strides of input 0", "[1, 3]");
    assertThat(reasonAfter(graph, NDArray.ones(3, 2).to(DType.FLOAT64)))
        .contains("from float32 to float64");
    try (var _ = Autograd.training(true)) {
      assertThat(reasonAfter(graph, NDArray.ones(3, 2).to(DType.FLOAT64)))
          .contains("training mode");
    }
    graph.call(NDArray.ones(2, 3));
    assertThat(graph.captureCount()).isEqualTo(5);
  }

  @Test
  void slicesAtOtherOffsetsShareACapture() {
    NDArray rows = NDArray.arange(6).reshape(3, 2);
    Graph graph = Graph.compile(in -> List.of(in.getFirst().mul(2), in.getFirst().get(1)));
    for (int row : new int[] {1, 0, 2}) {
      List<NDArray> outputs = graph.call(rows.get(row));
      assertValues(outputs.get(0), 4 * row, 4 * row + 2);
      assertValues(outputs.get(1), 2 * row + 1);
    }
    assertThat(graph.captureCount()).isOne();
  }

  @Test
  void inputsThatShareMemoryAreToldFromOnesThatDoNot() {
    Graph graph =
        Graph.compile(
            in -> {
              NDArray early = in.get(1).mul(10);
              in.get(0).addInPlace(1);
              return List.of(early.add(in.get(1)));
            });
    for (int call = 0; call < 2; call++) {
      NDArray x = vector(1, 2, 3);
      assertValues(graph.call(vector(1, 2), vector(1, 2)).getFirst(), 11, 22);
      assertValues(graph.call(x.slice(0, 0, 2), x.slice(0, 0, 2)).getFirst(), 12, 23);
      assertValues(graph.call(x.slice(0, 0, 2), x.slice(0, 1, 3)).getFirst(), 34, 33);
    }
    assertThat(graph.captureCount()).isEqualTo(3);
  }

  @Test
  void anInputIsToldFromAClosedOverArrayThatItOnceWas() {
    NDArray w = vector(1, 2);
    Graph reads = unary(x -> x.sub(w));
    Graph writes = unary(x -> x.mul(10).add(w.addInPlace(1)));

    assertValues(reads.call(w).getFirst(), 0, 0);
    assertValues(reads.call(vector(5, 5)).getFirst(), 4, 3);
    assertValues(writes.call(vector(1, 1)).getFirst(), 12, 13);
    assertValues(writes.call(w).getFirst(), 23, 34);
    assertThat(writes.lastCapture().reason()).contains("shares memory");
  }

  @Test
  void closedOverArraysAreReadLive() {
    NDArray factor = NDArray.scalar(2.0);
    Graph graph = unary(x -> x.mul(factor.add(1)));
    NDArray earlier = replayed(graph, vector(1));
    factor.fill(4);

    assertValues(graph.call(vector(1)).getFirst(), 5);
    assertValues(earlier, 3);
    backward(graph, vector(1).requireGrad());
    factor.requireGrad();
    backward(graph, vector(7).requireGrad());
    assertValues(factor.grad(), 7);
    factor.release();
    assertThatThrownBy(() -> graph.call(vector(1))).hasMessageContaining("released");
  }

  @Test
  void aConstantResultIsNewInEachCall() {
    Graph graph = Graph.compile(_ -> List.of(vector(1, 2), vector(1, 2)));
    for (int call = 0; call < 3; call++) {
      List<NDArray> outputs = graph.call();
      outputs.get(0).addInPlace(1);
      assertValues(outputs.get(0), 2, 3);
      assertValues(outputs.get(1), 1, 2);
    }
  }

  @Test
  void readingOnTheHostIsRefusedAndLeavesAllUsable() {
    boolean[] reads = {true};
    Graph graph = unary(x -> reads[0] && x.sum().item() > 0 ? x : x.neg());

    assertThatThrownBy(() -> graph.call(vector(1)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("NDArray.item()", "after the call", "where()");
    assertThatThrownBy(() -> unary(x -> NDArray.of(x.toFloatArray())).call(vector(1)))
        .hasMessageContaining("NDArray.toFloatArray()");
    assertThat(vector(3).item()).isEqualTo(3);
    reads[0] = false;
    assertValues(replayed(graph, vector(1)), -1);
  }

  @Test
  void aShapeThatDependsOnValuesIsRightOrRefused() {
    Graph graph = unary(x -> x.maskedSelect(x.gt(0)).mul(2));

    assertValues(graph.call(vector(1, -1, 2)).getFirst(), 2, 4);
    assertValues(graph.call(vector(-1, 3, 4)).getFirst(), 6, 8);
    assertThatThrownBy(() -> graph.call(vector(1, 2, 3)))
        .hasMessageContainingAll("masked_select", "(3)", "(2)", "outside");
  }

  @Test
  void aBadIndexFailsItsReplayAlone() {
    Graph graph = unary(i -> vector(5, 6).take(0, i));
    assertThatThrownBy(() -> graph.call(NDArray.of(new int[] {2})))
        .hasMessageStartingWith("take: ");
    assertValues(replayed(graph, NDArray.of(new int[] {1})), 6);

    assertThatThrownBy(() -> graph.call(NDArray.of(new int[] {2})))
        .hasMessageStartingWith("take: ");
    assertValues(graph.call(NDArray.of(new int[] {0})).getFirst(), 5);
  }

  @Test
  void stateMayBeSetUpOnceButNotReplacedInEveryCall() {
    NDArray[] state = new NDArray[1];
    NDArray[] last = new NDArray[1];
    Graph once =
        unary(
            x -> {
              state[0] = state[0] == null ? NDArray.zeros(1).leaveScopes() : state[0];
              return state[0].addInPlace(x).copy();
            });
    Graph always = unary(x -> last[0] = x.add(1).leaveScopes());
    for (int call = 1; call <= 3; call++) {
      assertValues(once.call(vector(1)).getFirst(), call);
      assertValues(always.call(vector(call)).getFirst(), call + 1);
    }

    assertThat(once.captureCount()).isEqualTo(2);
    assertThatThrownBy(() -> always.call(vector(1)))
        .hasMessageContainingAll("keeps a new array", "assign()");
  }

  @Test
  void workOnAnotherThreadIsNeverReplayed() {
    Graph graph =
        unary(x -> CompletableFuture.supplyAsync(() -> x.mul(2)).join().add(1))
            .assumingConstantState();

    assertValues(graph.call(vector(1)).getFirst(), 3);
    assertValues(graph.call(vector(5)).getFirst(), 11);
    assertThat(graph.lastCapture().reason()).contains("another thread");
  }

  @Test
  void anInputIsToldFromAGradientThatTheFunctionChanges() {
    NDArray w = vector(1).requireGrad();
    Graph graph =
        unary(
            x -> {
              NDArray early = x.mul(10);
              try (var _ = Autograd.record()) {
                w.mul(3).sum().backward();
              }
              return early.add(x);
            });
    graph.call(vector(1));
    graph.call(vector(1));

    assertValues(graph.call(w.grad()).getFirst(), 69);
    assertValues(graph.call(vector(1)).getFirst(), 11);
    assertValues(w.grad(), 12);
  }

  @Test
  void nullsAreNamed() {
    assertThatThrownBy(() -> unary(x -> x).call((NDArray[]) null))
        .hasMessageContaining("inputs is null");
    assertThatThrownBy(() -> unary(x -> x).call(vector(1), null))
        .hasMessageContaining("input 1 is null");
    assertThatThrownBy(() -> Graph.compile(_ -> null).call())
        .hasMessageContaining("results is null");
    assertThatThrownBy(() -> unary(x -> x).lastCapture())
        .hasMessageContaining("nothing has been captured");
  }

  @Test
  void stateMayBeSetUpForEachShape() {
    Map<Long, NDArray> ramps = new HashMap<>();
    Graph graph =
        unary(x -> x.add(ramps.computeIfAbsent(x.size(), n -> NDArray.arange(n).leaveScopes())));
    for (int length = 1; length <= 6; length++) {
      assertThat(graph.call(NDArray.ones(length)).getFirst().max().item()).isEqualTo(length);
    }
  }

  @Test
  void anArrayThatIsOnlyPassedOnMayBeginToRequireAGradient() {
    NDArray returned = vector(1);
    NDArray checkpointed = vector(2);
    Graph returns = unary(_ -> returned);
    Graph checkpoints = unary(x -> Autograd.checkpoint(y -> y.mul(3), checkpointed).add(x));
    returns.call(vector(0));
    backward(checkpoints, vector(0).requireGrad());
    returned.requireGrad();
    checkpointed.requireGrad();
    backward(checkpoints, vector(0).requireGrad());

    assertValues(checkpointed.grad(), 3);
    assertThat(returns.call(vector(0)).getFirst().requiresGrad()).isTrue();
  }
}
