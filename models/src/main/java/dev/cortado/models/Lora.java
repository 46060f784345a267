package dev.cortado.models;

import dev.cortado.CortadoException;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.internal.hub.ModelFolder;
import dev.cortado.models.internal.lora.AdapterFolder;
import dev.cortado.models.internal.lora.FrozenBase;
import dev.cortado.models.internal.lora.LowRankAdapter;
import dev.cortado.models.internal.lora.LowRankAdapter.Settings;
import dev.cortado.models.internal.lora.Selection;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Low-rank adaptation (Hu et al. 2021) of any layer that holds {@link Linear}s. Each target gets a
 * small trainable adapter, heads train in full, and every other parameter is frozen. Dropout stays
 * on, and batch norms keep their statistics. Attach before building the optimizer.
 *
 * {@snippet :
 * Lora lora = Lora.builder(classifier.network()).rank(8).attach();
 * Optimizer optimizer = AdamW.builder(classifier.network().parameters()).build();
 * // ... train ...
 * lora.save(Path.of("adapter"));
 * }
 *
 * <p>Attaching, merging and detaching change the model, so no other thread may be running it.
 */
public final class Lora {
  private static final String OWNER = "Lora";

  private final Settings settings;
  private final Selection selection;
  private final Map<Linear, LowRankAdapter> adapters = new LinkedHashMap<>();

  private final FrozenBase base;

  private Lora(Layer model, Settings settings, Selection selection, @Nullable AdapterFolder saved) {
    this.settings = settings;
    this.selection = selection;
    for (Map.Entry<String, Linear> target : selection.targets().entrySet()) {
      try (var _ = Scope.open()) {
        LowRankAdapter adapter = new LowRankAdapter(target.getValue(), settings);
        if (saved != null) {
          adapter.load(saved.stateOf(target.getKey()));
        }
        adapters.put(target.getValue(), adapter);
      }
    }
    // Nothing has changed up to here, so a failure leaves the model as it was.
    if (saved != null) {
      selection.heads().forEach((name, head) -> head.load(saved.stateOf(name)));
    }
    base = new FrozenBase(model, selection.heads().values());
    adapters.forEach(Linear::setAdapter);
  }

  /** Returns a builder of adapters for a model, such as a task's {@code network()}. */
  public static Builder builder(Layer model) {
    return new Builder(Arguments.notNull(OWNER, "model", model));
  }

  /**
   * Attaches an adapter that {@link #save} or PEFT wrote, and loads its heads. The model must have
   * the base weights that the adapter was trained on, which cannot be checked.
   *
   * @throws CortadoException if the adapter does not fit or has an unsupported option, such as
   *     DoRA, in which case the model is unchanged
   */
  public static Lora load(Layer model, ModelFiles adapter) {
    Arguments.notNull(OWNER + ".load", "model", model);
    Arguments.notNull(OWNER + ".load", "adapter", adapter);
    try (var _ = Scope.open()) {
      AdapterFolder saved =
          ModelFolder.readWhole(
              adapter.toString(), () -> adapter.find(AdapterFolder.CONFIG), () -> read(adapter));
      return new Lora(model, saved.settings(), saved.select(model), saved);
    }
  }

  private static AdapterFolder read(ModelFiles adapter) {
    return new AdapterFolder(
        adapter.get(AdapterFolder.CONFIG),
        adapter
            .find(AdapterFolder.WEIGHTS)
            .or(() -> adapter.find(AdapterFolder.PYTORCH_WEIGHTS))
            .orElseGet(() -> adapter.get(AdapterFolder.WEIGHTS)));
  }

  /** Returns the dotted names of the layers that have an adapter. */
  public List<String> targets() {
    return List.copyOf(selection.targets().keySet());
  }

  /** Returns the dotted names of the layers that train in full, and are saved with the adapters. */
  public List<String> heads() {
    return List.copyOf(selection.heads().keySet());
  }

  /** Writes the adapters and the heads, without the base weights, to a folder in PEFT's format. */
  public void save(Path folder) {
    Arguments.notNull(OWNER + ".save", "folder", folder);
    requireAttached("save");
    AdapterFolder.write(folder, settings, selection);
  }

  /** Adds each adapter to its layer's weight, and detaches. The model then runs at full speed. */
  public void merge() {
    requireAttached("merge");
    if (adapters.keySet().stream().anyMatch(linear -> linear.weight().isQuantized())) {
      throw new CortadoException(
          "Lora.merge: rounding would lose much of a change to a quantized weight; keep the adapters attached, or call Quantization.dequantize(model) first");
    }
    adapters.forEach(
        (linear, adapter) -> {
          Parameter weight = linear.weight();
          weight.initialize((_, _) -> adapter.addTo(weight.data()));
          // At once, so that the model computes the same even if memory runs out halfway.
          linear.setAdapter(null);
        });
    base.restore();
  }

  /** Removes the adapters, and unfreezes what attaching froze. The heads keep their values. */
  public void detach() {
    requireAttached("detach");
    adapters.keySet().forEach(linear -> linear.setAdapter(null));
    base.restore();
  }

  private void requireAttached(String call) {
    adapters.forEach(
        (linear, adapter) -> {
          if (!Objects.equals(linear.adapter(), adapter)) {
            throw new CortadoException(
                "Lora." + call + ": the adapters have been merged or detached already");
          }
        });
  }

  /**
   * The settings of a {@link Lora}. A name selects each layer whose dotted name it is or ends, as
   * "query" and "self.query" do "layer.0.self.query". A name that selects nothing is an error.
   */
  public static final class Builder {
    private final Layer model;
    private int rank = 8;
    private @Nullable Double alpha;
    private double dropout;
    private @Nullable List<String> targets;
    private @Nullable List<String> heads;

    private Builder(Layer model) {
      this.model = model;
    }

    /** Sets the rank of each adapter; 8 by default. */
    public Builder rank(int rank) {
      Arguments.atLeast(OWNER, "rank", rank, 1);
      this.rank = rank;
      return this;
    }

    /** Sets alpha, twice the rank by default. An adapter's output is scaled by alpha / rank. */
    public Builder alpha(double alpha) {
      this.alpha = Arguments.positive(OWNER, "alpha", alpha);
      return this;
    }

    /** Sets the dropout probability of each adapter's input; 0 by default. */
    public Builder dropout(double probability) {
      dropout = Arguments.belowOne(OWNER, "dropout", probability);
      return this;
    }

    /**
     * Names the layers that get an adapter. By default every {@link Linear} does, except the heads,
     * an "lm_head" and those whose weight is tied to another layer's.
     */
    public Builder targets(String... names) {
      Arguments.noNulls(OWNER, "names", names);
      Arguments.atLeast(OWNER, "the number of targets", names.length, 1);
      targets = List.of(names);
      return this;
    }

    /**
     * Names the layers that train in full. The head of a task's {@code withNewHead} always does.
     * For a layer of your own this call is required, with no names if it has no new head, so that
     * random weights are never frozen by mistake.
     */
    public Builder heads(String... names) {
      heads = List.of(Arguments.noNulls(OWNER, "names", names));
      return this;
    }

    /**
     * Attaches the adapters, initialized from the thread's generator, and freezes the base. The
     * model's outputs stay the same until it is trained.
     */
    public Lora attach() {
      Settings settings = new Settings(rank, alpha == null ? 2.0 * rank : alpha, dropout);
      return new Lora(model, settings, Selection.matching(model, targets, heads), null);
    }
  }
}
