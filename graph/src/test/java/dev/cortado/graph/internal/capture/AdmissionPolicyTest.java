package dev.cortado.graph.internal.capture;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class AdmissionPolicyTest {
  private final AdmissionPolicy policy = new AdmissionPolicy();
  private final CallSignature signature = new CallSignature(false, false, false, null, List.of());

  @Test
  void aCaptureThatIsStillUsedIsNeverEvicted() {
    assertThat(LongStream.range(1, 100).filter(i -> policy.admits(signature, 10 * i, 10 * i - 25)))
        .isEmpty();
  }

  @Test
  void anIdleCaptureMakesWayAtTheEighthCall() {
    assertThat(LongStream.range(1, 10).filter(i -> policy.admits(signature, 10 * i, 5)))
        .containsExactly(8L);
  }
}
