package dev.cortado.gpu.internal.kernels;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.gpu.internal.kernels.AttentionTiles.Pass;
import dev.cortado.gpu.internal.selfcheck.SelfCheck;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Launches attention_forward.cu, or attention_queries.cu and then attention_keys.cu. */
public final class GpuAttention {
  /** Leaves room to add three lengths in 32 bits. */
  private static final long MAX_LENGTH = 1L << 29;

  /** Past this, dropout is drawn again in the backward pass, so that memory stays linear. */
  private static final long MAX_SAVED_KEYS = 4096;

  private static final int PACK_BYTES = 16;
  private static final int OPERANDS = 11;
  private static final int DROPOUT_ARGUMENTS = 4;
  private static final int MAX_SPLITS = 64;

  private final Launcher launcher;
  private final AttentionKernel.Problem problem;
  private final int depth;
  private final long queries;
  private final long keys;
  private final GpuLoopNest heads;
  private final long[] fields;
  private final boolean backward;
  private final boolean learnsMask;
  private final boolean allPacked;

  private GpuAttention(Launcher launcher, AttentionKernel kernel, int depth) {
    this.launcher = launcher;
    this.depth = depth;
    boolean folds = kernel instanceof AttentionKernel.Forward && kernel.problem().headsShareKeys();
    problem = folds ? kernel.problem().withHeadsAsQueries() : kernel.problem();
    backward = kernel instanceof AttentionKernel.Backward;
    learnsMask = kernel instanceof AttentionKernel.Backward it && it.maskGradient() != null;
    allPacked =
        Stream.of(problem.query(), problem.key(), problem.value()).allMatch(GpuAttention::isPacked)
            && !(kernel instanceof AttentionKernel.Backward it && !isPacked(it.outputGradient()));
    Shape shape = problem.query().shape();
    queries = shape.size(-2);
    keys = problem.key().shape().size(-2);
    long longest =
        Math.max(
            Math.max(queries, keys), Math.max(shape.size(-1), problem.value().shape().size(-1)));
    if (longest > MAX_LENGTH) {
      throw new CortadoException(
          "a length or head size is %d; expected at most %d on a GPU"
              .formatted(longest, MAX_LENGTH));
    }
    List<@Nullable View> operands = operands(problem, kernel);
    List<long[]> strides = new ArrayList<>();
    operands.forEach(view -> strides.add(view == null ? new long[shape.rank()] : view.strides()));
    heads = GpuLoopNest.over(Shapes.part(shape, 0, shape.rank() - 2), strides).merged();
    fields = fields(heads, operands, problem, folds);
  }

  /** Returns how many values for each query hold what dropout kept, which is a bit for each key. */
  public static long savedForDropout(long keys) {
    return keys <= MAX_SAVED_KEYS ? Math.ceilDiv(keys, Integer.SIZE) : 0;
  }

  /** Tensor cores depend on exact layouts, so they serve only once they have passed a trial. */
  public static void run(Launcher launcher, SelfCheck selfCheck, AttentionKernel kernel) {
    int depth = AttentionTiles.depthFor(launcher.context(), kernel.problem());
    GpuAttention attention = new GpuAttention(launcher, kernel, depth);
    long splits = attention.splits();
    if (depth == 0) {
      attention.run(splits);
    } else if (attention.passesTrial(selfCheck, splits > 1)) {
      launcher.context().launchCounts().add("attention_on_tensor_cores");
      attention.run(splits);
    } else {
      GpuAttention plain = new GpuAttention(launcher, kernel, 0);
      plain.run(plain.splits());
    }
  }

  private boolean passesTrial(SelfCheck selfCheck, boolean split) {
    View mask = problem.mask();
    AttentionKernel.Dropout dropout = problem.dropout();
    var variant =
        new AttentionVariant(
            backward,
            problem.query().dtype(),
            depth,
            allPacked,
            queries > AttentionTiles.GROUP,
            split,
            mask == null ? null : mask.dtype(),
            maskVaries(),
            learnsMask,
            dropout == null ? null : dropout.factor(),
            savesDropout());
    return selfCheck.passes(
        variant,
        arrays -> variant.smallCase(arrays, dropout),
        small -> runTrial(small, depth, split ? 2 : 1),
        small -> runTrial(small, 0, 1));
  }

  private void runTrial(AttentionKernel small, int trialDepth, long splits) {
    if (backward) {
      new GpuAttention(launcher, new AttentionKernel.Forward(small.problem()), 0).run(1);
    }
    new GpuAttention(launcher, small, trialDepth).run(splits);
  }

  private void run(long splits) {
    try (ScratchArrays scratch = new ScratchArrays(problem.output())) {
      if (backward) {
        backward(scratch);
      } else {
        forward(scratch, splits);
      }
    }
  }

  /** Returns how many blocks should share the keys of a query, to fill the device. */
  private long splits() {
    if (backward) {
      return 1;
    }
    AttentionTiles tiles = AttentionTiles.of(launcher.context(), Pass.FORWARD, problem, depth);
    long blocks = heads.count() * Math.ceilDiv(queries, tiles.rows());
    long wanted = (long) tiles.blocks() * launcher.context().multiprocessors() / blocks;
    return Math.clamp(Math.min(wanted, keys / tiles.columns()), 1, MAX_SPLITS);
  }

  private boolean maskVaries() {
    View mask = problem.mask();
    return mask != null && queries > 1 && mask.strides()[mask.shape().rank() - 2] != 0;
  }

  private boolean savesDropout() {
    return problem.statistics().shape().size(-2) > 2;
  }

