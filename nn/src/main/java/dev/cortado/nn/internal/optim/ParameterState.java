package dev.cortado.nn.internal.optim;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.Leaf;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Types;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.ParameterVersions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An optimizer's state for one parameter, and the two kernels that update it. */
public final class ParameterState {
  private static final String MASTER = "master";
  private static final String STEP = ".step";
  private static final String GRADIENT = ".grad";
  private static final String SCALE = ".grad_scale";

  private final String name;
  private final Parameter parameter;
  private final UpdateRule rule;
  private final Hyperparameters hyperparameters;
  private final StateArray updates = new StateArray(Shape.of());
  private final Map<String, StateArray> momentStates = new TreeMap<>();
  private final Map<String, StateArray> coefficientStates = new LinkedHashMap<>();

  private @Nullable NDArray master;
  private long masterVersion;

  /** Set from the optimizer's load until the next update. */
  private boolean masterRestored;

  public ParameterState(
      String name, Parameter parameter, UpdateRule rule, Hyperparameters hyperparameters) {
    this.name = name;
    this.parameter = parameter;
    this.rule = rule;
    this.hyperparameters = hyperparameters;
    rule.moments(hyperparameters)
        .forEach((key, initial) -> momentStates.put(key, new StateArray(data().shape(), initial)));
    rule.coefficients().forEach(key -> coefficientStates.put(key, new StateArray(Shape.of())));
    coefficientStates.put("gradient_factor", new StateArray(Shape.of()));
  }

  public String name() {
    return name;
  }

  public Parameter parameter() {
    return parameter;
  }

  public NDArray data() {
    return parameter.data();
  }

  /** The gradient must exist. Unlike {@code grad()}'s result, clearing frees it at once. */
  NDArray gradient() {
    return Objects.requireNonNull(leaf().gradient());
  }

  /** The gradient's loss scale, if any. */
  public @Nullable NDArray scale() {
    return leaf().scale();
  }

  /**
   * The arrays that a checkpoint holds, up to date with the parameter. One that has been frozen
   * from the start has only its count of 0 updates, so that it costs no memory.
   */
  public Map<String, NDArray> state() {
    boolean allocated =
        master != null || momentStates.values().stream().anyMatch(StateArray::isAllocated);
    return state(allocated || !parameter.isFrozen());
  }

  /** The arrays that a saved state loads into. */
  public Map<String, NDArray> targetsOf(Map<String, NDArray> saved) {
    return state(!isUntrainedIn(saved));
  }

  private Map<String, NDArray> state(boolean withElements) {
    Map<String, NDArray> state = new LinkedHashMap<>();
    state.put(name + STEP, updates.as(DType.INT64, data().device()));
    if (withElements) {
      elementState().forEach((key, array) -> state.put(name + "." + key, array));
    }
    return state;
  }

  /** Whether a saved state has no moments or master weights, and no update that needed them. */
  private boolean isUntrainedIn(Map<String, NDArray> saved) {
    String prefix = name + ".";
    Set<String> allowed = Set.of(name + STEP, name + GRADIENT, name + SCALE);
    if (saved.keySet().stream()
        .anyMatch(key -> key != null && key.startsWith(prefix) && !allowed.contains(key))) {
      return false;
    }
    NDArray count = saved.get(name + STEP);
    return count != null && !count.isReleased() && count.size() == 1 && count.item() == 0;
  }

  /** The gradient not yet applied, even if the parameter is frozen, and its loss scale. */
  public Map<String, NDArray> pendingGradient() {
    Map<String, NDArray> pending = new LinkedHashMap<>();
    if (takesGradients() && leaf().gradient() != null) {
      pending.put(name + GRADIENT, gradient());
      NDArray scale = scale();
      if (scale != null) {
        pending.put(name + SCALE, scale);
      }
    }
    return pending;
  }

  /** Templates for validating a saved state's pending gradient, if it has one. */
  public Map<String, NDArray> expectedGradient(Map<String, NDArray> saved) {
    if (!saved.containsKey(name + GRADIENT)) {
      return Map.of();
    }
    return saved.containsKey(name + SCALE)
        ? Map.of(name + GRADIENT, data(), name + SCALE, NDArray.zeros())
        : Map.of(name + GRADIENT, data());
  }

  /** Copies a saved state's pending gradient, and returns the action that installs it. */
  public Runnable prepareGradient(Map<String, NDArray> saved) {
    NDArray gradient = saved.get(name + GRADIENT);
    NDArray scale = saved.get(name + SCALE);
    if (gradient == null || !takesGradients()) {
      return data()::clearGrad;
    }
    NDArray copy = Launch.cast(gradient.to(data().device()), data().dtype());
    NDArray scaleCopy =
        scale == null ? null : Launch.cast(scale.to(data().device()), DType.FLOAT32);
    return () -> leaf().set(copy, scaleCopy);
  }

  /** Completes a load, given the names of the arrays that it wrote. The others start afresh. */
  public void finishLoad(Set<String> loaded) {
    momentStates.forEach(
        (key, moment) -> {
          if (!loaded.contains(name + "." + key)) {
            moment.reset();
          }
        });
    if (!loaded.contains(name + "." + MASTER)) {
      master = null;
    }
    masterRestored = true;
  }

