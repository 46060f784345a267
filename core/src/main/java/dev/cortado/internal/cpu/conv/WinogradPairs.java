package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.LINE;

import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.conv.ConvBlocks.Block;
import dev.cortado.internal.cpu.conv.IndirectGemm.Panel;
import dev.cortado.internal.cpu.conv.Patches.SlidingWindow;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.RunCopier;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.loop.FiniteCheck;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A 1-D convolution with 3 taps and stride 2, as in speech encoders, with five products for each
 * pair of results in place of six. The outer taps fall on even positions alone, where they are a
 * 2-tap filter of stride 1, and Winograd's F(2, 2) applies. For inputs x0 to x4:
 *
 * <pre>
 * m  = (w0 + w2) x2
 * y0 = m + w0 (x0 - x2) + w1 x1
 * y1 = m + w1 x3 + w2 (x4 - x2)
 * </pre>
 */
final class WinogradPairs {
  /** The key of the kept panels of w0 + w2. */
  private record OuterSum(PackedFilter filter) {}

  private static final int INPUTS = 5;
  private static final int MIDDLE = 2;

  /** With fewer channels or pairs, the extra passes cost what the products save. */
  private static final long MIN_CHANNELS = 128;

  private static final long MIN_PAIRS = 48;

  /** Pairs per block: few enough that their results stay in the L2 cache. */
  private static final int BLOCK = 32 * GemmTiles.MAX_ROWS;

  private final ConvColumns columns;
  private final Patches patches;
  private final PackedFilter filter;
  private final @Nullable ConvEpilogue epilogue;
  private final Chunks chunks;
  private final long length;
  private final long pairsPerLine;
  private final long pairs;
  private final long size;

  /** Takes layouts as {@link ConvForward} does. */
  WinogradPairs(
      ConvColumns columns,
      StridedArray x,
      SlidingWindow window,
      StridedArray weight,
      @Nullable ConvEpilogue epilogue) {
    this.columns = columns;
    this.epilogue = epilogue;
    size = columns.type().bytes();
    length = window.patches();
    pairsPerLine = Math.ceilDiv(length, 2);
    pairs = x.size(0) * pairsPerLine;
    SlidingWindow ofPairs = new SlidingWindow(window.start(), pairsPerLine, 4, INPUTS, 1);
    patches = Patches.of(x, List.of(ofPairs), columns);
    chunks = new Chunks(1, patches.length);
    filter =
        new PackedFilter(weight, columns.type(), columns.panelWidth(), patches.zerosNeeded * size);
  }

  static boolean supports(StridedArray x, List<SlidingWindow> windows, StridedArray result) {
    SlidingWindow window = windows.getFirst();
    return windows.size() == 1
        && window.taps() == 3
        && window.stride() == 2
        && window.dilation() == 1
        && x.size(-2) == 1
        && Math.min(x.size(-1), result.size(-1)) >= MIN_CHANNELS
        && window.patches() >= 2 * MIN_PAIRS
        && result.size(-1) % GemmTiles.MAX_LANES == 0
        && result.type() == Types.computed(result.type())
        && result.isDenseFrom(0);
  }

  /** Returns false if the result is invalid because it has NaN or an infinity. */
  boolean run(View weight, long bias, long images, long result, KernelWorkspace workspace) {
    long x = patches.images.load(images, workspace);
    long taps = workspace.keep(filter.load(weight, filter.zeros()));
    long outer = workspace.keep(outerSum(weight, taps));
    long zeros = taps + filter.zeros();
    int threads = Workers.threadsFor(columns.cost(pairs, INPUTS * patches.length));
    long panels = columns.panels();
    long maxPanels = IndirectGemm.maxPanels(chunks, columns);
    ConvBlocks blocks = ConvBlocks.of(pairs, BLOCK, panels, maxPanels, threads, false);
    Operands operands = new Operands(x, taps, outer, zeros, bias, result, new AtomicBoolean(true));
    blocks.run(threads, memory -> new Worker(operands, memory));
    return operands.finite.get();
  }

  private Storage outerSum(View weight, long packed) {
    long tapLength = patches.length * columns.panelWidth();
    StridedArray taps =
        StridedArray.rowMajor(packed, columns.type(), columns.panels(), 3, tapLength);
    return Derived.findOrCompute(
        new OuterSum(filter),
        List.of(weight),
        // The extra line is room for the last prefetch.
        columns.panels() * tapLength * size + LINE,
        address -> {
          StridedArray sum =
              StridedArray.rowMajor(address, columns.type(), columns.panels(), tapLength);
          CpuMap.run(
              Program.add(columns.type()),
              StridedArray.nest(taps.select(1, 0), taps.select(1, 2), sum));
        });
  }

