package dev.cortado.nn.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.Test;

class EntityF1Test {
  private static List<String> tags(String text) {
    return List.of(text.split(" "));
  }

  /** The figures are those of seqeval 1.2.2 on the same sentences, most of them ill-formed. */
  @Test
  void agreesWithSeqevalOnEveryMixOfTags() {
    List<String> all = tags("O B-A I-A E-A S-A B-B I-B");
    List<String> entities = all.subList(1, all.size());
    EntityF1 f1 = new EntityF1();
    for (String a : entities) {
      for (String b : all) {
        for (String c : entities) {
          String other = all.get((all.indexOf(c) + 1) % all.size());
          all.forEach(d -> f1.add(List.of(a, b, c, d), List.of(a, b, other, d)));
        }
      }
    }
    assertThat(new double[] {f1.precision(), f1.recall(), f1.value(), f1.of("B").value()})
        .containsExactly(
            new double[] {0.80434783, 0.83458647, 0.81918819, 0.73913043}, within(1e-8));
    assertThat(f1.support()).isEqualTo(5586);
    assertThat(f1.types()).containsExactly("A", "B");
  }

  @Test
  void readsBilouAndTypesWithHyphens() {
    EntityF1 f1 = new EntityF1().add(tags("B-a-b L-a-b U-a-b"), tags("B-a-b I-a-b B-a-b"));
    assertThat(f1.of("a-b").value()).isEqualTo(1);
    assertThat(f1.support()).isEqualTo(2);
    f1.reset();
    assertThat(f1.value()).isZero();
  }

  @Test
  void refusesOtherLabelsAndCountsNothingOfThem() {
    EntityF1 f1 = new EntityF1();
    assertThatThrownBy(() -> f1.add(tags("B-A O"), tags("B-A NOUN"))).hasMessageContaining("NOUN");
    assertThatThrownBy(() -> f1.add(tags("O"), tags("O O"))).hasMessageContaining("number");
    assertThat(f1.types()).isEmpty();
  }
}