  private void forward(ScratchArrays scratch, long splits) {
    AttentionTiles tiles = AttentionTiles.of(launcher.context(), Pass.FORWARD, problem, depth);
    long width = problem.value().shape().size(-1);
    long rows = heads.count() * queries;
    View partials =
        splits > 1 ? scratch.dense(problem.statistics().dtype(), rows, splits, width + 2) : null;
    launch(tiles, queries, width, splits, partials == null ? 0 : partials.address());
    if (partials != null) {
      launcher
          .call(source(tiles).withKernel("attention_merge"))
          .with(fields)
          .with(splits)
          .pointers(partials)
          .forEach(rows * width);
    }
  }

  private void backward(ScratchArrays scratch) {
    AttentionTiles first = AttentionTiles.of(launcher.context(), Pass.QUERIES, problem, depth);
    AttentionTiles second = AttentionTiles.of(launcher.context(), Pass.KEYS, problem, depth);
    long length = Math.ceilDiv(queries, first.rows()) * first.rows();
    View summaries =
        scratch.dense(
            problem.statistics().dtype(), heads.count(), AttentionTiles.SUMMARY_ROWS, length);
    long size = problem.key().shape().size(-1);
    launch(first, queries, Math.max(1, size), 1, summaries.address(), length);
    long widest = Math.max(size, problem.value().shape().size(-1));
    launch(second, keys, widest, 1, summaries.address(), length);
  }

  private void launch(AttentionTiles tiles, long rows, long width, long splits, long... last) {
    long count = Math.ceilDiv(rows, tiles.rows());
    long slices = Math.ceilDiv(width, tiles.slice());
    long tasks = heads.count() * count * slices * splits;
    launcher
        .call(source(tiles), tiles.sharedBytes())
        .with(fields)
        .with(count, slices, splits)
        .with(last)
        .inGrid(Math.toIntExact(tasks), tiles.threads());
  }

  private KernelSource source(AttentionTiles tiles) {
    String name = "attention_" + tiles.pass().name().toLowerCase(Locale.ROOT);
    View mask = problem.mask();
    AttentionKernel.Dropout dropout = problem.dropout();
    KernelSource source =
        tiles
            .define(new KernelSource(name, name))
            .loops(heads)
            .type("MaskElement", mask == null ? DType.BOOL : mask.dtype())
            .flag("ALL_PACKED", tiles.depth() > 0 && allPacked)
            .flag("MASKED", mask != null)
            .flag("MASK_VARIES", maskVaries())
            .flag("LEARNS_MASK", learnsMask && tiles.pass() == Pass.QUERIES)
            .flag("DROPOUT", dropout != null);
    if (dropout == null) {
      return source;
    }
    List<DType> types = dropout.factor().inputs();
    return source
        .flag("SAVES", savesDropout())
        .function("dropout_factor", dropout.factor())
        .operands(
            "DROPOUT_ARGUMENTS",
            IntStream.range(0, types.size())
                .mapToObj(i -> new KernelSource.Operand(i, types.get(i), 1))
                .toList());
  }

  /** Returns the matrices in the order of {@code Operand} in attention.cuh. */
  private static List<@Nullable View> operands(AttentionKernel.Problem p, AttentionKernel kernel) {
    List<@Nullable View> views = new ArrayList<>();
    views.addAll(List.of(p.query(), p.key(), p.value(), p.output()));
    views.add(p.mask());
    views.add(p.statistics());
    if (kernel instanceof AttentionKernel.Backward it) {
      views.addAll(
          List.of(it.outputGradient(), it.queryGradient(), it.keyGradient(), it.valueGradient()));
      views.add(it.maskGradient());
    }
    while (views.size() < OPERANDS) {
      views.add(null);
    }
    return views;
  }

  /** Returns the struct {@code Problem}. Folded heads are queries that all stand at position 0. */
  private static long[] fields(
      GpuLoopNest heads, List<@Nullable View> operands, AttentionKernel.Problem p, boolean folded) {
    LongStream.Builder fields = LongStream.builder();
    Arrays.stream(heads.fields()).forEach(fields);
    operands.forEach(view -> Arrays.stream(matrix(view)).forEach(fields));
    long keys = p.key().shape().size(-2);
    View offset = p.causal() ? p.offset() : null;
    fields.add(p.query().shape().size(-2)).add(keys);
    fields.add(p.causal() ? 1 : keys).add(p.causal() && !folded ? 1 : 0);
    fields.add(offset == null ? 0 : offset.address()).add(Double.doubleToRawLongBits(p.scale()));
    AttentionKernel.Dropout dropout = p.dropout();
    List<View> arguments = dropout == null ? List.of() : dropout.arguments();
    for (int i = 0; i < DROPOUT_ARGUMENTS; i++) {
      fields.add(i < arguments.size() ? arguments.get(i).address() : 0);
    }
    return fields.build().toArray();
  }

  /** Returns the struct {@code Matrix}. */
  private static long[] matrix(@Nullable View view) {
    if (view == null) {
      return new long[5];
    }
    long[] strides = view.strides();
    int last = strides.length - 1;
    return new long[] {
      view.address(),
      strides[last - 1],
      strides[last],
      view.shape().size(last),
      isPacked(view) ? 1 : 0
    };
  }

  /** Tells whether each row consists of whole, aligned packs. */
  private static boolean isPacked(View view) {
    long[] strides = view.strides();
    int last = strides.length - 1;
    long columns = view.shape().size(last);
    int pack = PACK_BYTES / view.dtype().bytes();
    boolean packed = view.address() % PACK_BYTES == 0 && strides[last] == 1 && columns > 0;
    for (int axis = 0; axis < last; axis++) {
      packed &= view.shape().size(axis) == 1 || strides[axis] % pack == 0;
    }
    return packed && columns % pack == 0;
  }
}
