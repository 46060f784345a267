package dev.cortado.models.internal.tokenizer.regex;

import dev.cortado.CortadoException;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Anchor;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Characters;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Fork;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Inner;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Jump;
import java.util.Arrays;
import java.util.function.Supplier;

/**
 * Runs a compiled pattern on one text, with its own stack and a budget that is linear in the text.
 */
final class Backtracker {
  static final int FAILED = -1;

  /** The tokenizers of GPT-4 and Llama 3 take under 50 steps for each character. */
  static final int STEPS_PER_CHARACTER = 1000;

  private final Instruction[] steps;
  private final int[] points;
  private final int from;
  private final int to;
  private final Supplier<CortadoException> exhausted;
  private long budget;

  /** Choices left to try: a step, and the highest and lowest place at which to resume there. */
  private int[] stack = new int[24];

  private int top;

  Backtracker(
      Instruction[] steps, int[] points, int from, int to, Supplier<CortadoException> exhausted) {
    this.steps = steps;
    this.points = points;
    this.from = from;
    this.to = to;
    this.exhausted = exhausted;
    budget = (to - from + 1L) * STEPS_PER_CHARACTER;
  }

  /** Returns where the match of the steps from {@code step} on ends, or {@link #FAILED}. */
  int match(int step, int at) {
    int base = top;
    while (true) {
      if (--budget < 0) {
        throw exhausted.get();
      }
      // A chain of tests is several times faster here than a switch on patterns.
      Instruction instruction = steps[step];
      int distance = 1;
      if (instruction instanceof Characters run) {
        at = characters(run, step, at);
      } else if (instruction instanceof Fork fork) {
        push(step + fork.second(), at, at);
        distance = fork.first();
      } else if (instruction instanceof Jump jump) {
        distance = jump.distance();
      } else if (instruction instanceof Anchor anchor) {
        at = holds(anchor, at) ? at : FAILED;
      } else if (instruction instanceof Inner inner) {
        int end = at - inner.back() < from ? FAILED : match(step + 1, at - inner.back());
        at = (end == FAILED) != inner.negated() ? FAILED : inner.consumes() ? end : at;
        distance += inner.length();
      } else {
        top = base;
        return at;
      }
      step += distance;
      if (at == FAILED) {
        if (top == base) {
          return FAILED;
        }
        step = stack[top - 3];
        at = stack[top - 2]--;
        top -= at == stack[top - 1] ? 3 : 0;
      }
    }
  }

  private int characters(Characters run, int step, int at) {
    int limit = at + Math.min(run.max(), to - at);
    int end = at;
    while (end < limit && run.set().test(points[end])) {
      end++;
    }
    budget -= end - at;
    if (end - at > run.min()) {
      push(step + 1, end - 1, at + run.min());
    }
    return end - at < run.min() ? FAILED : end;
  }

  private boolean holds(Anchor anchor, int at) {
    return switch (anchor.kind()) {
      case '^' -> at == from || (points[at - 1] == '\n' && at < to);
      case '$' -> at == to || points[at] == '\n';
      case 'A' -> at == from;
      case 'z' -> at == to;
      case 'Z' -> at == to || (at == to - 1 && points[at] == '\n');
      default -> (isWord(at - 1) != isWord(at)) == (anchor.kind() == 'b');
    };
  }

  private boolean isWord(int at) {
    return at >= from && at < to && CharacterClass.isWord(points[at]);
  }

  private void push(int step, int highest, int lowest) {
    if (top == stack.length) {
      if (top > 6L * (to - from + steps.length)) {
        throw exhausted.get();
      }
      stack = Arrays.copyOf(stack, 2 * top);
    }
    stack[top++] = step;
    stack[top++] = highest;
    stack[top++] = lowest;
  }
}
