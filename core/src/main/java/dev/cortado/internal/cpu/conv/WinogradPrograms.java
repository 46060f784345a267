package dev.cortado.internal.cpu.conv;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.ColumnKernel.Role;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The transforms of Winograd's F(2, 3), which computes two outputs of a 3-tap filter with four
 * products (Lavin and Gray, 2016). Along both axes, that is 16 products in place of 36. Its factors
 * are all powers of two, so its rounding error is close to that of the direct sum.
 */
final class WinogradPrograms {
  private static final ProgramCache PROGRAMS = new ProgramCache();

  private WinogradPrograms() {}

  /** Maps a factor s and two rows a and b of four pixels to the transform of a + s b. */
  static Program pixels(DType type) {
    return ofCombinedRows(
        4,
        type,
        d ->
            List.of(
                d.get(0).sub(d.get(2)),
                d.get(1).add(d.get(2)),
                d.get(2).sub(d.get(1)),
                d.get(3).sub(d.get(1))));
  }

  /** Like {@link #pixels}, for rows of two gradients: the transpose of {@link #sums}. */
  static Program gradients(DType type) {
    return ofCombinedRows(
        2, type, g -> List.of(g.get(0), g.get(0).add(g.get(1)), g.get(0).sub(g.get(1)), g.get(1)));
  }

  private static Program ofCombinedRows(
      int width, DType type, UnaryOperator<List<Expr>> transform) {
    return PROGRAMS.get(
        List.of(width, type),
        builder -> {
          Expr factor = builder.input(type);
          List<Expr> combined =
              builder.inputs(type, width).stream()
                  .map(a -> builder.input(type).fma(factor, a))
                  .toList();
          transform.apply(combined).forEach(value -> builder.output(value, type));
        });
  }

  /** Maps four products to two results. */
  static Program sums(DType type) {
    return PROGRAMS.get(
        List.of("sums", type),
        builder -> sums(builder.inputs(type, 4)).forEach(value -> builder.output(value, type)));
  }

  /** Maps four products and a bias to two results, and stores the first result last. */
  static Program results(DType stored) {
    return PROGRAMS.get(
        List.of("results", stored),
        builder -> {
          List<Expr> in = builder.inputs(Types.computed(stored), 5);
          sums(in).reversed().forEach(value -> builder.output(value.add(in.get(4)), stored));
        });
  }

  private static List<Expr> sums(List<Expr> m) {
    return List.of(m.get(0).add(m.get(1)).add(m.get(2)), m.get(1).sub(m.get(2)).add(m.get(3)));
  }

  /** Maps three taps to four factors. */
  static ColumnKernel taps(DType type) {
    return ColumnKernel.of(
        List.of(WinogradPrograms.class, "taps", type),
        d -> {
          List<Expr> w = Stream.generate(() -> d.input(Role.ELEMENT, type)).limit(3).toList();
          Expr ends = w.get(0).add(w.get(2));
          Stream.of(w.get(0), ends.add(w.get(1)).mul(0.5), ends.sub(w.get(1)).mul(0.5), w.get(2))
              .forEach(value -> d.store(value, type));
        });
  }

  /** Maps the gradients of four factors to those of three taps. */
  static ColumnKernel tapGradients(DType type) {
    return ColumnKernel.of(
        List.of(WinogradPrograms.class, "tap gradients", type),
        d -> {
          List<Expr> u = Stream.generate(() -> d.input(Role.ELEMENT, type)).limit(4).toList();
          Expr mean = u.get(1).add(u.get(2)).mul(0.5);
          Stream.of(u.get(0).add(mean), u.get(1).sub(u.get(2)).mul(0.5), mean.add(u.get(3)))
              .forEach(value -> d.store(value, type));
        });
  }

  /** Runs a kernel along axis 1 of two arrays (i, j, rows, columns), for each index of axis 0. */
  static void along(ColumnKernel kernel, StridedArray from, StridedArray to) {
    int inputs = (int) from.size(1);
    long[] addresses = new long[inputs + (int) to.size(1)];
    int size = from.type().bytes();
    for (long i = 0; i < from.size(0); i++) {
      for (int j = 0; j < addresses.length; j++) {
        StridedArray array = j < inputs ? from : to;
        long index = j < inputs ? j : j - inputs;
        addresses[j] = array.address() + i * array.stride(0) + index * array.stride(1);
      }
      kernel.run(
          addresses, (int) from.size(3), from.size(2), from.stride(2) / size, to.stride(2) / size);
    }
  }
}
