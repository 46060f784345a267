package dev.cortado.internal.array;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.PoolKernel;
import dev.cortado.internal.kernel.QuantizedMatmul;
import dev.cortado.internal.kernel.ScanKernel;
import dev.cortado.internal.kernel.SortKernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.memory.MemoryPool;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds back a thread's large CPU kernels, and the memory of their results, until this is closed.
 * By then a capture's scope has released its temporaries, so each is freed after its last use.
 *
 * <p>A kernel waits only if it cannot fail on bad values. All run at once if anything asks for the
 * address of one of their results, or if this thread is about to overwrite one of their inputs.
 */
public final class DeferredKernels implements AutoCloseable {
  /** Code that allocates less than this in all has little to gain. */
  private static final long FREE_BYTES = 16L << 20;

  /** Smaller results are computed at once if they can be, since checks often read them. */
  private static final long LARGE_BYTES = 256L << 10;

  private final ThreadState state = ThreadState.current();
  private final List<Kernel> kernels = new ArrayList<>();

  /** The last kernel to use each storage, which is pinned until then. */
  private final Map<Storage, Integer> lastUse = new HashMap<>();

  private long allocated;
  private @Nullable Throwable failure;

  /** Starts to defer the calling thread's kernels. */
  public DeferredKernels() {
    stop();
    state.deferred = this;
  }

  /** Runs what the calling thread has deferred, if anything, and defers no more. */
  public static void stop() {
    DeferredKernels current = ThreadState.current().deferred;
    if (current != null) {
      current.close();
    }
  }

  Hold allocate(MemoryPool pool, long bytes) {
    allocated += bytes;
    return allocated > FREE_BYTES && pool.device().equals(Device.cpu())
        ? pool.allocateLater(bytes, this::provide)
        : pool.allocate(bytes);
  }

  /** Takes a kernel whose views are pinned, or readies those and returns false. */
  synchronized boolean offer(Kernel kernel) {
    List<Storage> written = kernel.outputs().stream().map(DeferredKernels::storageOf).toList();
    List<Storage> operands = operandsOf(kernel);
    if (written.stream().allMatch(Storage::isDeferred)
        && operands.stream().anyMatch(this::isWorthWaitingFor)
        && failure == null
        && cannotFail(kernel)) {
      for (Storage storage : operands) {
        if (lastUse.put(storage, kernels.size()) == null) {
          storage.pinAgain();
        }
      }
      kernels.add(kernel);
      return true;
    }
    if (written.stream().anyMatch(lastUse::containsKey)) {
      runAll();
    }
    operands.forEach(Storage::address);
    return false;
  }

  private boolean isWorthWaitingFor(Storage storage) {
    return storage.isDeferred() && (storage.bytes() >= LARGE_BYTES || lastUse.containsKey(storage));
  }

  private boolean cannotFail(Kernel kernel) {
    if (kernel instanceof Kernel.Gather gather
        && lastUse.containsKey(storageOf(gather.source()))
        && !lastUse.containsKey(storageOf(gather.indices()))) {
      checkIndices(gather);
      return true;
    }
    return kernel instanceof Kernel.Map
        || kernel instanceof Kernel.Reduce
        || kernel instanceof Kernel.Matmul
        || kernel instanceof QuantizedMatmul
        || kernel instanceof NormKernel
        || kernel instanceof AttentionKernel
        || kernel instanceof ConvKernel
        || kernel instanceof PoolKernel
        || kernel instanceof ScanKernel
        || kernel instanceof SortKernel;
  }

  /** Throws for a bad index now, by gathering from one element that stands for the source. */
  private static void checkIndices(Kernel.Gather gather) {
    View source = gather.source();
    MemoryPool pool = storageOf(source).pool();
    try (Storage element = pool.borrow(source.dtype().bytes());
        Storage output = pool.borrow(storageOf(gather.output()).bytes())) {
      View repeated =
          View.dense(placeholderAt(element), source.dtype(), Shape.of())
              .broadcastTo(source.shape());
      Backends.of(pool.device())
          .launch(
              new Kernel.Gather(
                  repeated,
                  gather.axis(),
                  gather.indices(),
                  gather.output().heldBy(placeholderAt(output))));
    }
  }

  private static Hold placeholderAt(Storage block) {
    Hold placeholder = block.pool().placeholder(block.bytes());
    placeholder.storage().pointAt(block.address());
    return placeholder;
  }

  /** Gives a deferred storage its memory and contents. Any thread may call it. */
  private synchronized void provide(Storage storage) {
    if (lastUse.containsKey(storage)) {
      runAll();
    } else if (storage.isDeferred() && failure != null) {
      throw new CortadoException(
          "an array has no values, since the compiled call that made it failed", failure);
    } else if (storage.isDeferred()) {
      storage.takeOver(storage.pool().borrow(storage.bytes()));
    }
  }

  private void runAll() {
    Map<Storage, Storage> blocks = new HashMap<>();
    try {
      for (int index = 0; index < kernels.size(); index++) {
        Kernel kernel = kernels.get(index);
        Backends.of(kernel.device()).launch(kernel.withViews(view -> onBlock(view, blocks)));
        for (Storage storage : operandsOf(kernel)) {
          if (lastUse.remove(storage, index)) {
            Storage block = blocks.remove(storage);
            if (block != null) {
              storage.takeOver(block);
            }
            storage.close();
          }
        }
      }
    } catch (RuntimeException | Error e) {
      failure = e;
      throw e;
    } finally {
      blocks.values().forEach(Storage::close);
      lastUse.keySet().forEach(Storage::close);
      lastUse.clear();
      kernels.clear();
    }
  }

  /** A storage gets its block only once that is filled, so that other threads wait until then. */
  private static View onBlock(View view, Map<Storage, Storage> blocks) {
    Storage storage = storageOf(view);
    if (!storage.isDeferred()) {
      return view;
    }
    Storage block = blocks.computeIfAbsent(storage, _ -> storage.pool().borrow(storage.bytes()));
    return view.heldBy(placeholderAt(block));
  }

  private static List<Storage> operandsOf(Kernel kernel) {
    return Stream.concat(kernel.inputs().stream(), kernel.outputs().stream())
        .map(DeferredKernels::storageOf)
        .toList();
  }

  private static Storage storageOf(View view) {
    return view.hold().storage();
  }

  @Override
  public synchronized void close() {
    state.deferred = null;
    runAll();
  }
}
