package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Stateful;
import dev.cortado.io.internal.Messages;
import dev.cortado.nn.Layer;
import dev.cortado.nn.optim.Optimizer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** A state for each part of a checkpoint, on the CPU, on its way to or from the parts. */
final class PartStates implements AutoCloseable {
  /** Makes a part's state, in arrays that nothing else refers to. */
  interface Reader {
    Map<String, NDArray> stateOf(String part) throws IOException;
  }

  private final Map<String, Stateful> parts;
  private final Map<String, Map<String, NDArray>> states = new LinkedHashMap<>();
  private boolean handedOver;

  private PartStates(Map<String, Stateful> parts) {
    this.parts = parts;
  }

  static PartStates collect(Map<String, Stateful> parts, Reader reader) throws IOException {
    PartStates collected = new PartStates(parts);
    try {
      for (String name : parts.keySet()) {
        Map<String, NDArray> state = reader.stateOf(name);
        state.values().forEach(NDArray::leaveScopes);
        collected.states.put(name, state);
      }
      return collected;
    } catch (IOException | RuntimeException e) {
      collected.close();
      throw e;
    }
  }

  /** Returns the present states. A device holds the copy of one part at a time. */
  static PartStates copyOf(Map<String, Stateful> parts) throws IOException {
    return collect(parts, name -> copyOf(name, Objects.requireNonNull(parts.get(name))));
  }

  Map<String, Map<String, NDArray>> byPart() {
    return states;
  }

  /** Loads every part, or throws and leaves each as it was. */
  void loadAllOrNone() throws IOException {
    handedOver = true;
    List<CortadoException> misfits = offerToEach(Stateful::checkLoad);
    if (!misfits.isEmpty()) {
      throw new IOException(reasons(misfits), misfits.getFirst());
    }
    if (parts.size() == 1 && parts.values().stream().allMatch(PartStates::onlyCopies)) {
      loadAll();
      return;
    }
    // A check cannot foresee a lack of memory, and a user's part need not have one.
    try (PartStates before = copyOf(parts)) {
      try {
        loadAll();
      } catch (RuntimeException | Error failure) {
        before.putBack(failure);
        throw failure;
      }
    }
  }

  /** Frees the arrays, but for those that a part may have kept. */
  @Override
  public void close() {
    states.forEach(
        (name, state) -> {
          if (!handedOver || onlyCopies(Objects.requireNonNull(parts.get(name)))) {
            state.values().forEach(NDArray::release);
          }
        });
  }

  private void loadAll() {
    parts.keySet().forEach(name -> offer(name, Stateful::load));
  }

  /** Parts that were never reached go back too: loading a model resets its master weights. */
  private void putBack(Throwable failure) {
    handedOver = true;
    List<CortadoException> refusals = offerToEach(Stateful::load);
    if (!refusals.isEmpty()) {
      throw new CortadoException(
          failure.getMessage() + "; and putting the earlier state back, " + reasons(refusals),
          failure);
    }
  }

  private List<CortadoException> offerToEach(BiConsumer<Stateful, Map<String, NDArray>> call) {
    List<CortadoException> refusals = new ArrayList<>();
    for (String name : parts.keySet()) {
      try {
        offer(name, call);
      } catch (CortadoException e) {
        refusals.add(e);
      }
    }
    return refusals;
  }

  private void offer(String name, BiConsumer<Stateful, Map<String, NDArray>> call) {
    try {
      call.accept(
          Objects.requireNonNull(parts.get(name)),
          new LinkedHashMap<>(Objects.requireNonNull(states.get(name))));
    } catch (RuntimeException e) {
      Object reason = e instanceof CortadoException ? e.getMessage() : e;
      throw new CortadoException("part " + Messages.quote(name) + " is refused: " + reason, e);
    }
  }

  private static String reasons(List<CortadoException> refusals) {
    return refusals.stream().map(CortadoException::getMessage).collect(Collectors.joining("; "));
  }

  private static Map<String, NDArray> copyOf(String name, Stateful part) throws IOException {
    Map<String, NDArray> state = part.state();
    boolean ours = onlyCopies(part);
    Map<String, NDArray> copies = new LinkedHashMap<>();
    try (Scope scope = Scope.open()) {
      for (Map.Entry<String, NDArray> named : state.entrySet()) {
        NDArray array = named.getValue();
        if (named.getKey() == null || array == null || array.isReleased()) {
          throw new IOException(
              "the state of part %s holds null or a released array, at name %s"
                  .formatted(Messages.quote(name), named.getKey()));
        }
        NDArray view = array.detach();
        boolean onCpu = view.device().equals(Device.cpu());
        copies.put(named.getKey(), onCpu && !ours ? view.copy() : view.to(Device.cpu()));
      }
      copies.values().forEach(scope::keep);
    } finally {
      if (ours) {
        state.values().forEach(NDArray::release);
      }
    }
    return copies;
  }

  /**
   * Tells whether a part is known to give and take copies, and to load all or nothing. These hold
   * nearly all the memory, so their arrays are worth freeing at once.
   */
  private static boolean onlyCopies(Stateful part) {
    return part instanceof Layer || part instanceof Optimizer;
  }
}
