package dev.cortado.graph.internal.state;

import dev.cortado.NDArray;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Who wrote a class, which decides how its state is guarded. */
enum CodeOrigin {
  /** The JDK and the logging facade, which {@link JdkModel} describes. */
  JDK,

  /** Cortado's arrays, operators, layers and optimizers, which report their state to the tracer. */
  ENGINE,

  /** Everything else, including Cortado's data loader and trainer. Its bytecode is analyzed. */
  USER;

  private static final String ROOT = NDArray.class.getPackageName();

  private static final Pattern ENGINE_CLASSES =
      Pattern.compile(
          Pattern.quote(ROOT)
              + "\\.((nn\\.)?[^.]+|(internal|autograd|graph|ops|nn\\.optim|nn\\.internal)\\..+"
              + "|io\\.(MxnetModel|OnnxModel|WeightTree|UserOperators|LogMel)[^.]*)");

  /** The engine's packages whose objects can contain a user's, such as a container of layers. */
  private static final Set<String> CONTAINER_PACKAGES =
      Set.of(
          ROOT + ".nn",
          ROOT + ".nn.internal",
          ROOT + ".ops",
          ROOT + ".ops.internal.custom",
          ROOT + ".internal.op");

  /** Field types that no result depends on: an operator's test samples, and storages seen. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile(
          "<" + Pattern.quote(ROOT) + "\\.internal\\.(op\\.Samples|memory\\.Storage)\\b");

  /** Engine calls that use Java state unseen by the tracer. Stream is {@code LogMel.Stream}. */
  private static final Pattern UNTRACED_CALLS =
      Pattern.compile(
          "(Cpu|Memory)\\..*|Generator\\.(seed|position|derive).*|Stream\\..*"
              + "|\\w+\\.(initialize\\(.*|state\\(\\)Ljava/util/Map;|load\\(Ljava/util/Map;\\)V)");

  private static final Map<Class<?>, CodeOrigin> KNOWN =
      Collections.synchronizedMap(new WeakHashMap<>());

  static CodeOrigin of(Class<?> type) {
    CodeOrigin origin = KNOWN.get(type);
    if (origin == null) {
      origin = classify(type);
      KNOWN.put(type, origin);
    }
    return origin;
  }

  private static CodeOrigin classify(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    if (loader == null
        || loader.equals(ClassLoader.getPlatformClassLoader())
        || type.getName().startsWith("org.slf4j.")) {
      return JDK;
    }
    return ENGINE_CLASSES.matcher(type.getName()).matches() && shipsWithItsPackage(type)
        ? ENGINE
        : USER;
  }

  /** On the class path, users may put their own classes into Cortado's packages. */
  private static boolean shipsWithItsPackage(Class<?> type) {
    try {
      Class<?> packageInfo =
          Class.forName(type.getPackageName() + ".package-info", false, type.getClassLoader());
      return Objects.equals(
          packageInfo.getProtectionDomain().getCodeSource(),
          type.getProtectionDomain().getCodeSource());
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  static boolean isUntraced(Class<?> engineClass, String method) {
    return UNTRACED_CALLS.matcher(engineClass.getSimpleName() + "." + method).matches();
  }

  /**
   * Returns whether a field of an engine class needs a guard, as a cell's last output does. Layers
   * and parameters report their volatile fields to the tracer instead.
   */
  static boolean isUntraced(Field field) {
    return field.getDeclaringClass().getPackageName().equals(ROOT + ".nn")
        && (field.getModifiers() & (Modifier.STATIC | Modifier.FINAL | Modifier.VOLATILE)) == 0;
  }

  static boolean canReachUserObjects(Field field) {
    Class<?> type = field.getType();
    String owner = field.getDeclaringClass().getPackageName();
    if (Modifier.isStatic(field.getModifiers())
        || BOOKKEEPING.matcher(field.getGenericType().getTypeName()).find()) {
      return false;
    } else if (owner.equals(ROOT + ".graph")) {
      // Only the function of a nested Graph matters, and not its cache.
      return type.equals(Function.class);
    } else if (owner.equals(ROOT + ".io")) {
      // An imported model has a user's code in one place, and otherwise only caches.
      return type.getSimpleName().equals("UserOperators")
          || field.getDeclaringClass().getSimpleName().equals("UserOperators");
    }
    // An optimizer reruns a user's schedule on each replay, but a direct call of it does not.
    return (CONTAINER_PACKAGES.contains(owner)
            || field.getDeclaringClass().getSimpleName().equals("WarmUpSchedule"))
        && (type.isInterface() || type.equals(Object.class) || of(type) != JDK);
  }
}
