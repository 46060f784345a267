package dev.cortado.nn.internal;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How the names, shapes and types of a saved state compare with those of the arrays to load.
 *
 * @param wrongShape the difference in words, by name
 * @param wrongType the same for a float that should be an integer, or the reverse
 * @param quantizedOtherwise the weights that are quantized on either side, and do not fit whole
 */
public record StateFit(
    List<String> matching,
    List<String> missing,
    List<String> unexpected,
    Map<String, String> wrongShape,
    Map<String, String> wrongType,
    List<String> released,
    List<String> quantizedOtherwise) {
  private static final int MAX_LISTED = 3;
  private static final int MAX_ITEM_LENGTH = 160;

  private record Metadata(Shape shape, DType dtype, boolean released) {
    static Metadata of(Map<String, NDArray> state, String name) {
      if (state instanceof LazyState lazy) {
        return new Metadata(lazy.shape(name), lazy.dtype(name), false);
      }
      NDArray array = Objects.requireNonNull(state.get(name));
      return new Metadata(array.shape(), array.dtype(), array.isReleased());
    }
  }

  /** Compares without reading a lazy state's values. */
  public static StateFit of(
      String call, Map<String, NDArray> targets, Map<String, NDArray> sources) {
    checkNoNulls(call, sources);
    List<String> matching = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    List<String> released = new ArrayList<>();
    Map<String, String> wrongShape = new LinkedHashMap<>();
    Map<String, String> wrongType = new LinkedHashMap<>();
    targets.forEach(
        (name, target) -> {
          if (!sources.containsKey(name)) {
            missing.add(name);
            return;
          }
          Metadata source = Metadata.of(sources, name);
          if (source.released()) {
            released.add(name);
          } else if (!source.shape().equals(target.shape())) {
            wrongShape.put(name, name + " is " + source.shape() + ", expected " + target.shape());
          } else if (source.dtype().isFloat() != target.dtype().isFloat()) {
            wrongType.put(name, name + " is " + source.dtype() + ", expected " + target.dtype());
          } else {
            matching.add(name);
          }
        });
    List<String> unexpected =
        sources.keySet().stream().filter(name -> !targets.containsKey(name)).sorted().toList();
    Set<String> fitting = new HashSet<>(matching);
    List<String> quantizedOtherwise = new ArrayList<>();
    for (String name : targets.keySet()) {
      List<String> parts = QuantizedParameters.names(name);
      if ((targets.keySet().containsAll(parts) || sources.keySet().containsAll(parts))
          && parts.stream().anyMatch(sources::containsKey)
          && !fitting.containsAll(parts)) {
        quantizedOtherwise.add(name);
      }
    }
    return new StateFit(
        matching, missing, unexpected, wrongShape, wrongType, released, quantizedOtherwise);
  }

  public static void checkNoNulls(String call, Map<String, NDArray> state) {
    Arguments.notNull(call, "state", state);
    if (!(state instanceof LazyState)) {
      Arguments.noNulls(call, "state", state);
    }
  }

  public boolean isExact() {
    return missing.isEmpty()
        && unexpected.isEmpty()
        && wrongShape.isEmpty()
        && wrongType.isEmpty()
        && released.isEmpty();
  }

  /** Returns a few short sentences, each after a space, however large the state is. */
  public String problems() {
    if (!quantizedOtherwise.isEmpty()) {
      return sentence("Not quantized alike, or of another size", quantizedOtherwise)
          + " Quantization.load(model, file) takes each weight as the file has it.";
    }
    return sentence("Missing", missing)
        + sentence("Unexpected", unexpected)
        + sentence("Wrong shape", wrongShape.values())
        + sentence("Wrong type", wrongType.values())
        + sentence("Already released", released)
        + NamePrefixes.advice(missing, unexpected, matching.size());
  }

  /** Lists the first few items, and counts the rest. */
  public static String firstFew(Collection<String> items) {
    int more = items.size() - MAX_LISTED;
    return items.stream().limit(MAX_LISTED).map(StateFit::shorten).collect(Collectors.joining("; "))
        + (more > 0 ? "; and " + more + " more" : "");
  }

  static String shorten(String item) {
    return item.length() > MAX_ITEM_LENGTH ? item.substring(0, MAX_ITEM_LENGTH) + "..." : item;
  }

  private static String sentence(String heading, Collection<String> items) {
    return items.isEmpty() ? "" : " " + heading + ": " + firstFew(items) + ".";
  }
}
