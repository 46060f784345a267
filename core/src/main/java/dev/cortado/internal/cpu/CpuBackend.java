package dev.cortado.internal.cpu;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Backend;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.CtcKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.PoolKernel;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.ScanKernel;
import dev.cortado.internal.kernel.SoftmaxKernel;
import dev.cortado.internal.kernel.SortKernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Pool;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;

/** Runs every kind of kernel on the host, and returns when it is done. */
public final class CpuBackend implements Backend {
  static final Pool POOL = new Pool(Device.cpu(), new HostAllocator());

  @Override
  public Pool pool() {
    return POOL;
  }

  @Override
  public void upload(MemorySegment from, long to) {
    Raw.segment(to, from.byteSize()).copyFrom(from);
  }

  @Override
  public void download(long from, MemorySegment to) {
    to.copyFrom(Raw.segment(from, to.byteSize()));
  }

  @Override
  public boolean supports(Class<? extends Kernel> optionalKind) {
    return optionalKind != SoftmaxKernel.class;
  }

  @Override
  public void launch(Kernel kernel) {
    switch (kernel) {
      case Kernel.Map map -> Maps.run(map);
      case Kernel.MapBatch _, Kernel.MatmulMap _ -> prepare(kernel).run();
      case Kernel.Check check -> check(check);
      case Kernel.Host host -> host.run();
      case Kernel.Reduce reduce -> Reducer.run(reduce);
      case Kernel.Gather gather -> Indexing.gather(gather);
      case Kernel.ScatterAdd scatter -> Indexing.scatterAdd(scatter);
      case Kernel.Matmul matmul -> BlasProducts.prepare(matmul, null).run();
      case ScanKernel scan -> Scans.run(scan);
      case SortKernel sort -> Sorting.run(sort);
      case ConvKernel conv -> Convolutions.run(conv);
      case PoolKernel pool -> Pooling.run(pool);
      case NormKernel norm -> Norms.run(norm);
      case AttentionKernel attention -> Attention.run(attention);
      case SoftmaxKernel _ -> throw new IllegalArgumentException("softmax runs as maps and sums");
      case CtcKernel ctc -> CtcLoss.run(ctc);
      case RnnKernel.Forward forward -> RnnForward.run(forward);
      case RnnKernel.Backward backward -> RnnBackward.run(backward);
    }
  }

  @Override
  public boolean ranSmallMap(Program program, View[] inputs, View output) {
    return Maps.ranAsOneRow(program, inputs, new View[] {output});
  }

  @Override
  public Runnable prepare(Kernel kernel) {
    return switch (kernel) {
      case Kernel.Map map -> Maps.prepare(List.of(map));
      case Kernel.MapBatch batch -> Maps.prepare(batch.maps());
      case Kernel.Matmul matmul -> BlasProducts.prepare(matmul, null);
      case Kernel.MatmulMap both -> BlasProducts.prepare(both.matmul(), new Epilogue(both.map()));
      default -> () -> launch(kernel);
    };
  }

  private static void check(Kernel.Check check) {
    if (Raw.segment(check.condition().address(), 1).get(ValueLayout.JAVA_BYTE, 0) == 0) {
      throw new CortadoException(check.complaint());
    }
  }
}
