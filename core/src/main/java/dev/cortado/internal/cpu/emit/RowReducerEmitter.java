package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import dev.cortado.internal.ir.ProgramBuilder;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Emits a {@link RowReducer}. The last step is aligned to the end of the row, and masks out the
 * elements that an earlier step has read.
 */
final class RowReducerEmitter extends WordEmitter {
  // The parameters of RowReducer.run.
  private static final int ROWS = 0;
  private static final int LENGTH = 1;
  private static final int FROM = 2;
  private static final int WEIGHTS = 4;
  private static final int TO = 5;

  private final RowReducer.Key key;
  private final DType type;
  private final int vectors;
  private @Nullable BiFunction<Local, Boolean, Local> decoder;

  private RowReducerEmitter(CodeBuilder code, RowReducer.Key key) {
    super(code, Math.clamp(key.vectorBits() / 8 / key.type().bytes(), 1, key.partials()));
    this.key = key;
    type = key.type();
    vectors = key.partials() / lanes.count();
  }

  static RowReducer emit(RowReducer.Key key) {
    String name = key.weighted() ? "Dot" : "Reduce_" + key.reduction();
    return Bytecode.implement(
        RowReducer.class,
        name + "_" + key.type() + "_" + key.partials() + "x" + key.streams(),
        code -> new RowReducerEmitter(code, key).emit());
  }

  private void emit() {
    skipFirstCompiler();
    int length = code.parameterSlot(LENGTH);
    code.iload(length).loadConstant(key.whole() ? 0 : 1).isub();
    code.loadConstant(-key.partials()).iand();
    int early = scalar.pop(DType.INT32).slot();
    code.iload(length).loadConstant(key.partials()).isub();
    code.loadConstant(RowLoop.MAX_COUNT).iand();
    int last = scalar.pop(DType.INT32).slot();
    Local[] isNew = key.whole() ? new Local[0] : newInLastStep(early, last);
    Local[] partners = partners();
    Local identity = lanes.broadcast(identity());
    int weights = maskedParameter(WEIGHTS, Raw.ADDRESS_MASK);
    int streams = key.streams();
    decoder = key.format() == null ? null : key.format().decoder(this);
    loop(
        code.parameterSlot(ROWS),
        RowReducer.MAX_ROWS,
        1,
        row -> {
          int[] from = new int[streams];
          Local[][] partials = new Local[streams][];
          for (int s = 0; s < streams; s++) {
            from[s] = rowAddress(FROM, row, s);
            partials[s] = accumulators(identity, vectors);
          }
          loop(
              early,
              RowLoop.MAX_COUNT,
              key.partials(),
              index -> {
                for (int v = 0; v < vectors; v++) {
                  Local weight = key.weighted() ? load(weights, index, v) : null;
                  for (int s = 0; s < streams; s++) {
                    Local partial = partials[s][v];
                    partial.assign(code, step(partial, value(from[s], index, v), weight));
                  }
                }
              });
          for (int v = 0; v < isNew.length; v++) {
            Local weight = key.weighted() ? load(weights, last, v) : null;
            for (int s = 0; s < streams; s++) {
              Local stepped = step(partials[s][v], value(from[s], last, v), weight);
              partials[s][v] = lanes.apply(Opcode.SELECT, type, isNew[v], stepped, partials[s][v]);
            }
          }
          for (int s = 0; s < streams; s++) {
            int to = rowAddress(TO, row, s);
            scalar.store(join(partials[s], partners), type, () -> code.lload(to));
          }
        });
  }

  private Local identity() {
    ProgramBuilder builder = new ProgramBuilder();
    builder.output(key.reduction().identity(builder, type), type);
    return scalar.apply(builder.build().code().getLast(), List.of());
  }

  /** Returns which lanes of each vector of the last step no earlier step has read. */
  private Local[] newInLastStep(int early, int last) {
    TypeKind kind = ScalarLanes.primitive(type);
    code.iload(early).iload(last).isub().conversion(TypeKind.INT, kind);
    Local repeated = lanes.broadcast(scalar.pop(type));
    Local[] isNew = new Local[vectors];
    for (int v = 0; v < vectors; v++) {
      code.loadConstant(v * lanes.count()).conversion(TypeKind.INT, kind);
      isNew[v] = lanes.apply(Opcode.LE, DType.BOOL, repeated, lanes.ascending(scalar.pop(type)));
    }
    return isNew;
  }

  /**
   * The loaded value comes first, as its class is pinned. C2 knows that of a loop's partial result
   * only from a profile, and has none if all rows so far were too short for the loop.
   */
  private Local step(Local partial, Local value, @Nullable Local weight) {
    return weight == null
        ? combine(lanes, value, partial)
        : lanes.apply(Opcode.FMA, type, value, weight, partial);
  }

  private Local value(int row, int index, int vector) {
    if (decoder == null) {
      return load(row, index, vector);
    }
    int offset = vector % (vectors / 2) * lanes.count() * Integer.BYTES;
    Local words = load(lanes, DType.INT32, at(row, index, Short.BYTES), offset);
    return decoder.apply(words, vector < vectors / 2);
  }

  private Local load(int start, int index, int vector) {
    Runnable pushRow =
        () -> code.iload(index).i2l().loadConstant((long) type.bytes()).lmul().lload(start).ladd();
    return loadVector(type, pushRow, vector);
  }

  /**
   * Returns the lanes that each round of {@link #join} pairs, or none, since not every processor
   * can shuffle every type.
   */
  private Local[] partners() {
    if (type.bytes() != Integer.BYTES || lanes.count() < Transposer.SIDE) {
      return new Local[0];
    }
    Local index = lanes.ascending(scalar.constant(DType.INT32, 0));
    Local[] partners = new Local[Integer.numberOfTrailingZeros(lanes.count())];
    Arrays.setAll(partners, i -> apply(Opcode.XOR, index, integer(lanes.count() >> (i + 1))));
    return partners;
  }

  private Local join(Local[] partials, Local[] partners) {
    Local vector = combinePairwise(lanes, partials);
    if (partners.length == 0) {
      return joinLanes(vector);
    }
    for (Local partner : partners) {
      Local moved = ((VectorLanes) lanes).permute(retyped(vector, DType.INT32), partner);
      vector = combine(lanes, vector, retyped(moved, type));
    }
    return lanes.lane(vector, 0);
  }

  private Local retyped(Local bits, DType wanted) {
    return bits.type() == wanted ? bits : lanes.apply(Opcode.BITCAST, wanted, bits);
  }

  private Local joinLanes(Local vector) {
    Local[] values = new Local[lanes.count()];
    Arrays.setAll(values, lane -> lanes.lane(vector, lane));
    return combinePairwise(scalar, values);
  }

  private Local combinePairwise(Lanes group, Local[] values) {
    for (int half = values.length / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; i++) {
        values[i] = combine(group, values[i], values[i + half]);
      }
    }
    return values[0];
  }

  private Local combine(Lanes group, Local a, Local b) {
    Opcode opcode =
        switch (key.reduction()) {
          case SUM -> Opcode.ADD;
          case PRODUCT -> Opcode.MUL;
          case MAX -> Opcode.MAX;
          case MIN -> Opcode.MIN;
        };
    return group.apply(opcode, type, a, b);
  }

  /** Returns the slot of the address of a row of one stream. */
  private int rowAddress(int parameter, int row, int stream) {
    code.iload(code.parameterSlot(ROWS)).loadConstant(stream).imul().iload(row).iadd();
    return rowAddress(parameter, scalar.pop(DType.INT32).slot());
  }
}
