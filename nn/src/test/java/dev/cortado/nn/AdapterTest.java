package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.graph.Graph;
import java.util.List;
import org.junit.jupiter.api.Test;

class AdapterTest {
  private final NDArray x = NDArray.of(new float[] {1, 2});
  private final Linear layer = scaling(3);

  private static Linear scaling(float factor) {
    return new Linear(Parameter.of(NDArray.of(new float[] {factor, 0, 0, factor}, 2, 2)), null);
  }

  @Test
  void isAChildWhoseOutputIsAdded() {
    layer.freeze();
    layer.setAdapter(scaling(10));
    assertThat(layer.forward(x).toFloatArray()).containsExactly(13, 26);
    assertThat(layer.parameters()).containsOnlyKeys("weight", "adapter.weight");
    assertThat(layer.parameters().get("adapter.weight").isFrozen()).isFalse();

    layer.setAdapter(null);
    assertThat(layer.forward(x).toFloatArray()).containsExactly(3, 6);
    assertThat(layer.parameters()).containsOnlyKeys("weight");
  }

  @Test
  void aCompiledGraphSeesEveryChange() {
    Graph guarded = Graph.compile(in -> List.of(layer.forward(in.getFirst())));
    for (Graph graph : List.of(guarded, guarded.assumingConstantState())) {
      for (int added : new int[] {0, 10, 20, 0}) {
        layer.setAdapter(added == 0 ? null : scaling(added));
        for (int call = 0; call < 2; call++) {
          assertThat(graph.call(x).getFirst().toFloatArray()[0]).isEqualTo(3 + added);
        }
      }
    }
  }

  @Test
  void refusesACycleAndAnOutputThatWouldBroadcast() {
    assertThatThrownBy(() -> layer.setAdapter(new Sequential(layer)))
        .hasMessageContaining("contains this layer itself");
    assertThat(layer.adapter()).isNull();
    layer.setAdapter(new Linear(2, 1));
    assertThatThrownBy(() -> layer.forward(x)).hasMessageContaining("the adapter's output");
  }
}
