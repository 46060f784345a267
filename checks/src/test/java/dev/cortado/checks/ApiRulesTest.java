package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import dev.cortado.Stateful;
import dev.cortado.io.ImportedOperator;
import dev.cortado.models.recognition.CtcNetwork;
import dev.cortado.models.recognition.WordScorer;
import dev.cortado.nn.Cell;
import dev.cortado.nn.Initializer;
import dev.cortado.nn.Layer;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.nn.metrics.Metric;
import dev.cortado.nn.optim.Schedule;
import dev.cortado.ops.OperatorProvider;
import dev.cortado.spark.BatchLoss;
import dev.cortado.spark.BatchPrediction;
import dev.cortado.spark.ModelFactory;
import dev.cortado.spark.OptimizerFactory;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules that let the API grow without breaking its users. */
class ApiRulesTest {
  private static final Pattern QUALIFIED_NAME = Pattern.compile("([a-z]\\w*\\.)+[A-Z][\\w$]*");

  @Test
  void hasNoEnumsOrRecords() {
    assertThat(ApiClasses.ALL).isNotEmpty().noneMatch(type -> type.isEnum() || type.isRecord());
  }

  @Test
  void canBeExtendedOnlyWhereThatIsMeant() {
    assertThat(ApiClasses.ALL)
        .filteredOn(type -> !type.isSealed() && !Modifier.isFinal(type.getModifiers()))
        .containsExactlyInAnyOrder(
            CortadoException.class,
            Stateful.class,
            OperatorProvider.class,
            Layer.class,
            UnaryLayer.class,
            CtcNetwork.class,
            Cell.class,
            Cell.Step.class,
            ImportedOperator.class,
            Initializer.class,
            Metric.class,
            Schedule.class,
            WordScorer.class,
            BatchLoss.class,
            BatchPrediction.class,
            ModelFactory.class,
            OptimizerFactory.class);
  }

  @Test
  void namesOnlyItselfTheJdkAndSpark() {
    assertThat(
            ApiClasses.ALL.stream()
                .flatMap(ApiRulesTest::signaturesOf)
                .flatMap(signature -> QUALIFIED_NAME.matcher(signature).results())
                .map(MatchResult::group)
                .filter(name -> !name.startsWith("java.") && !name.startsWith("org.apache.spark."))
                .distinct())
        .isSubsetOf(ApiClasses.ALL.stream().map(Class::getName).toList());
  }

  private static Stream<String> signaturesOf(Class<?> type) {
    return Stream.of(
            ApiClasses.callsOf(type).map(Executable::toGenericString),
            Stream.of(type.getFields()).map(Field::toGenericString),
            Stream.of(type.getGenericInterfaces()).map(Type::getTypeName),
            Stream.of(type.getGenericSuperclass()).filter(Objects::nonNull).map(Type::getTypeName))
        .flatMap(signatures -> signatures);
  }
}
