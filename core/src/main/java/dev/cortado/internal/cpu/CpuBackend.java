package dev.cortado.internal.cpu;

import dev.cortado.CortadoException;
import dev.cortado.internal.cpu.attention.CpuAttention;
import dev.cortado.internal.cpu.conv.CpuConvChain;
import dev.cortado.internal.cpu.conv.CpuConvolution;
import dev.cortado.internal.cpu.conv.CpuPooling;
import dev.cortado.internal.cpu.ctc.CpuCtcLoss;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.Callers;
import dev.cortado.internal.cpu.loop.CpuIndexing;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.loop.CpuReduction;
import dev.cortado.internal.cpu.loop.CpuScan;
import dev.cortado.internal.cpu.loop.CpuSort;
import dev.cortado.internal.cpu.matmul.CpuMatmul;
import dev.cortado.internal.cpu.matmul.Epilogue;
import dev.cortado.internal.cpu.memory.HostAllocator;
import dev.cortado.internal.cpu.norm.CpuNorm;
import dev.cortado.internal.cpu.quantized.CpuQuantizedMatmul;
import dev.cortado.internal.cpu.quantized.HalfGemv;
import dev.cortado.internal.cpu.rnn.CpuRnnBackward;
import dev.cortado.internal.cpu.rnn.CpuRnnForward;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Backend;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.CtcKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.PaddedKernel;
import dev.cortado.internal.kernel.PoolKernel;
import dev.cortado.internal.kernel.QuantizedMatmul;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.ScanKernel;
import dev.cortado.internal.kernel.SoftmaxKernel;
import dev.cortado.internal.kernel.SortKernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.MemoryPool;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;

/** Dispatches each kernel to its CPU implementation. Launches are synchronous. */
public final class CpuBackend implements Backend {
  @Override
  public MemoryPool pool() {
    return HostAllocator.POOL;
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
    return optionalKind != SoftmaxKernel.class && optionalKind != Kernel.TruePositions.class;
  }

  @Override
  public void launch(Kernel kernel) {
    Callers.enter();
    try {
      run(kernel);
    } finally {
      Callers.exit();
    }
  }

  @Override
  public Runnable join(List<Kernel> kernels, List<Runnable> launches) {
    Runnable all = Backend.super.join(kernels, launches);
    return () -> {
      Callers.enter();
      try {
        all.run();
      } finally {
        Callers.exit();
      }
    };
  }

  private void run(Kernel kernel) {
    switch (kernel) {
      case Kernel.Map map -> CpuMap.run(map);
      case Kernel.MapBatch _,
          Kernel.MatmulMap _,
          Kernel.ConvMap _,
          Kernel.ConvChain _,
          ConvKernel _,
          PaddedKernel _ ->
          prepare(kernel).run();
      case Kernel.Matmul matmul when HalfGemv.suits(matmul) -> HalfGemv.run(matmul);
      case Kernel.Check check -> check(check);
      case Kernel.Host host -> host.run();
      case Kernel.Reduce reduce -> CpuReduction.run(reduce);
      case Kernel.Gather gather -> CpuIndexing.gather(gather);
      case Kernel.ScatterAdd scatter -> CpuIndexing.scatterAdd(scatter);
      case Kernel.Matmul matmul -> CpuMatmul.prepare(matmul, null).run();
      case QuantizedMatmul product -> CpuQuantizedMatmul.run(product);
      case ScanKernel scan -> CpuScan.run(scan);
      case SortKernel sort -> CpuSort.run(sort);
      case PoolKernel pool -> CpuPooling.run(pool);
      case NormKernel norm -> CpuNorm.run(norm);
      case AttentionKernel attention -> CpuAttention.run(attention);
      case SoftmaxKernel _ -> throw new IllegalArgumentException("softmax runs as maps and sums");
      case Kernel.TruePositions _ -> throw new IllegalArgumentException("positions run as scans");
      case CtcKernel ctc -> CpuCtcLoss.run(ctc);
      case RnnKernel.Forward forward -> CpuRnnForward.run(forward);
      case RnnKernel.Backward backward -> CpuRnnBackward.run(backward);
    }
  }

  @Override
  public boolean tryRunSmallMap(Program program, View[] inputs, View output) {
    return CpuMap.tryRunAsOneRow(program, inputs, new View[] {output});
  }

  @Override
  public Runnable prepare(Kernel kernel) {
    return switch (kernel) {
      case Kernel.Map map -> CpuMap.prepare(List.of(map));
      case Kernel.MapBatch batch -> CpuMap.prepare(batch.maps());
      case Kernel.Matmul matmul when HalfGemv.suits(matmul) -> () -> HalfGemv.run(matmul);
      case Kernel.MatmulMap both when HalfGemv.suits(both.matmul()) -> {
        List<Kernel> parts = List.of(both.matmul(), both.map());
        yield Backend.super.join(parts, parts.stream().map(this::prepare).toList());
      }
      case Kernel.Matmul matmul -> CpuMatmul.prepare(matmul, null);
      case Kernel.MatmulMap both -> CpuMatmul.prepare(both.matmul(), new Epilogue(both.map()));
      case ConvKernel conv -> CpuConvolution.prepare(conv);
      case Kernel.ConvMap both -> CpuConvolution.prepare(both);
      case Kernel.ConvChain chain -> CpuConvChain.prepare(chain);
      case PaddedKernel padded -> CpuPadding.prepare(padded, prepare(padded.kernel()));
      default -> () -> run(kernel);
    };
  }

  private static void check(Kernel.Check check) {
    if (Raw.segment(check.condition().address(), 1).get(ValueLayout.JAVA_BYTE, 0) == 0) {
      throw new CortadoException(check.message());
    }
  }
}
