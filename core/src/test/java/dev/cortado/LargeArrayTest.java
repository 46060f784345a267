package dev.cortado;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Sizes and positions that do not fit in an int. */
@Tag("slow")
class LargeArrayTest {
  private static final long EDGE = 1L << 31;

  @Test
  void aBroadcastViewHasItsFullSizeAndNoMemory() {
    NDArray view = NDArray.arange(65536).broadcastTo(Shape.of(65536, 65536));
    assertThat(view.size()).isEqualTo(4294967296L);
    assertThat(view.get(-1, -2).item()).isEqualTo(65534);
    assertThatThrownBy(view::toByteArray)
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("4294967296", "read it in slices");
  }

  @Test
  void anArrayOfMoreThanTwoToThe31ElementsWorks() {
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    assumeTrue(memory >= 6L << 30, "needs 6 GiB of memory");
    try (var _ = Scope.open()) {
      NDArray x = NDArray.ones(Shape.of(EDGE + 1024), DType.INT8);
      x.get(EDGE + 5).fill(40);
      x.addInPlace(2);
      assertThat(x.max().item()).isEqualTo(42);
      assertThat(x.take(0, NDArray.of(new long[] {5, EDGE + 5})).toIntArray())
          .containsExactly(3, 42);
      assertThat(x.reshape(-1, 1024).select(1, 5).argmax().item()).isEqualTo(1 << 21);
      assertThat(x.slice(0, 5, x.size(), 1L << 30).sum().item()).isEqualTo(48);
      assertThat(x).hasToString("int8 (2147484672) on cpu [3, 3, 3, ..., 3, 3, 3]");
      assertThat(x.slice(0, EDGE + 4, EDGE + 6).toByteBuffer())
          .isEqualTo(ByteBuffer.wrap(new byte[] {3, 42}));
    } finally {
      Memory.of(Device.cpu()).trim();
    }
  }
}
