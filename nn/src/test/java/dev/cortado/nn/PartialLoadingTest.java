package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PartialLoadingTest {
  @Test
  void layersAreListedByDottedNameAndSharedOnesOnce() {
    LayerMap root = new LayerMap();
    Linear shared = new Linear(1, 1);
    root.put("body", new Sequential(shared, Activation.relu()));
    root.put("head", shared);
    assertThat(root.namedChildren().keySet()).containsExactly("body", "head");
    assertThat(root.namedLayers().keySet()).containsExactly("", "body", "body.0", "body.1");
    assertThat(root.namedLayers().get("body.0")).isSameAs(root.get("head", Linear.class));
    assertThatThrownBy(() -> root.get("body", Linear.class)).hasMessageContaining("Sequential");
    assertThatThrownBy(() -> root.get("tail")).hasMessageContaining("[body, head]");
  }

  @Test
  void aWrongPrefixGivesAShortErrorThatNamesTheRightOne() {
    LayerList<Linear> body = LayerList.of(100, _ -> new Linear(1, 1));
    LayerMap outer = new LayerMap();
    outer.put("bert", new LayerMap()).put("body", LayerList.of(100, _ -> new Linear(1, 1)));
    Map<String, NDArray> state = outer.state();
    assertThatThrownBy(() -> body.load(state))
        .hasMessageContainingAll("and 197 more", "under the prefix \"bert.body\"")
        .satisfies(e -> assertThat(e.getMessage()).hasSizeLessThan(400));
    assertThatThrownBy(() -> outer.load(body.state()))
        .hasMessageContaining("namedLayers().get(\"bert.body\")");
    assertThatThrownBy(() -> body.loadUnder(state, "bert")).hasMessageContaining("\"bert.body\"");
    assertThatThrownBy(() -> body.loadUnder(body.state(), "x")).hasMessageContaining("no prefix");
    assertThatThrownBy(() -> body.loadMatching(state))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("nothing was loaded", "\"bert.body\"");

    body.loadUnder(state, "bert.body.");
    assertThat(body.state().get("99.bias").item()).isEqualTo(state.get("bert.body.99.bias").item());
  }

  @Test
  void whatFitsIsLoadedAndTheRestIsReported() {
    Sequential model = new Sequential(new Linear(1, 1), new Linear(1, 1));
    Map<String, NDArray> before = model.state();
    Map<String, NDArray> state = new LinkedHashMap<>();
    state.put("net.0.weight", NDArray.ones(1, 1).mul(7));
    state.put("net.1.weight", NDArray.ones(2, 1));
    state.put("net.1.bias", NDArray.of(new int[] {1}));
    state.put("net.extra", NDArray.ones(1));
    state.put("network.0.bias", NDArray.ones(1));
    LoadReport report = model.loadMatching(state, "net");
    assertThat(report.loaded()).containsExactly("0.weight");
    assertThat(report.missing()).containsExactly("0.bias");
    assertThat(report.unexpected()).containsExactly("extra");
    assertThat(report.mismatched()).containsExactly("1.weight", "1.bias");
    assertThat(report.toString())
        .startsWith("Loaded 1 array. Missing: 0.bias. Unexpected: extra. Wrong shape: 1.weight is");
    model
        .state()
        .forEach(
            (name, value) ->
                assertThat(value.item())
                    .isEqualTo(name.equals("0.weight") ? 7 : before.get(name).item()));
  }
}
