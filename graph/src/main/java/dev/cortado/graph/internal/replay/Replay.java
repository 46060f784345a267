package dev.cortado.graph.internal.replay;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.graph.internal.plan.Plan;
import dev.cortado.graph.internal.plan.PlanStep;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.kernel.Backend;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Runs an optimized plan. It is thread-safe. */
public final class Replay {
  private final Plan plan;
  private final List<Workspace> workspaces;
  private final Storage[] kept;
  private final Storage[] bound;
  private final int[] boundSlots;
  private final int[] writtenSlots;
  private final boolean runsJavaCode;
  private final Queue<KernelCopies> idle = new ConcurrentLinkedQueue<>();

  /** Takes the same slots as the {@link BufferBindings} of its calls. */
  public Replay(Plan plan, Map<Storage, Integer> slots) {
    this.plan = plan;
    workspaces = Workspace.of(plan);
    kept = plan.kept().toArray(new Storage[0]);
    bound = Stream.concat(Arrays.stream(kept), plan.givenInUse().stream()).toArray(Storage[]::new);
    BufferBindings numbering = new BufferBindings(slots);
    boundSlots = Arrays.stream(bound).mapToInt(numbering::slotOf).toArray();
    writtenSlots = plan.givenWritten().stream().mapToInt(numbering::slotOf).toArray();
    runsJavaCode = plan.steps().stream().anyMatch(PlanStep::isOpaque);
  }

  public Plan plan() {
    return plan;
  }

  /** Returns the bytes that a replay borrows for its temporaries. */
  public long workspaceBytes() {
    return workspaces.stream().mapToLong(Workspace::bytes).sum();
  }

  /** Runs the kernels on the given buffers, and binds the kept ones to new memory. */
  public void run(BufferBindings bindings) {
    KernelCopies kernels = Objects.requireNonNullElseGet(idle.poll(), KernelCopies::new);
    List<Storage> blocks = new ArrayList<>(workspaces.size());
    Set<Storage> written = new HashSet<>();
    try {
      for (int i = 0; i < kept.length; i++) {
        bindings.allocate(boundSlots[i], kept[i]);
      }
      for (Workspace workspace : workspaces) {
        blocks.add(workspace.borrow());
      }
      for (int slot : writtenSlots) {
        bindings.storage(slot).markWritten();
        written.add(bindings.storage(slot));
      }
      kernels.run(bindings, blocks, written);
    } finally {
      written.forEach(Storage::contentsChanged);
      blocks.forEach(Storage::close);
      idle.add(kernels);
    }
  }

  /** Joins consecutive kernels on one device, so that a GPU can make a CUDA graph of them. */
  private Runnable[] launchesOf(List<Kernel> kernels) {
    List<Runnable> launches = new ArrayList<>();
    int index = 0;
    while (index < kernels.size()) {
      if (kernels.get(index) instanceof Kernel.Host host) {
        launches.add(withErrorContext(index++, host));
        continue;
      }
      Device device = kernels.get(index).device();
      Backend backend = Backends.of(device);
      List<Runnable> prepared = new ArrayList<>();
      for (; index < kernels.size() && runsOn(device, kernels.get(index)); index++) {
        prepared.add(withErrorContext(index, backend.prepare(kernels.get(index))));
      }
      launches.add(backend.join(kernels.subList(index - prepared.size(), index), prepared));
    }
    return launches.toArray(new Runnable[0]);
  }

  private static boolean runsOn(Device device, Kernel kernel) {
    return !(kernel instanceof Kernel.Host) && kernel.device().equals(device);
  }

  /** Prefixes a step's errors with the name of its operator. */
  private Runnable withErrorContext(int index, Runnable launch) {
    return () -> {
      try {
        launch.run();
      } catch (CortadoException e) {
        throw new CortadoException(plan.steps().get(index).operator() + ": " + e.getMessage(), e);
      }
    };
  }

  /** One thread's copy of the kernels, on placeholders that it points at real memory. */
  private final class KernelCopies {
    private final Storage[] boundPlaceholders;
    private final Storage[][] workspacePlaceholders = new Storage[workspaces.size()][];
    private final long[][] workspaceOffsets = new long[workspaces.size()][];
    private final Runnable[] launches;

    KernelCopies() {
      Map<Storage, Hold> copies = new HashMap<>();
      Function<Storage, Hold> copyOf =
          buffer -> copies.computeIfAbsent(buffer, _ -> buffer.pool().placeholder(buffer.bytes()));
      boundPlaceholders =
          Arrays.stream(bound).map(copyOf).map(Hold::storage).toArray(Storage[]::new);
      for (int i = 0; i < workspaces.size(); i++) {
        Workspace workspace = workspaces.get(i);
        workspacePlaceholders[i] =
            workspace.buffers().stream().map(copyOf).map(Hold::storage).toArray(Storage[]::new);
        workspaceOffsets[i] = workspace.buffers().stream().mapToLong(workspace::offsetOf).toArray();
      }
      UnaryOperator<View> ownView = view -> view.heldBy(copyOf.apply(PlanStep.bufferOf(view)));
      launches =
          launchesOf(plan.steps().stream().map(step -> step.kernel().withViews(ownView)).toList());
    }

    void run(BufferBindings bindings, List<Storage> blocks, Set<Storage> written) {
      for (int i = 0; i < boundPlaceholders.length; i++) {
        boundPlaceholders[i].pointAt(bindings.address(boundSlots[i]));
        // Prepared kernels do not report their writes, so only what none writes may be packed.
        Storage real = bindings.storage(boundSlots[i]);
        boundPlaceholders[i].standFor(i < kept.length || written.contains(real) ? null : real);
      }
      for (int i = 0; i < workspacePlaceholders.length; i++) {
        long start = blocks.get(i).address();
        for (int j = 0; j < workspacePlaceholders[i].length; j++) {
          workspacePlaceholders[i][j].pointAt(start + workspaceOffsets[i][j]);
        }
      }
      for (Runnable launch : launches) {
        launch.run();
        if (runsJavaCode) {
          // An operator's code reaches closed-over arrays, and their packed copies, by itself.
          written.forEach(Storage::contentsChanged);
        }
      }
    }
  }
}
