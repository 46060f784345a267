package dev.cortado.graph.internal.plan;

import dev.cortado.DType;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Opcode;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;

/**
 * What a map or a reduction does on padding. A value of its program is a mask if it has one value
 * for each row, which is known early. The rows that a mask lets through become live.
 */
final class MaskedProgram {
  private final List<Instruction> code;
  private final Program program;
  private final List<View> inputs;
  private final View rows;
  private final LiveMask live;
  private final BitSet known = new BitSet();
  private final BitSet masks = new BitSet();

  /** Takes the row of each element of the kernel's loop. */
  MaskedProgram(Program program, List<View> inputs, View rows, LiveMask live) {
    this.program = program;
    this.inputs = inputs;
    this.rows = rows;
    this.live = live;
    code = program.code();
    long rowAxes = RowLayout.varyingAxes(rows, rows.shape());
    long[] axes = new long[code.size()];
    for (int i = 0; i < axes.length; i++) {
      Instruction step = code.get(i);
      if (step.opcode() == Opcode.INPUT) {
        axes[i] = RowLayout.varyingAxes(inputOf(step), rows.shape());
        known.set(i, live.isEarly(inputOf(step)) && (axes[i] & ~rowAxes) == 0);
      } else {
        known.set(
            i, step.opcode() != Opcode.POSITION && step.operands().stream().allMatch(known::get));
        for (int operand : step.operands()) {
          axes[i] |= axes[operand];
        }
      }
      masks.set(i, known.get(i) && axes[i] == rowAxes);
    }
  }

  private View inputOf(Instruction step) {
    return inputs.get((int) step.immediate());
  }

  /** Returns the outputs that are 0 on padding, given such inputs, if all values are finite. */
  BitSet zeroOutputs(Predicate<View> isZero) {
    BitSet zero = new BitSet();
    for (int i = 0; i < code.size(); i++) {
      Instruction step = code.get(i);
      zero.set(
          i,
          switch (step.opcode()) {
            case INPUT -> isZero.test(inputOf(step));
            case CONSTANT -> step.immediate() == 0;
            case CAST, NEG, ABS -> zero.get(step.operand(0));
            // Any other divisor may be 0 on padding, as a norm or an empty text's length is.
            case DIV -> zero.get(step.operand(0)) && isNonzeroConstant(step.operand(1));
            case ADD, SUB -> zero.get(step.operand(0)) && zero.get(step.operand(1));
            case MUL -> hasZeroFactor(step, zero);
            case FMA -> zero.get(step.operand(2)) && hasZeroFactor(step, zero);
            case SELECT -> selectsZero(step, zero);
            default -> false;
          });
    }
    BitSet outputs = new BitSet();
    for (int i = 0; i < program.outputs().size(); i++) {
      outputs.set(i, zero.get(program.outputs().get(i).value()));
    }
    return outputs;
  }

  private boolean isNonzeroConstant(int value) {
    Instruction step = code.get(value);
    return step.opcode() == Opcode.CONSTANT && step.immediate() != 0;
  }

  private boolean hasZeroFactor(Instruction step, BitSet zero) {
    return zero.get(step.operand(0))
        || zero.get(step.operand(1))
        || addsLiveRows(step.operand(0), true)
        || addsLiveRows(step.operand(1), true);
  }

  private boolean selectsZero(Instruction step, BitSet zero) {
    boolean ifTrue = zero.get(step.operand(1));
    boolean ifFalse = zero.get(step.operand(2));
    return (ifTrue && ifFalse) || ((ifTrue || ifFalse) && addsLiveRows(step.operand(0), ifFalse));
  }

  /**
   * Tells whether an input's padding cannot reach an output, if it is finite.
   *
   * @param summed whether the output is only summed, which hides the sign of a product with 0
   */
  boolean ignores(int input, boolean summed) {
    BitSet tainted = new BitSet();
    for (int i = 0; i < code.size(); i++) {
      Instruction step = code.get(i);
      if (step.opcode() == Opcode.INPUT) {
        tainted.set(i, step.immediate() == input);
      } else if (step.operands().stream().anyMatch(tainted::get)) {
        tainted.set(i, !hides(step, tainted, summed));
      }
    }
    return program.outputs().stream().noneMatch(output -> tainted.get(output.value()));
  }

  private boolean hides(Instruction step, BitSet tainted, boolean summed) {
    if (step.opcode() == Opcode.SELECT) {
      boolean ifTrue = tainted.get(step.operand(1));
      return ifTrue != tainted.get(step.operand(2)) && addsLiveRows(step.operand(0), ifTrue);
    } else if (step.opcode() != Opcode.MUL || !summed) {
      return false;
    }
    // Only a loaded value is sure to be finite.
    int side = tainted.get(step.operand(0)) ? 0 : 1;
    return isLoaded(step.operand(side)) && addsLiveRows(step.operand(1 - side), true);
  }

  private boolean isLoaded(int value) {
    Instruction step = code.get(value);
    return step.opcode() == Opcode.INPUT
        || (step.opcode() == Opcode.CAST && isLoaded(step.operand(0)));
  }

  /** If a value is a mask, makes live the rows where its truth is as given, and returns true. */
  private boolean addsLiveRows(int value, boolean liveIfTrue) {
    if (!masks.get(value)) {
      return false;
    }
    List<View> loaded =
        known.stream()
            .mapToObj(code::get)
            .filter(step -> step.opcode() == Opcode.INPUT)
            .map(this::inputOf)
            .toList();
    live.add(
        rows,
        loaded,
        (builder, arguments) -> {
          List<Expr> remaining = new ArrayList<>(arguments);
          Expr[] values = new Expr[code.size()];
          for (int i : known.stream().toArray()) {
            Instruction step = code.get(i);
            values[i] =
                step.opcode() == Opcode.INPUT
                    ? remaining.removeFirst()
                    : builder.append(step, step.operands().stream().map(j -> values[j]).toList());
          }
          Expr truth = values[value].type() == DType.BOOL ? values[value] : values[value].ne(0);
          return liveIfTrue ? truth : truth.not();
        });
    return true;
  }
}
