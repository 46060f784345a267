package dev.cortado.gpu.internal.replay;

import dev.cortado.gpu.internal.driver.CudaContext;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.JCudaDriver;

/** An instantiated CUDA graph. It is freed when closed or unreachable. */
final class CudaGraph implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();

  private final CudaContext context;
  private final CUgraphExec executable;
  private final Cleaner.Cleanable cleanable;

  private CudaGraph(CudaContext context, CUgraphExec executable) {
    this.context = context;
    this.executable = executable;
    // The driver lets a launch in progress finish first.
    IntSupplier destroy = () -> JCudaDriver.cuGraphExecDestroy(executable);
    cleanable = CLEANER.register(this, () -> context.call("cuGraphExecDestroy", destroy));
  }

  /** Captures the launches that some code makes on the given stream, without running them. */
  static CudaGraph of(CudaContext context, Consumer<CUstream> launches) {
    CUgraph graph = capture(context, launches);
    try {
      CUgraphExec executable = new CUgraphExec();
      context.check(
          "cuGraphInstantiate",
          context.attemptAllocating(() -> JCudaDriver.cuGraphInstantiate(executable, graph, 0)));
      return new CudaGraph(context, executable);
    } finally {
      destroy(context, graph);
    }
  }

  private static CUgraph capture(CudaContext context, Consumer<CUstream> launches) {
    CUstream stream = context.captureStream();
    CUgraph graph = new CUgraph();
    synchronized (stream) {
      // Only the relaxed mode lets a virtual thread migrate, or the pool grow, during a capture.
      int mode = CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED;
      context.call("cuStreamBeginCapture", () -> JCudaDriver.cuStreamBeginCapture(stream, mode));
      try {
        launches.accept(stream);
      } catch (RuntimeException | Error e) {
        if (endCapture(context, graph) == CUresult.CUDA_SUCCESS) {
          destroy(context, graph);
        }
        throw e;
      }
      context.check("cuStreamEndCapture", endCapture(context, graph));
    }
    return graph;
  }

  private static int endCapture(CudaContext context, CUgraph graph) {
    return context.attempt(() -> JCudaDriver.cuStreamEndCapture(context.captureStream(), graph));
  }

  private static void destroy(CudaContext context, CUgraph graph) {
    context.call("cuGraphDestroy", () -> JCudaDriver.cuGraphDestroy(graph));
  }

  void launch() {
    try {
      context.call("cuGraphLaunch", () -> JCudaDriver.cuGraphLaunch(executable, context.stream()));
      context.launchCounts().add("cuGraphLaunch");
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void close() {
    cleanable.clean();
  }
}
