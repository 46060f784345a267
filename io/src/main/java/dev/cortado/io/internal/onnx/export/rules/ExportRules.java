package dev.cortado.io.internal.onnx.export.rules;

import dev.cortado.NDArray;
import dev.cortado.internal.op.Operator;
import dev.cortado.io.internal.onnx.export.graph.OnnxValue;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The table of operators that are translated as a whole, without tracing inside them. */
public final class ExportRules {
  private static final ExportRules ALL = new ExportRules();

  static {
    ViewRules.addTo(ALL);
    ArrayRules.addTo(ALL);
    ReductionRules.addTo(ALL);
    ResizeRules.addTo(ALL);
    VisionRules.addTo(ALL);
    LayerRules.addTo(ALL);
    PoolRules.addTo(ALL);
    RecurrentRule.addTo(ALL);
  }

  /** Sets the value of each output of a call. */
  public interface Rule<A> {
    void apply(TracedCall<A> call);
  }

  /** Applies a call's view to any value that has the shape of the call's input. */
  interface ViewRule<A> {
    OnnxValue apply(TracedCall<A> call, OnnxValue x);
  }

  private record Entry<A>(BiPredicate<A, NDArray[]> applies, Rule<A> rule) {}

  private final Map<Operator<?>, Entry<?>> entries = new HashMap<>();

  private ExportRules() {}

  <A> void add(Operator<A> operator, Function<TracedCall<A>, OnnxValue> result) {
    addIf(operator, _ -> true, result);
  }

  /** Adds a rule for calls whose inputs match. Other calls are treated as having no rule. */
  <A> void addIf(
      Operator<A> operator,
      Predicate<NDArray[]> applies,
      Function<TracedCall<A>, OnnxValue> result) {
    addGeneral(
        operator,
        (_, inputs) -> applies.test(inputs),
        call -> call.setOutput(0, result.apply(call)));
  }

  <A> void addView(Operator<A> operator, ViewRule<A> view) {
    addGeneral(operator, (_, _) -> true, call -> call.setOutputView(0, x -> view.apply(call, x)));
  }

  /** Adds a rule that sets the outputs itself, for an operator that has several. */
  <A> void addGeneral(Operator<A> operator, BiPredicate<A, NDArray[]> applies, Rule<A> rule) {
    entries.put(operator, new Entry<>(applies, rule));
  }

  @SuppressWarnings("unchecked") // An entry is only ever put under an operator of its own type.
  public static <A> @Nullable Rule<A> find(Operator<A> operator, A attributes, NDArray[] inputs) {
    Entry<A> entry = (Entry<A>) ALL.entries.get(operator);
    return entry != null && entry.applies.test(attributes, inputs) ? entry.rule : null;
  }
}