  private record Operands(
      long x, long taps, long outer, long zeros, long bias, long result, AtomicBoolean finite) {}

  private final class Worker implements Consumer<Block> {
    private final Operands operands;
    private final IndirectGemm product;
    private final AddressTable inputs;
    private final FiniteCheck check;
    private final long spills;

    /** Takes the second result of a line's last pair, if the length is odd. */
    private final long spare;

    Worker(Operands operands, BumpAllocator memory) {
      this.operands = operands;
      product = new IndirectGemm(columns, BLOCK, chunks, memory);
      inputs = AddressTable.allocate(memory, INPUTS, BLOCK);
      check = new FiniteCheck(memory, columns.type(), columns.count());
      spills = memory.take(epilogue == null ? 0 : epilogue.scratchBytes());
      spare = memory.take(columns.count() * size);
    }

    @Override
    public void accept(Block block) {
      int rows = block.rows();
      Chunk all = new Chunk(0, INPUTS, 0, 1);
      patches.list(
          operands.x,
          operands.zeros,
          block.row(),
          rows,
          all,
          inputs.address(),
          Long.BYTES,
          inputs.pitch());
      inputs.fillLastTile(INPUTS, rows);
      long[] even = results(block, 0);
      long[] odd = results(block, 1);
      long column = columns.columnOf(block.panel());
      long width = Math.min((long) block.panels() * columns.panelWidth(), columns.count() - column);
      long tapBytes = filter.panelBytes() / 3;
      product.results.list(even);
      add(block, MIDDLE, operands.outer, tapBytes);
      for (int row = 0; row < rows; row++) {
        Raw.copy(even[row] + column * size, odd[row] + column * size, width * size);
      }
      add(block, 0, operands.taps, 3 * tapBytes);
      add(block, 1, operands.taps + tapBytes, 3 * tapBytes);
      product.results.list(odd);
      add(block, 3, operands.taps + tapBytes, 3 * tapBytes);
      add(block, 4, operands.taps + 2 * tapBytes, 3 * tapBytes);
      finish(firstPixel(block.row()), firstPixel(block.row() + rows), column, width);
    }

    private long firstPixel(long pair) {
      return pair / pairsPerLine * length + pair % pairsPerLine * 2;
    }

    private long[] results(Block block, int parity) {
      long[] addresses = new long[block.rows()];
      for (int i = 0; i < addresses.length; i++) {
        long pair = block.row() + i;
        long address = operands.result + (firstPixel(pair) + parity) * columns.count() * size;
        addresses[i] = pair % pairsPerLine * 2 + parity < length ? address : spare;
      }
      return addresses;
    }

    /** Adds the product for one input. That for the middle one starts the sums. */
    private void add(Block block, int input, long tap, long panelBytes) {
      Panel[] panels = new Panel[block.panels()];
      for (int i = 0; i < panels.length; i++) {
        long index = block.panel() + i;
        long column = columns.columnOf(index);
        long bias = operands.bias == 0 ? operands.zeros : operands.bias + column * size;
        long b = tap + index * panelBytes;
        long addend = input == MIDDLE ? bias : 0;
        panels[i] = new Panel(columns.width(column), 0, b, addend, column * size);
      }
      // The pitch leads from an outer input to the middle one, which is subtracted.
      AddressTable runs = new AddressTable(inputs.at(input, 0), (MIDDLE - input) * inputs.pitch());
      boolean subtracts = Math.abs(MIDDLE - input) == MIDDLE;
      for (long index = 0; index < chunks.count(); index++) {
        Chunk chunk = chunks.get(index);
        RunCopier copier =
            subtracts
                ? RunCopier.subtracting(columns.type(), chunk.length())
                : RunCopier.of(columns.type(), chunk.length());
        product.multiply(
            runs, copier, block.rows(), panels, chunk, chunk.start() * size, chunk.start(), null);
      }
    }

    private void finish(long first, long end, long column, long width) {
      Matrix sums = Matrix.rowMajor(operands.result, columns.type(), columns.count());
      check.add(sums.from(first, column), end - first, width);
      if (!check.passed()) {
        operands.finite.set(false);
      }
      if (epilogue != null) {
        epilogue.run(operands.result, first, column, end - first, width, spills);
      }
    }
  }
}
