package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import dev.cortado.Stateful;
import dev.cortado.models.recognition.WordScorer;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Gives null to every parameter in the API that is not marked as nullable. */
class NullArgumentsTest {
  private final List<String> faults = new ArrayList<>();
  private int tried;

  @Test
  void nullIsRefusedWithACortadoExceptionThatSaysSo(@TempDir Path folder)
      throws ReflectiveOperationException {
    try (SampleValues specimens = new SampleValues(folder)) {
      for (Class<?> type : ApiClasses.ALL) {
        for (Executable call :
            ApiClasses.callsOf(type).filter(NullArgumentsTest::isOurs).toList()) {
          for (int index = 0; index < call.getParameterCount(); index++) {
            tryParameter(specimens, call, index);
          }
        }
      }
    }
    assertThat(tried).isGreaterThan(500);
    assertThat(String.join("\n", faults)).isEmpty();
  }

  /** Leaves out what users implement, what only a subclass can call, and what needs a cluster. */
  private static boolean isOurs(Executable call) {
    Class<?> owner = call.getDeclaringClass();
    if (owner == Stateful.class
        || owner == WordScorer.class
        || owner.getPackageName().endsWith(".spark")) {
      return false;
    }
    return call instanceof Constructor<?>
        ? !Modifier.isAbstract(owner.getModifiers()) && owner != CortadoException.class
        : !Modifier.isAbstract(call.getModifiers()) || owner.isSealed();
  }

  private void tryParameter(SampleValues specimens, Executable call, int index)
      throws ReflectiveOperationException {
    Class<?> type = call.getParameterTypes()[index];
    AnnotatedType declared = call.getAnnotatedParameterTypes()[index];
    if (type.isPrimitive() || declared.isAnnotationPresent(Nullable.class)) {
      return;
    }
    tried++;
    Object[] arguments = specimens.argumentsOf(call);
    arguments[index] = null;
    Throwable thrown = failureOf(specimens, call, arguments);
    if (!(thrown instanceof CortadoException && thrown.getMessage().contains(" null"))) {
      faults.add("%s with null as argument %s: %s".formatted(call, index, thrown));
    }
    Optional<Object> holder = holderOfNull(call, index);
    if (holder.isPresent()) {
      arguments[index] = holder.get();
      thrown = failureOf(specimens, call, arguments);
      if (thrown != null && !(thrown instanceof CortadoException)) {
        faults.add("%s with null inside argument %s: %s".formatted(call, index, thrown));
      }
    }
  }

  private static Optional<Object> holderOfNull(Executable call, int index) {
    Class<?> type = call.getParameterTypes()[index];
    if (Object[].class.isAssignableFrom(type)) {
      return Optional.of(Array.newInstance(type.getComponentType(), 1));
    }
    if (Map.class.isAssignableFrom(type)) {
      boolean named =
          call.getGenericParameterTypes()[index].toString().contains("<java.lang.String");
      return Optional.of(new LinkedHashMap<>(Collections.singletonMap(named ? "x" : 0, null)));
    }
    return Collection.class.isAssignableFrom(type)
        ? Optional.of(Collections.singletonList(null))
        : Optional.empty();
  }

  private static Throwable failureOf(SampleValues specimens, Executable call, Object[] arguments)
      throws ReflectiveOperationException {
    try {
      var _ = specimens.invoke(call, arguments);
      return null;
    } catch (InvocationTargetException e) {
      return e.getCause();
    }
  }
}
