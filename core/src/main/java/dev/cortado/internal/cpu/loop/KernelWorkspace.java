package dev.cortado.internal.cpu.loop;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.memory.HostAllocator;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.List;

/** The temporary memory of one kernel, borrowed from the pool by the calling thread. */
public final class KernelWorkspace implements AutoCloseable {

  private final List<Storage> borrowed = new ArrayList<>();

  public long bytes(long count) {
    return keep(HostAllocator.POOL.borrow(count));
  }

  /** Takes over closing some memory, and returns its address. */
  public long keep(Storage memory) {
    borrowed.add(memory);
    return memory.address();
  }

  /** Returns an uninitialized matrix whose rows are padded to whole vectors of any width. */
  public Matrix matrix(DType type, long rows, long columns) {
    long rowBytes = Alignment.paddedRow(columns * type.bytes());
    return new Matrix(bytes(rows * rowBytes), type, rowBytes, type.bytes());
  }

  /** Returns an uninitialized, contiguous view of the same shape and type as another. */
  public View like(View view) {
    long count = view.shape().size() * view.dtype().bytes();
    Hold hold = HostAllocator.POOL.placeholder(count);
    hold.storage().pointAt(bytes(count));
    return View.dense(hold, view.dtype(), view.shape());
  }

  /** Returns a row of zeros, broadcast to any number of rows. */
  public Matrix zeros(DType type, long columns) {
    Matrix row = matrix(type, 1, columns);
    Raw.zero(row.address(), row.rowStride());
    return new Matrix(row.address(), type, 0, type.bytes());
  }

  @Override
  public void close() {
    borrowed.reversed().forEach(Storage::close);
  }
}
