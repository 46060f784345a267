package dev.cortado.nn.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class LoaderPositionTest {
  private static DataLoader.Builder<Integer, String> augmented(int count) {
    return DataLoader.builder(
        IntStream.range(0, count).boxed().toList(), some -> some + " " + Rng.generator().nextInt());
  }

  private static void run(DataLoader<String> loader, Consumer<String> events) {
    while (loader.epoch() < 3) {
      loader.forEach(events);
      events.accept("end of epoch " + loader.epoch());
    }
  }

  private static List<String> run(DataLoader<String> loader) {
    List<String> events = new ArrayList<>();
    run(loader, events::add);
    return events;
  }

  @Property(tries = 20, seed = "1")
  void aLoaderGoesOnFromAnyPoint(
      @ForAll @IntRange(max = 10) int count,
      @ForAll @IntRange(min = 1, max = 4) int batchSize,
      @ForAll @IntRange(max = 4) int prefetch,
      @ForAll boolean shuffled,
      @ForAll boolean dropLast) {
    var builder = augmented(count).batchSize(batchSize).bucketBy(n -> n % 3);
    builder.dropLast(dropLast && count >= batchSize);
    List<String> events = new ArrayList<>();
    List<Map<String, NDArray>> states = new ArrayList<>();
    Rng.seed(1);
    try (var loader = (shuffled ? builder.shuffle(1) : builder).prefetch(prefetch).build()) {
      states.add(loader.state());
      run(
          loader,
          event -> {
            events.add(event);
            states.add(loader.state());
          });
    }
    Rng.seed(2);
    for (int done = 0; done < states.size(); done++) {
      try (var loader = (shuffled ? builder.shuffle(2) : builder).prefetch(1).build()) {
        loader.load(states.get(done));
        assertThat(run(loader)).isEqualTo(events.subList(done, events.size()));
      }
    }
  }

  @Test
  void anEpochThatWasLeftEarlyGoesOnUnlessItIsEnded() {
    try (var loader = augmented(3).build()) {
      loader.iterator().next();
      Map<String, NDArray> paused = loader.state();
      loader.endEpoch();
      loader.endEpoch();
      Map<String, NDArray> ended = loader.state();
      List<String> unbroken = run(loader);

      loader.load(ended);
      assertThat(loader.epoch()).isOne();
      assertThat(run(loader)).isEqualTo(unbroken);
      loader.load(paused);
      assertThat(run(loader))
          .hasSize(3 + unbroken.size())
          .endsWith(unbroken.toArray(String[]::new));
      loader.load(paused);
      loader.endEpoch();
      assertThat(run(loader)).isEqualTo(unbroken);
    }
  }

  @Test
  void anIterationCannotGoOnFromAnotherPosition() {
    try (var loader = augmented(3).build()) {
      Map<String, NDArray> start = loader.state();
      Iterator<String> batches = loader.iterator();
      String first = batches.next();
      loader.load(start);
      assertThatThrownBy(batches::next).hasMessageContaining("start a new one");
      assertThat(loader.iterator().next()).isEqualTo(first);
    }
  }

  @Test
  void aPositionThatWouldMeanOtherBatchesIsRefused() {
    try (var saved = augmented(4).bucketBy(n -> n).build()) {
      saved.iterator().next();
      Map.of(
              "sample_count", augmented(5).bucketBy(n -> n),
              "batch_size", augmented(4).bucketBy(n -> n).batchSize(2),
              "shuffled", augmented(4).bucketBy(n -> n).shuffle(1),
              "dropLast", augmented(4).bucketBy(n -> n).dropLast(true),
              "lengths_checksum", augmented(4).bucketBy(n -> -n))
          .forEach(
              (setting, builder) -> {
                try (var other = builder.build()) {
                  assertThatThrownBy(() -> other.load(saved.state()))
                      .isInstanceOf(CortadoException.class)
                      .hasMessageContaining(setting);
                  assertThat(other.state().get("batch").item()).isZero();
                }
              });
      Map<String, NDArray> beyond = saved.state();
      beyond.put("batch", NDArray.scalar(5L));
      assertThatThrownBy(() -> saved.load(beyond)).hasMessageContaining("expected 0 to 4");
    }
  }
}
