package dev.cortado.graph;

import static dev.cortado.graph.Fixtures.assertValues;
import static dev.cortado.graph.Fixtures.unary;
import static dev.cortado.graph.Fixtures.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.DoubleSupplier;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A compiled function gives what eager code would, whatever Java state it reads. */
class JavaStateTest {
  private static int shared;
  private double factor;
  private long unrelated;

  interface Scale {
    double get();

    default double twice() {
      return 2 * get();
    }
  }

  static class Base implements Scale {
    double value;

    @Override
    public double get() {
      return 0;
    }
  }

  static final class Derived extends Base {
    @Override
    public double get() {
      return super.get() + value / 2;
    }
  }

  enum Source {
    SHARED {
      @Override
      int read() {
        return shared;
      }
    };

    abstract int read();
  }

  record Settings(Base base, Random unused) {}

  /** A function that multiplies by the number that was last set. */
  record Case(String name, boolean replays, IntConsumer set, UnaryOperator<NDArray> function) {
    @Override
    public String toString() {
      return name;
    }
  }

  @SuppressWarnings("ThreadLocalUsage") // It is the state under test.
  static Stream<Case> cases() {
    Base base = new Base();
    Derived derived = new Derived();
    Scale scale = derived;
    Settings settings = new Settings(base, new Random(1));
    float[][] grid = {{0, 0}};
    NDArray[] arrays = new NDArray[1];
    List<Integer> list = new ArrayList<>();
    Map<String, Base> map = new HashMap<>(Map.of("key", base));
    AtomicInteger atomic = new AtomicInteger();
    AtomicReference<DoubleSupplier> code = new AtomicReference<>();
    StringBuilder text = new StringBuilder();
    ThreadLocal<Integer> local = new ThreadLocal<>();
    Random random = new Random(0);
    DoubleSupplier reference = scale::twice;
    UnaryOperator<NDArray> inner = x -> x.mul(base.value);
    Graph nested = unary(inner);
    List<Double> view =
        new AbstractList<>() {
          @Override
          public Double get(int index) {
            return base.value;
          }

          @Override
          public int size() {
            return 1;
          }
        };
    Scale proxy =
        (Scale)
            Proxy.newProxyInstance(
                Scale.class.getClassLoader(),
                new Class<?>[] {Scale.class},
                (_, _, _) -> base.value);
    IntConsumer setBase = n -> base.value = n;
    return Stream.of(
        new Case("field", true, setBase, inner),
        new Case("static field", true, n -> shared = n, x -> x.mul(shared)),
        new Case(
            "enum by name", true, n -> shared = n, x -> x.mul(Source.valueOf("SHARED").read())),
        new Case("override", true, n -> derived.value = n, x -> x.mul(scale.twice())),
        new Case(
            "method reference", true, n -> derived.value = n, x -> x.mul(reference.getAsDouble())),
        new Case("record", true, setBase, x -> x.mul(settings.base().value)),
        new Case("array element", true, n -> grid[0][1] = n, x -> x.mul(grid[0][1])),
        new Case("array data", true, n -> grid[0][1] = n, x -> x.mul(NDArray.of(grid[0]).get(1))),
        new Case("NDArray", true, n -> arrays[0] = vector(n), x -> x.mul(arrays[0])),
        new Case("list", true, list::add, x -> x.mul(list.getLast())),
        new Case("map", true, setBase, x -> x.mul(map.get("key").value)),
        new Case("stream", true, setBase, x -> x.mul(view.stream().mapToDouble(d -> d).sum())),
        new Case("atomic", true, atomic::set, x -> x.mul(atomic.get())),
        new Case("lambda", true, n -> code.set(() -> n), x -> x.mul(code.get().getAsDouble())),
        new Case(
            "text", true, n -> text.replace(0, 9, "" + n), x -> x.mul(Long.parseLong("" + text))),
        new Case(
            "loop",
            true,
            atomic::set,
            x -> Stream.generate(() -> x).limit(atomic.get()).reduce(NDArray::add).orElseThrow()),
        new Case("nested graph", true, setBase, x -> nested.call(x).getFirst()),
        new Case("thread local", false, local::set, x -> x.mul(local.get())),
        new Case("proxy", false, setBase, x -> x.mul(proxy.get())),
        new Case("JDK lambda", false, setBase, inner.andThen(y -> y)::apply),
        new Case(
            "generator",
            false,
            n -> {
              atomic.set(n - new Random(n).nextInt(100));
              random.setSeed(n);
            },
            x -> x.mul(random.nextInt(100) + atomic.get())),
        new Case(
            "system property",
            false,
            n -> System.setProperty("cortado.test.factor", "" + n),
            x -> x.mul(Integer.getInteger("cortado.test.factor"))));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void aChangeIsSeenAndSteadyStateIsReplayed(Case each) {
    Graph graph = unary(each.function());
    for (int n = 1; n <= 3; n++) {
      each.set().accept(n);
      assertValues(graph.call(vector(2)).getFirst(), 2 * n);
    }
    if (each.replays()) {
      assertValues(graph.call(vector(5)).getFirst(), 15);
    }
    assertThat(graph.captureCount()).as(graph.lastCapture().reason()).isEqualTo(3);
  }

  @Test
  void anySequenceOfChangesGivesEagerValuesAndGradients() {
    Random random = new Random(7);
    NDArray w = vector(3).requireGrad();
    Graph graph = unary(x -> factor > 2 ? x.mul(w).mul(factor) : x.add(w));
    for (int call = 0; call < 300; call++) {
      factor = random.nextInt(call < 150 ? 2 : 12) == 0 ? random.nextInt(7) : factor;
      w.clearGrad();
      assertValues(Fixtures.backward(graph, vector(2)), factor > 2 ? 6 * factor : 5);
      assertValues(w.grad(), factor > 2 ? 2 * factor : 1);
    }
    assertThat(graph.captureCount()).isLessThan(200);
  }

  @Test
  void theFunctionsOwnWritesHappenAtEveryCall() {
    int[] calls = {0};
    boolean[] ran = {false};
    Graph counts = unary(x -> x.mul(++calls[0]));
    Graph marks =
        unary(
            x -> {
              ran[0] = true;
              return x.neg();
            });
    for (int call = 1; call <= 50; call++) {
      assertValues(counts.call(vector(1)).getFirst(), call);
      ran[0] = false;
      marks.call(vector(1));
      assertThat(ran[0]).isTrue();
    }
    assertThat(counts.lastCapture().reason()).contains("int[]", "changed during the call");
  }

  @Test
  void stateThatOnlyOtherCodeUsesCostsNoCapture() {
    Graph other = Graph.compile(in -> List.of(in.getFirst().mul(unrelated + Math.random())));
    Graph graph = Graph.compile(in -> List.of(in.getFirst().mul(factor)));
    factor = 4;
    for (unrelated = 0; unrelated < 5; unrelated++) {
      assertValues(graph.call(vector(1)).getFirst(), 4);
      assertThat(other.call(vector(1)).getFirst().item())
          .isBetween(1.0 * unrelated, unrelated + 1.0);
    }
    assertThat(graph.captureCount()).isOne();
    assertThat(other.lastCapture().reason()).contains("Math.random");
  }

  @Test
  void aProgramThatIsCallableIsNotWhollyReachable() {
    class Program implements Callable<Long> {
      private double rate = 2;

      @Override
      public Long call() {
        Graph graph = unary(x -> x.mul(rate));
        graph.call(vector((float) System.nanoTime()));
        assertValues(graph.call(vector(1)).getFirst(), 2);
        return graph.captureCount();
      }
    }
    assertThat(new Program().call()).isOne();
  }

  @Test
  void aFlagThatAlternatesKeepsBothCaptures() {
    NDArray w = vector(3).requireGrad();
    Graph graph = unary(x -> x.mul(w).mul(factor));
    for (int call = 0; call < 10; call++) {
      factor = call % 2;
      assertValues(Fixtures.backward(graph, vector(1)), 3 * factor);
    }
    assertThat(graph.captureCount()).isEqualTo(2);
    assertThat(graph.lastCapture().reason()).contains("JavaStateTest.factor changed");
  }

  @Test
  void replaysResumeOnceTheStateSettles() {
    Graph graph = unary(x -> x.mul(factor));
    for (int call = 0; call < 100; call++) {
      factor = Math.min(call, 10);
      assertValues(graph.call(vector(1)).getFirst(), factor);
    }
    assertThat(graph.captureCount()).isLessThan(30);
  }

  @Test
  void aWholeStepThatRunsEagerlyStillGivesResultsOffTheTape() {
    NDArray w = vector(1).requireGrad();
    Graph step =
        unary(
            x -> {
              try (var _ = Autograd.record()) {
                NDArray loss = x.mul(w).mul(++factor).sum();
                loss.backward();
                return loss;
              }
            });
    for (int call = 0; call < 10; call++) {
      assertThat(step.call(vector(1)).getFirst().requiresGrad()).isFalse();
    }
    assertValues(w.grad(), 55);
  }

  @Test
  void aPassThatRunsTheFunctionAgainRefusesChangedState() {
    NDArray x = vector(2).requireGrad();
    Graph graph = unary(y -> y.mul(y).mul(factor));
    factor = 1;
    Fixtures.backward(graph, x);
    try (var _ = Autograd.record()) {
      NDArray y = graph.call(x).getFirst().sum();
      factor = 5;
      assertThatThrownBy(() -> Autograd.gradient(y, x)).hasMessageContaining("factor changed");
    }
  }

  @Test
  void constantStateIsAssumedOnlyWhenAskedFor() {
    Graph graph = unary(x -> x.mul(++factor)).assumingConstantState().withoutFusion();
    for (int call = 0; call < 3; call++) {
      assertValues(graph.call(vector(2)).getFirst(), 2);
    }
    assertThat(graph.captureCount()).isOne();
  }

  @Test
  void writesInAParallelStreamHappenAtEveryCall() {
    NDArray total = NDArray.zeros(64);
    Graph graph =
        unary(
            x -> {
              IntStream.range(0, 64).parallel().forEach(i -> total.get(i).addInPlace(x.get(0)));
              return total.sum();
            });
    for (int call = 1; call <= 3; call++) {
      assertValues(graph.call(vector(1)).getFirst(), 64 * call);
    }
    assertThat(graph.lastCapture().reason()).contains("IntStream.parallel");
  }
}
