/**
 * How array memory is allocated and freed, on every device. Start reading at {@code MemoryPool}.
 *
 * <p>A {@code Storage} is a reference-counted block. Each array, views included, has its own {@code
 * Hold} on it, which counts as one reference. A running kernel pins its storages, which counts as
 * another. A hold ends in one of three ways, each through its {@code Lease}, a phantom reference:
 *
 * <ol>
 *   <li>The user calls {@code NDArray.release()}.
 *   <li>Its {@code Scope} closes. A {@code ScopeFrame} lists the leases of the arrays made in it.
 *   <li>The array becomes unreachable. After a garbage collection, the pool's next allocation
 *       sweeps the cleared leases. The JVM does not see native memory, so the pool forces a
 *       collection ({@code GarbageCollector}) at a watermark, and before it reports out of memory.
 * </ol>
 *
 * <p>At a count of 0 the block goes to the pool's {@code BlockCache} for reuse. It goes back to the
 * device's {@code Allocator} only when the cache passes its bound or the user's limit, when an
 * allocation fails, or on {@code Memory.trim()}. On Linux, the CPU's {@code HostAllocator} then
 * unmaps or discards the pages, so that resident memory falls. The GPU's {@code DeviceMemory}
 * synchronizes before it frees; a cached block is reused without waiting, because whatever uses it
 * next is queued on the same stream.
 *
 * <p>The {@code DerivedCache} keeps what kernels compute from weights, such as packed panels, until
 * a source is written or freed. Kernels reach it through {@code kernel.Derived}.
 *
 * <p>{@code Unloading} and {@code WeakThreadLocal} let a host unload Cortado without a leak.
 */
@NullMarked
package dev.cortado.internal.memory;

import org.jspecify.annotations.NullMarked;
