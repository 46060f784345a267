package dev.cortado.io.internal.onnx.load;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.onnx.proto.OnnxFile.ValueType;
import dev.cortado.io.internal.onnx.proto.OnnxSchema;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Compares the inputs of a call with their declarations. Axes of the same name may differ in size,
 * because exporters give one name to unrelated axes.
 */
final class InputChecks {
  private InputChecks() {}

  /**
   * Returns the value as the runtime takes it, in which an optional that has a value is that value.
   * An array may be a new one.
   *
   * @param otherFloats the float types that may stand for a declared one
   */
  static Object check(String name, Object given, ValueType type, Predicate<DType> otherFloats) {
    Object value =
        given instanceof Optional<?> optional && optional.isPresent() ? optional.get() : given;
    boolean undeclared = type.equals(ValueType.UNKNOWN);
    boolean sequence = type.isSequence();
    switch (value) {
      case Optional<?> _ when undeclared || type.isOptional() -> {}
      case NDArray array when !sequence -> {
        // Java's indices and token ids are ints, where exporters declare int64.
        boolean widens =
            array.dtype().equals(DType.INT32)
                && OnnxSchema.dtype(type.element()).equals(Optional.of(DType.INT64));
        checkArray(name, array, widens ? DType.INT64 : array.dtype(), type, otherFloats);
        return widens ? array.to(DType.INT64) : array;
      }
      case List<?> list when undeclared || sequence -> {
        for (Object item : list) {
          if (!(item instanceof NDArray array)) {
            throw mismatch(name, "a list of something other than arrays", type);
          }
          // Exporters declare the sizes of a sequence's first item, or none.
          checkArray(
              name,
              array,
              array.dtype(),
              new ValueType(type.containers(), type.element(), null),
              otherFloats);
        }
        return List.copyOf(list);
      }
      case NDArray _ -> throw mismatch(name, "an array", type + ", as a List of arrays to run()");
      case Optional<?> _ -> throw mismatch(name, "an empty Optional", type);
      case List<?> _ -> throw mismatch(name, "a List", type);
      default ->
          throw mismatch(name, "a " + value.getClass().getSimpleName(), "an NDArray: " + type);
    }
    return value;
  }

  private static void checkArray(
      String name, NDArray array, DType given, ValueType type, Predicate<DType> otherFloats) {
    DType declared = OnnxSchema.dtype(type.element()).orElse(given);
    boolean typeFits =
        declared.equals(given)
            || (declared.isFloat() && given.isFloat() && otherFloats.test(given));
    List<Object> sizes = type.sizes();
    // Exporters also declare a scalar for a shape that they do not know, so that is not enforced.
    // Only fixed axes are read, so that an export of this model keeps the others dynamic.
    boolean shapeFits =
        sizes == null
            || sizes.isEmpty()
            || (sizes.size() == array.rank()
                && IntStream.range(0, sizes.size())
                    .allMatch(i -> !(sizes.get(i) instanceof Long size) || size == array.size(i)));
    if (!typeFits || !shapeFits) {
      throw mismatch(name, array.dtype() + " " + array.shape(), type);
    }
  }

  private static CortadoException mismatch(String name, String found, Object expected) {
    return new CortadoException(
        "the input %s is %s; expected %s".formatted(FileErrors.quote(name), found, expected));
  }
}
