package dev.cortado;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Each bad call names itself, what it got and what it expected, and leaves no memory behind. */
class ErrorTest {
  private final NDArray x = NDArray.ones(2, 3);
  private final NDArray whole = NDArray.of(new int[] {0, 3});
  private final NDArray flags = NDArray.of(new boolean[] {true});
  private final NDArray empty = NDArray.zeros(0, 2);

  @TestFactory
  Stream<DynamicTest> badShapes() {
    NDArray stacks = NDArray.ones(2, 3, 3);
    NDArray moreStacks = NDArray.ones(4, 3, 3);
    NDArray repeated = x.broadcastTo(Shape.of(2, 2, 3));
    return Stream.of(
        fails(() -> x.add(whole), "add: shapes (2, 3) and (2) do not broadcast", "sizes 3 and 2"),
        fails(() -> x.matmul(x), "matmul: cannot multiply shapes (2, 3) and (2, 3)"),
        fails(() -> stacks.matmul(moreStacks), "matmul: ", "(2, 3, 3) and (4, 3, 3)"),
        fails(() -> x.reshape(4, -1), "reshape: cannot turn shape (2, 3) into (4, -1)"),
        fails(() -> x.reshape(-1, -1), "reshape: cannot turn shape (2, 3) into (-1, -1)"),
        fails(() -> x.reshape(6, -2), "reshape: cannot turn shape (2, 3) into (6, -2)"),
        fails(() -> empty.reshape(0, -1), "reshape: cannot turn shape (0, 2) into (0, -1)"),
        fails(() -> x.broadcastTo(Shape.of(4, 3)), "broadcast_to: ", "(2, 3) to (4, 3)"),
        fails(() -> x.squeeze(0), "squeeze: axis 0 of shape (2, 3) has size 2"),
        fails(() -> NDArray.concat(List.of(x, empty), 0), "concat: got shapes (2, 3) and (0, 2)"),
        fails(() -> NDArray.concat(List.of(), 0), "concat: got 0 arrays"),
        fails(() -> NDArray.stack(List.of(x, empty), 0), "stack: got shapes (2, 3) and (0, 2)"),
        fails(() -> x.gather(0, whole), "gather: the indices have shape (2)"),
        fails(() -> empty.max(0), "max: shape (0, 2) has no values"),
        fails(empty::argmin, "argmin: shape (0, 2) has no values"),
        fails(x::item, "item: the array has shape (2, 3)"),
        fails(() -> x.addInPlace(stacks), "addInPlace: the source has shape (2, 3, 3)", "(2, 3)"),
        fails(() -> NDArray.of(new int[5], 2, 3), "of: got 5 values for shape (2, 3)"),
        fails(() -> NDArray.zeros(2, -1), "shape (2, -1) has a negative size"),
        fails(() -> NDArray.arange(-1), "arange: the count is -1"),
        fails(() -> Shape.of(1L << 32, 1L << 32), "shape (4294967296, 4294967296) is too large"),
        fails(() -> repeated.fill(0), "fill: the target, of shape (2, 2, 3), is a broadcast view"),
        fails(() -> repeated.copyFrom(ByteBuffer.allocate(48)), "copyFrom: the target"));
  }

  @TestFactory
  Stream<DynamicTest> badTypes() {
    NDArray doubles = x.transpose().to(DType.FLOAT64);
    return Stream.of(
        fails(() -> x.matmul(doubles), "matmul: a is float32 but b is float64"),
        fails(() -> flags.matmul(flags), "matmul: got bool"),
        fails(flags::neg, "neg: got bool"),
        fails(() -> x.and(x), "and: got float32"),
        fails(whole::mean, "mean: the array is int32"),
        fails(whole::norm, "norm: the array is int32"),
        fails(() -> NDArray.where(x, x, x), "where: the condition is float32"),
        fails(() -> x.take(0, x), "take: the type of indices is float32"),
        fails(() -> whole.addInPlace(0.5), "addInPlace: the result is float32", "int32"),
        fails(() -> whole.divInPlace(2), "divInPlace: the result is float32", "int32"),
        fails(whole::requireGrad, "requireGrad: the array is int32"),
        fails(() -> DType.of("float8"), "unknown type 'float8'", "bfloat16"),
        fails(() -> x.add(null), "add: b is null"),
        fails(() -> x.assign(null), "assign: the source is null"));
  }

  @TestFactory
  Stream<DynamicTest> badAxesAndIndices() {
    NDArray negative = NDArray.of(new long[] {-1});
    NDArray huge = NDArray.of(new long[] {1L << 32}, 1, 1);
    return Stream.of(
        fails(() -> x.sum(2), "sum: axis 2 is out of range for shape (2, 3)", "-2 to 1"),
        fails(() -> x.argmax(-3), "argmax: axis -3 is out of range"),
        fails(() -> x.mean(0, -2), "mean: axes [0, -2] name axis 0 twice"),
        fails(() -> x.size(2), "size: shape (2, 3) has no axis 2"),
        fails(() -> x.permute(0, 0), "permute: got axes [0, 0] for shape (2, 3)"),
        fails(() -> x.transpose(0, 2), "transpose: axis 2 is out of range"),
        fails(() -> x.unsqueeze(3), "unsqueeze: axis 3 is out of range", "-3 to 2"),
        fails(() -> x.get(0, 3), "select: index 3 is out of range for axis 1", "-3 to 2"),
        fails(() -> x.get(0, 0, 0), "select: got indices [0, 0, 0] for shape (2, 3)"),
        fails(() -> empty.get(0), "select: index 0 is out of range", "not empty"),
        fails(() -> x.slice(0, 0, 2, 0), "slice: the step is 0"),
        fails(() -> x.take(1, whole), "take: index 3 is out of range for axis 1", "0 to 2"),
        fails(() -> x.take(1, negative), "take: index -1 is out of range"),
        fails(() -> empty.take(0, whole), "take: index 0 is out of range"),
        fails(() -> x.gather(0, huge), "gather: index 4294967296 is out of range"));
  }

  @TestFactory
  Stream<DynamicTest> badNumbers() {
    Shape one = Shape.of(1);
    return Stream.of(
        fails(() -> NDArray.full(one, 128, DType.INT8), "full: the value 128 does", "-128 to 127"),
        fails(() -> NDArray.full(one, -1, DType.UINT8), "full: the value -1 does", "0 to 255"),
        fails(() -> NDArray.full(one, 0x1p63, DType.INT64), "full: ", "not fit in int64"),
        fails(() -> whole.fill(Double.NaN), "fill: the value NaN does not fit in int32"),
        fails(() -> x.copyTo(ByteBuffer.allocate(24).asReadOnlyBuffer()), "copyTo: ", "read-only"),
        fails(() -> Device.gpu(-1), "device index is -1"),
        fails(() -> Cpu.setThreads(0), "setThreads: got 0"),
        fails(() -> Memory.of(Device.cpu()).setLimit(-1), "setLimit: got -1"));
  }

  private static DynamicTest fails(Runnable call, String start, String... parts) {
    return dynamicTest(
        start,
        () -> {
          long before = Memory.of(Device.cpu()).liveBytes();
          assertThatThrownBy(call::run)
              .isInstanceOf(CortadoException.class)
              .hasMessageStartingWith(start)
              .hasMessageContaining("; expected ")
              .satisfies(e -> List.of(parts).forEach(assertThat(e.getMessage())::contains));
          // Less than before is right too: the collector may have found other tests' arrays.
          assertThat(Memory.of(Device.cpu()).liveBytes()).isLessThanOrEqualTo(before);
        });
  }
}
