package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel.Role;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A short program compiled to run down the columns of a matrix, which can carry accumulators from
 * row to row in registers. Each vector lane handles one column, so the vector width does not change
 * the result.
 *
 * <p>Operands are the inputs, then the outputs, each in the order of declaration.
 */
public final class ColumnKernel {
  /** How many values an operand has. */
  public enum Role {
    /** One per element. All such inputs share a row stride, in elements, as do all such outputs. */
    ELEMENT,
    /** One per column. */
    COLUMN,
    /** One for the whole matrix. */
    SCALAR,
    /** An accumulator per column, loaded before the first row and stored after the last. */
    CARRIED
  }

  /** Collects a program whose values are all four bytes wide, or all eight. */
  public static final class Definition {
    private final ProgramBuilder builder = new ProgramBuilder();
    private final List<Role> inputs = new ArrayList<>();
    private final List<Role> outputs = new ArrayList<>();

    /** Declares the next input. Carried ones come last. */
    public Expr input(Role role, DType stored) {
      inputs.add(role);
      return builder.input(stored);
    }

    /** Declares the next output, which is stored for each element. */
    public void store(Expr value, DType stored) {
      outputs.add(Role.ELEMENT);
      builder.output(value, stored);
    }

    /** Sets the next carried input's value for the following row. These outputs come last. */
    public void carry(Expr value) {
      outputs.add(Role.CARRIED);
      builder.output(value, value.type());
    }
  }

  /** An emitted loop over a whole number of strips of columns. */
  abstract static class StripLoop {
    /** Reads carried input i from {@code addresses[i + skip]}, to resume from an output. */
    abstract void run(
        long[] addresses,
        long column,
        int columns,
        int rows,
        int skip,
        long inputOffset,
        long inputStride,
        long outputOffset,
        long outputStride);
  }

  private record Key(Object name, int vectorBits) {}

  private static final Map<Key, ColumnKernel> CACHE = new ConcurrentHashMap<>();

  /** A band of rows is finished before the next starts, so memory is read almost in order. */
  private static final int BAND_ELEMENTS = 2048;

  private static final int MIN_BAND_ROWS = 8;

  /** Wider strips read memory more nearly in order, which the prefetcher needs. */
  private static final int MAX_STRIP_VECTORS = 4;

  /** C2 stops inlining in a longer loop, and boxes vectors. */
  private static final int MAX_STEPS = 48;

  private final Program lowered;
  private final List<Role> roles = new ArrayList<>();
  private final List<DType> stored;
  private final int lanes;

  private final int maxVectors;

  /** Indexed by vectors per strip, 0 being scalar. Emitted on first use; races are benign. */
  private final @Nullable StripLoop[] emitted = new StripLoop[MAX_STRIP_VECTORS + 1];

  private ColumnKernel(Definition definition, int vectorBits) {
    Program program = definition.builder.build();
    lowered = Lowering.lower(program);
    roles.addAll(definition.inputs);
    roles.addAll(definition.outputs);
    stored = program.operandTypes();
    lanes = Math.max(1, vectorBits / (stored.contains(DType.FLOAT64) ? 64 : 32));
    int fitting = MAX_STEPS / (lowered.code().size() + lowered.outputs().size());
    maxVectors = lanes == 1 ? 0 : Integer.highestOneBit(Math.clamp(fitting, 1, MAX_STRIP_VECTORS));
  }

  /** Returns the cached kernel for a name, which must determine the definition completely. */
  public static ColumnKernel of(Object name, Consumer<Definition> body) {
    return CACHE.computeIfAbsent(
        new Key(name, VectorSupport.bits()),
        key -> {
          Definition definition = new Definition();
          body.accept(definition);
          return new ColumnKernel(definition, key.vectorBits);
        });
  }

  /**
   * Returns the kernel for a map whose inputs have these roles, or null unless its program is short
   * and all in float32.
   */
  public static @Nullable ColumnKernel ofMap(Program program, List<Role> roles) {
    if (program.usesPosition()
        || !program.operandTypes().stream().allMatch(DType.FLOAT32::equals)) {
      return null;
    }
    List<Instruction> code = Lowering.lower(program).code();
    boolean suits = code.size() + program.outputs().size() <= MAX_STEPS;
    for (Instruction step : code) {
      suits &=
          step.opcode().arity() == 0
              ? step.type() == DType.FLOAT32
              : (step.type() == DType.FLOAT32 || step.type() == DType.BOOL)
                  && VectorLanes.supports(step, code.get(step.operand(0)).type());
    }
    if (!suits) {
      return null;
    }
    return of(
        List.of(program, List.copyOf(roles)),
        d -> {
          List<Expr> inputs = roles.stream().map(role -> d.input(role, DType.FLOAT32)).toList();
          d.builder.inline(program, inputs).forEach(value -> d.store(value, DType.FLOAT32));
        });
  }

  public List<Role> roles() {
    return roles;
  }

  /** Runs over a matrix, starting each accumulator from its input. */
  public void run(long[] addresses, int columns, long rows, long inputStride, long outputStride) {
    run(addresses, 0, columns, rows, inputStride, outputStride, false);
  }

  /**
   * Runs over a matrix of up to 65,535 columns, starting at an offset into each ELEMENT operand.
   *
   * @param resume whether accumulators start from their outputs instead of their inputs
   */
  public void run(
      long[] addresses,
      long offset,
      int columns,
      long rows,
      long inputStride,
      long outputStride,
      boolean resume) {
    int vectorColumns = columns & -lanes;
    int vectors =
        Math.min(
            maxVectors,
            Integer.lowestOneBit(vectorColumns) >> Integer.numberOfTrailingZeros(lanes));
    int band = Math.max(MIN_BAND_ROWS, BAND_ELEMENTS / columns);
    long row = 0;
    do {
      int count = (int) Math.min(band, rows - row);
      int skip = resume || row > 0 ? lowered.outputs().size() : 0;
      long from = offset + row * inputStride;
      long to = offset + row * outputStride;
      if (vectorColumns > 0) {
        strips(vectors)
            .run(addresses, 0, vectorColumns, count, skip, from, inputStride, to, outputStride);
      }
      if (vectorColumns < columns) {
        int rest = columns - vectorColumns;
        strips(0)
            .run(addresses, vectorColumns, rest, count, skip, from, inputStride, to, outputStride);
      }
      row += band;
    } while (row < rows);
  }

  private StripLoop strips(int vectors) {
    StripLoop strips = emitted[vectors];
    if (strips == null) {
      int laneCount = vectors == 0 ? 1 : lanes;
      strips = ColumnLoopEmitter.emit(lowered, roles, stored, laneCount, Math.max(1, vectors));
      emitted[vectors] = strips;
    }
    return strips;
  }
}