  /**
   * Allocates what an update needs, and returns the update, which then cannot run out of memory.
   *
   * @param rate the learning rate, as 0-d float64
   * @param clip the clipping factor for the unscaled gradient, as 0-d float64
   * @param skip a 0-d bool that turns the update into a no-op
   */
  public Runnable prepareUpdate(NDArray rate, @Nullable NDArray clip, @Nullable NDArray skip) {
    Map<String, NDArray> settings = hyperparameters.on(data().device());
    Map<String, NDArray> coefficients = resolve(coefficientStates);
    NDArray step = updates.as(DType.INT64, data().device());
    FusedMap scalars =
        new FusedMap()
            .read(settings)
            .read("rate", rate)
            .read("clip", clip)
            .read("scale", scale())
            .read("skip", skip)
            .read("step", step)
            .write(coefficients);
    FusedMap elements =
        new FusedMap()
            .read(settings)
            .read(coefficients)
            .read("gradient", gradient())
            .read("skip", skip)
            .update("weight", data())
            .update(elementState());
    List<Object> scalarsKey = List.of("scalars", rule);
    List<Object> elementsKey = List.of("elements", rule);
    if (!rule.normVariables().isEmpty()) {
      // The step count is not yet an output, so this dry run has no lasting effect.
      scalars.run(scalarsKey, this::computeCoefficients);
      for (String variable : rule.normVariables()) {
        scalars.read(variable, elements.sumOfSquares(elementsKey, this::updateElement, variable));
      }
    }
    scalars.write("step", step);
    return () -> {
      scalars.run(scalarsKey, this::computeCoefficients);
      elements.run(elementsKey, this::updateElement);
      masterRestored = false;
    };
  }

  private void computeCoefficients(FusedMap.Values values) {
    Expr rate = values.get("rate");
    if (values.has("rate_multiplier")) {
      rate = rate.mul(values.get("rate_multiplier"));
    }
    Expr factor = values.has("clip") ? values.get("clip") : rate.constant(1);
    values.set(
        "gradient_factor",
        values.has("scale") ? factor.div(values.get("scale", DType.FLOAT64)) : factor);
    Expr updateNumber = values.get("step").add(1);
    rule.prepare(values, rate, updateNumber.cast(DType.FLOAT64));
    values.setUnlessSkipped("step", updateNumber);
  }

  private void updateElement(FusedMap.Values values) {
    if (values.has(MASTER)) {
      reconcileMaster(values);
      values.set("weight", values.get(MASTER));
    }
    Expr gradient = values.get("gradient").mul(values.get("gradient_factor"));
    if (values.has("clip_value")) {
      Expr limit = values.get("clip_value", gradient.type());
      gradient = gradient.min(limit).max(limit.neg());
    }
    values.setUnlessSkipped("weight", rule.update(values, values.get("weight"), gradient));
    values.set(MASTER, values.get("weight"));
  }

  /**
   * A master weight is valid only while it rounds to the parameter's value. Otherwise the user or
   * another optimizer has written the parameter, and that write must not be undone.
   */
  private void reconcileMaster(FusedMap.Values values) {
    Expr weight = values.get("weight");
    Expr agrees = values.get(MASTER, data().dtype()).eq(weight);
    values.set(MASTER, agrees.select(values.get(MASTER), weight));
  }

  /** The moments and any master weights. */
  private Map<String, NDArray> elementState() {
    Map<String, NDArray> state = resolve(momentStates);
    if (!Types.isHalf(data().dtype())) {
      master = null;
      return state;
    }
    if (master == null || masterVersion != ParameterVersions.of(parameter)) {
      master = Tracer.outside(() -> refreshedMaster().leaveScopes());
      masterVersion = ParameterVersions.of(parameter);
    }
    Tracer tracer = Tracer.current();
    if (tracer != null) {
      tracer.dependsOn(
          this,
          "a half parameter or its optimizer was loaded",
          () -> masterVersion == ParameterVersions.of(parameter) && !masterRestored);
    }

    state.put(MASTER, master);
    return state;
  }

  private NDArray refreshedMaster() {
    if (master == null) {
      return data().to(DType.FLOAT32);
    }
    NDArray moved = master.to(data().device());
    if (masterRestored) {
      // Resuming may load the model after the optimizer, and must not lose the extra digits.
      new FusedMap()
          .read("weight", data())
          .update(MASTER, moved)
          .run(MASTER, this::reconcileMaster);
    } else {
      moved.assign(data());
    }
    return moved;
  }

  private Map<String, NDArray> resolve(Map<String, StateArray> states) {
    DType dtype = Types.computed(data().dtype());
    Device device = data().device();
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    states.forEach((key, state) -> arrays.put(key, state.as(dtype, device)));
    return arrays;
  }

  /** False for a buffer, but true for a frozen parameter. */
  private boolean takesGradients() {
    return Array.of(data()).leaf() != null;
  }

  private Leaf leaf() {
    return Objects.requireNonNull(Array.of(data()).leaf());
  }
}
