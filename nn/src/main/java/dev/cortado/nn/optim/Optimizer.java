package dev.cortado.nn.optim;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.Stateful;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.nn.internal.NamedArrays;
import dev.cortado.nn.internal.optim.FusedMap;
import dev.cortado.nn.internal.optim.GradientNorm;
import dev.cortado.nn.internal.optim.Hyperparameters;
import dev.cortado.nn.internal.optim.ParameterState;
import dev.cortado.nn.internal.optim.StateArray;
import dev.cortado.nn.internal.optim.UpdateRule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Updates parameters from their gradients. The parameters may have any float types, and must be on
 * one device. A float16 or bfloat16 parameter gets float32 state and master weights.
 *
 * <p>A step reads nothing on the host. Not thread-safe.
 */
public abstract sealed class Optimizer implements Stateful
    permits Sgd, Adam, AdamW, RmsProp, AdaGrad, AdaDelta, Lamb {
  private static final Logger LOG = LoggerFactory.getLogger(Optimizer.class);

  private final String owner;
  private final Schedule schedule;
  private final OptimizerSchedules schedules;
  private final @Nullable Hyperparameters clipping;
  private final Map<Parameter, ParameterGroup> groups;
  private final StateArray steps = new StateArray(Shape.of());
  private final List<ParameterState> parameterStates = new ArrayList<>();

  /** The parameters that have had no gradient and have not been warned about. */
  private final Set<ParameterState> neverTrained;

  Optimizer(Builder<?> builder, UpdateRule rule) {
    owner = builder.owner;
    schedule = Objects.requireNonNull(builder.overrides.getFirst().schedule);
    schedules =
        new OptimizerSchedules(
            owner,
            builder.overrides.stream().flatMap(each -> Stream.ofNullable(each.schedule)).toList());
    clipping =
        builder.clipNorm > 0 ? new Hyperparameters(Map.of("clip_norm", builder.clipNorm)) : null;
    groups = ParameterGroup.assign(builder.overrides);
    Set<Parameter> distinct = new HashSet<>();
    builder.parameters.forEach(
        (name, parameter) -> {
          if (distinct.add(parameter)) {
            parameterStates.add(
                new ParameterState(name, parameter, rule, groupOf(parameter).settings()));
          }
        });
    neverTrained = new LinkedHashSet<>(parameterStates);
    refuseQuantized();
  }

  private void refuseQuantized() {
    for (ParameterState each : parameterStates) {
      if (each.parameter().isQuantized() && !each.parameter().isFrozen()) {
        throw new CortadoException(
            "%s: %s is quantized, and cannot be trained; attach Lora first, freeze the weight, or call Quantization.dequantize(model)"
                .formatted(owner, each.name()));
      }
    }
  }

  /**
   * Updates in place each parameter that has a gradient, and clears the gradients. If none has one,
   * it does nothing and is not counted. It warns once about a trainable parameter that never had
   * one.
   */
  public final void step() {
    step(null);
  }

  /** Clears the gradients of this optimizer's parameters. */
  public final void clearGradients() {
    parameterStates.forEach(each -> each.data().clearGrad());
  }

  /** Returns the number of steps taken, not counting skipped ones. This waits for the device. */
  public final long stepCount() {
    try (var _ = BookkeepingScope.open()) {
      return stepArray().toLongArray()[0];
    }
  }

  /** Returns the learning rate of the next step, outside any group. This waits for the device. */
  public final double learningRate() {
    return nextRate(schedule);
  }

  /** Returns a parameter's next learning rate, multiplier included. This waits for the device. */
  public final double learningRate(Parameter parameter) {
    ParameterGroup group = groupOf(parameter);
    Hyperparameters settings = group.settings();
    double multiplier = settings.has("rate_multiplier") ? settings.get("rate_multiplier") : 1;
    return nextRate(group.schedule()) * multiplier;
  }

  /**
   * Returns copies, outside every scope, of "step" and of each parameter's state, under names such
   * as "head.weight.exp_avg". It includes pending gradients and {@link Stateful} schedules, but not
   * hyperparameters. A parameter that has been frozen from the start has only a "step" of 0.
   */
  @Override
  public final Map<String, NDArray> state() {
    try (var _ = BookkeepingScope.open()) {
      Map<String, NDArray> state = liveState(ParameterState::state);
      parameterStates.forEach(each -> state.putAll(each.pendingGradient()));
      state.putAll(schedules.state());
      return NamedArrays.snapshot(state);
    }
  }

  /**
   * Restores the {@link #state} of an optimizer of the same kind, over parameters of the same
   * names, shapes and types. The model may be loaded before or after. Pending gradients are
   * restored, and others cleared.
   *
   * @throws CortadoException listing the names that do not fit, in which case nothing has changed
   */
  @Override
  public final void load(Map<String, NDArray> state) {
    Map<String, NDArray> live = checkedTargets(state);
    try (var _ = BookkeepingScope.open()) {
      List<Runnable> gradients =
          parameterStates.stream().map(each -> each.prepareGradient(state)).toList();
      // A user's schedule may refuse its state, so it goes first.
      schedules.load(state);
      NamedArrays.load(owner, live, NamedArrays.select(state, live::containsKey));
      gradients.forEach(Runnable::run);
      parameterStates.forEach(each -> each.finishLoad(live.keySet()));
    }
  }

  @Override
  public final void checkLoad(Map<String, NDArray> state) {
    var _ = checkedTargets(state);
  }

  /** Returns the arrays that a saved state loads into, or throws if it does not fit them. */
  private Map<String, NDArray> checkedTargets(Map<String, NDArray> state) {
    Arguments.notNull(owner + ".load", "state", state);
    try (var _ = BookkeepingScope.open()) {
      Map<String, NDArray> live = liveState(each -> each.targetsOf(state));
      Map<String, NDArray> expected = new LinkedHashMap<>(live);
      parameterStates.forEach(each -> expected.putAll(each.expectedGradient(state)));
      NamedArrays.checkFit(
          owner,
          expected,
          NamedArrays.select(
              state,
              name -> expected.containsKey(name) || !OptimizerSchedules.isScheduleEntry(name)));
      schedules.checkLoad(state);
      return live;
    }
  }

  /**
   * Returns the kind of optimizer, with its schedules and hyperparameters. A schedule of your own
   * is just "custom".
   */
  @Override
  public final String toString() {
    // A trainer's checkpoint holds this text and compares it on resuming, so its form must stay.
    Map<String, List<String>> members = new LinkedHashMap<>();
    for (ParameterState each : parameterStates) {
      String group = groupOf(each.parameter()).describe();
      members.computeIfAbsent(group, _ -> new ArrayList<>()).add(each.name());
    }
    StringBuilder text = new StringBuilder(owner).append(clipping == null ? "" : clipping);
    members.forEach(
        (group, names) ->
            text.append(", ").append(group).append(members.size() == 1 ? "" : " for " + names));
    return text.toString();
  }

  /** With a scaler, skips the update on overflow and adjusts the scale. */
  final void step(@Nullable LossScaler scaler) {
    refuseQuantized();
    List<ParameterState> active =
        parameterStates.stream().filter(each -> each.data().hasGrad()).toList();
    warnAboutUnused();
    if (active.isEmpty()) {
      return;
    }
    try (var _ = BookkeepingScope.open()) {
      NDArray step = stepArray();
      NDArray clip = null;
      NDArray skip = null;
      // Everything is allocated before anything is written, so a failure leaves the step undone.
      List<Runnable> writes = new ArrayList<>();
      if (clipping != null || scaler != null) {
        GradientNorm norm = new GradientNorm(active);
        clip = clipping == null ? null : norm.clipFactor(clipping.on(step.device()));
        if (scaler != null) {
          skip = norm.overflowed();
          writes.add(scaler.prepareAdjustment(skip, active.getFirst().scale()));
        }
      }
      Map<Schedule, NDArray> rates = new HashMap<>();
      for (ParameterState each : active) {
        Schedule source = groupOf(each.parameter()).schedule();
        NDArray rate = rates.computeIfAbsent(source, _ -> schedules.rate(source, step));
        writes.add(each.prepareUpdate(rate, clip, skip));
      }
      writes.forEach(Runnable::run);
      new FusedMap()
          .read("skip", skip)
          .update("step", step)
          .run("count", values -> values.setUnlessSkipped("step", values.get("step").add(1)));
    }
    clearGradients();
  }

  private void warnAboutUnused() {
    neverTrained.removeIf(each -> each.data().hasGrad());
    List<ParameterState> unused =
        neverTrained.stream().filter(each -> each.data().requiresGrad()).toList();
    if (!unused.isEmpty()) {
      LOG.warn(
          "{}: the parameters {} have never had a gradient and are not being trained; use them"
              + " inside Autograd.record(), or freeze them",
          owner,
          unused.stream().map(ParameterState::name).toList());
      unused.forEach(neverTrained::remove);
    }
  }

  private ParameterGroup groupOf(Parameter parameter) {
    ParameterGroup group = groups.get(parameter);
    if (group == null) {
      throw Arguments.invalid(owner, "the parameter", parameter, "one of this optimizer's");
    }
    return group;
  }

  private double nextRate(Schedule source) {
    try (var _ = BookkeepingScope.open()) {
      return schedules.rate(source, stepArray()).item();
    }
  }

  private NDArray stepArray() {
    ParameterState first = parameterStates.getFirst();
    Device device = first.data().device();
    for (ParameterState each : parameterStates) {
      if (!each.data().device().equals(device)) {
        throw new CortadoException(
            "%s: %s is on %s and %s is on %s; expected one device for each optimizer"
                .formatted(owner, first.name(), device, each.name(), each.data().device()));
      }
    }
    return steps.as(DType.INT64, device);
  }

  private Map<String, NDArray> liveState(Function<ParameterState, Map<String, NDArray>> arrays) {
    Map<String, NDArray> state = new LinkedHashMap<>();
    state.put("step", stepArray());
    parameterStates.forEach(each -> state.putAll(arrays.apply(each)));
    return state;
  }

  /**
   * The settings of every optimizer.
   *
   * @param <B> the concrete builder
   */
  public abstract static sealed class Builder<B extends Builder<B>>
      permits Sgd.Builder,
          Adam.Builder,
          AdamW.Builder,
          RmsProp.Builder,
          AdaGrad.Builder,
          AdaDelta.Builder,
          Lamb.Builder {
    final String owner;
    private final Map<String, Parameter> parameters;

    /** The defaults, followed by each group's overrides. */
    private final List<ParameterGroup.Overrides> overrides = new ArrayList<>();

    /** The group that the setters write to, while {@link #group} runs. */
    private ParameterGroup.@Nullable Overrides openGroup;

    private double clipNorm;

    Builder(String owner, Map<String, Parameter> parameters, double rate) {
      Arguments.noNulls(owner, "parameters", parameters);
      Arguments.atLeast(owner, "the number of parameters", parameters.size(), 1);
      this.owner = owner;
      // Sorted, so that the norm is summed in one order whatever kind of map is given.
      this.parameters = new TreeMap<>(parameters);
      overrides.add(new ParameterGroup.Overrides(Set.copyOf(parameters.values())));
      overrides.getFirst().schedule = Schedule.constant(rate);
    }

    @SuppressWarnings("unchecked") // Every permitted subclass passes itself as B.
    final B self() {
      return (B) this;
    }

    /**
     * Sets a constant learning rate. By default it is 0.01 for {@link RmsProp} and {@link AdaGrad},
     * 1 for {@link AdaDelta}, and otherwise 0.001.
     */
    public B learningRate(double rate) {
      return learningRate(Schedule.constant(Arguments.nonNegative(owner, "learningRate", rate)));
    }

    /** Sets a learning rate that depends on the number of steps taken. */
    public B learningRate(Schedule schedule) {
      Arguments.notNull(owner, "schedule", schedule);
      current().schedule = schedule;
      return self();
    }

    /** Multiplies the learning rate, so that a group can follow a scaled schedule. */
    public B rateMultiplier(double multiplier) {
      return set("rate_multiplier", Arguments.nonNegative(owner, "rateMultiplier", multiplier));
    }

    /** Sets the weight decay; by default 0.01 for {@link AdamW} and {@link Lamb}, else 0. */
    public B weightDecay(double weightDecay) {
      return set("weight_decay", Arguments.nonNegative(owner, "weightDecay", weightDecay));
    }

    /** Clips the unscaled gradients' global L2 norm; off by default. A group cannot set it. */
    public B clipNorm(double maxNorm) {
      requireNoOpenGroup("clipNorm");
      this.clipNorm = Arguments.positive(owner, "clipNorm", maxNorm);
      return self();
    }

    /** Clips each unscaled gradient to ±limit, after any clipping of the norm; off by default. */
    public B clipValue(double limit) {
      return set("clip_value", Arguments.positive(owner, "clipValue", limit));
    }

    /**
     * Gives some parameters their own settings. Other settings are inherited. Groups may overlap,
     * and where two set the same thing the later one wins.
     *
     * {@snippet :
     * AdamW.builder(model.parameters())
     *     .group(model.encoder.parameters().values(), group -> group.rateMultiplier(0.1))
     *     .group(name -> name.endsWith("bias"), group -> group.weightDecay(0))
     *     .build();
     * }
     */
    public B group(Collection<Parameter> members, Consumer<B> settings) {
      Arguments.noNulls(owner, "members", members);
      Arguments.notNull(owner, "settings", settings);
      requireNoOpenGroup("group");
      Arguments.atLeast(owner, "the number of parameters in a group", members.size(), 1);
      for (Parameter member : members) {
        boolean known = overrides.getFirst().members.contains(member);
        Arguments.require(known, owner, "a group's member", member, "one of this optimizer's");
      }
      ParameterGroup.Overrides group = new ParameterGroup.Overrides(Set.copyOf(members));
      openGroup = group;
      try {
        settings.accept(self());
      } finally {
        openGroup = null;
      }
      overrides.add(group);
      return self();
    }

    /** Gives the parameters whose names match their own settings. At least one must. */
    public B group(Predicate<String> names, Consumer<B> settings) {
      Arguments.notNull(owner, "names", names);
      Arguments.notNull(owner, "settings", settings);
      return group(
          parameters.keySet().stream().filter(names).map(parameters::get).toList(), settings);
    }

    B set(String name, double value) {
      current().settings.put(name, value);
      return self();
    }

    B setBetas(double beta1, double beta2) {
      Arguments.belowOne(owner, "beta2", beta2);
      return set("beta1", Arguments.belowOne(owner, "beta1", beta1)).set("beta2", beta2);
    }

    private ParameterGroup.Overrides current() {
      return openGroup == null ? overrides.getFirst() : openGroup;
    }

    private void requireNoOpenGroup(String call) {
      Arguments.require(openGroup == null, owner, call, "inside a group", "it outside");
    }
  }
}
