package dev.cortado.graph.internal.plan;

import dev.cortado.internal.memory.Storage;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Kernels in execution order. A buffer that is in none of the three groups below is a temporary,
 * which passes may remove.
 *
 * @param given the buffers that the caller provides, which the kernels may also change
 * @param constants the buffers whose bytes are known
 * @param kept the buffers that the kernels fill for the caller
 */
public record Plan(
    List<PlanStep> steps,
    Set<Storage> given,
    Map<Storage, ByteBuffer> constants,
    Set<Storage> kept) {
  Plan with(List<PlanStep> otherSteps) {
    return new Plan(List.copyOf(otherSteps), given, constants, kept);
  }

  /** Returns the given buffers that some kernel reads or writes. */
  public Set<Storage> givenInUse() {
    Set<Storage> used = givenWritten();
    steps.forEach(step -> step.reads().stream().filter(given::contains).forEach(used::add));
    return used;
  }

  /** Returns the given buffers that some kernel writes. */
  public Set<Storage> givenWritten() {
    Set<Storage> written = new LinkedHashSet<>();
    steps.forEach(step -> step.writes().stream().filter(given::contains).forEach(written::add));
    return written;
  }

  public Plan optimized(boolean fusion) {
    Plan plan = PlanVerifier.checked("capture", this);
    plan = PlanVerifier.checked("dead code", DeadCodeElimination.apply(plan));
    plan = PlanVerifier.checked("constant folding", ConstantFolding.apply(plan));
    plan = PlanVerifier.checked("common subexpressions", CommonSubexpressions.apply(plan));
    if (fusion) {
      plan = PlanVerifier.checked("pointwise fusion", MapFusion.apply(plan));
      plan = PlanVerifier.checked("batching", UpdateBatching.apply(plan));
      plan = PlanVerifier.checked("matmul fusion", MatmulFusion.apply(plan));
      plan = PlanVerifier.checked("convolution fusion", ConvFusion.apply(plan));
      plan = PlanVerifier.checked("convolution chains", ConvChaining.apply(plan));
      plan = PlanVerifier.checked("padding", PaddingElimination.apply(plan));
    }
    return plan;
  }
}
