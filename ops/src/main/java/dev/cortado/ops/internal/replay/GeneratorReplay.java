package dev.cortado.ops.internal.replay;

import dev.cortado.internal.array.RandomReplay;
import dev.cortado.ops.Generator;
import dev.cortado.ops.Rng;
import dev.cortado.ops.internal.random.ThreadGenerator;
import java.util.function.Supplier;

/** Repeats the draws of the thread's generator, which a seed and a position describe in full. */
public final class GeneratorReplay implements RandomReplay {
  @Override
  public <T> Supplier<T> fromHere(Supplier<T> code) {
    long seed = Rng.generator().seed();
    long position = Rng.generator().position();
    return () -> ThreadGenerator.with(Generator.of(seed, position), code);
  }
}
