package dev.cortado.io.internal.mxnet;

import dev.cortado.DType;
import dev.cortado.io.internal.imported.Attributes;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MXNet stores each attribute as the text of a Python literal. "None" counts as absent. */
final class MxnetAttributes extends Attributes {
  /** Hints for optimizers, device placement and tuning, which never change a node's result. */
  private static final Pattern HINT =
      Pattern.compile(
          "__.*__|(.*_)?(lr_mult|wd_mult|ctx_group|force_mirroring|mirror_stage|profiler_scope)"
              + "|workspace|cudnn_tune|cudnn_off");

  private static final Pattern COMMA = Pattern.compile(",");

  /** Whether the model was saved in the mode that allows 0-d arrays and sizes of 0. */
  final boolean numpyMode;

  final UnknownSizes unknownSizes;

  MxnetAttributes(Node node, boolean numpyMode, Set<String> nodesOfUnknownSize) {
    super(node);
    this.numpyMode = numpyMode;
    unknownSizes = new UnknownSizes(node, nodesOfUnknownSize);
  }

  @Override
  public boolean flag(String name, boolean fallback) {
    return switch (has(name) ? get(name, String.class) : String.valueOf(fallback)) {
      case "True", "true", "1" -> true;
      case "False", "false", "0" -> false;
      default -> throw invalid(name, "True or False");
    };
  }

  @Override
  public long integer(String name) {
    return parseInteger(name, get(name, String.class));
  }

  @Override
  public double number(String name) {
    return parseNumber(name, get(name, String.class));
  }

  @Override
  public double[] numbers(String name) {
    return items(name).mapToDouble(item -> parseNumber(name, item)).toArray();
  }

  /** Returns a tuple of this many numbers, or of any number but none if the count is 0. */
  double[] numbers(String name, int count, double... fallback) {
    double[] numbers = has(name) ? numbers(name) : fallback;
    require(
        count == 0 ? numbers.length > 0 : numbers.length == count,
        name,
        count == 0 ? "at least one number" : count + " numbers");
    return numbers;
  }

  @Override
  public long[] integers(String name) {
    return tupleWithNones(name).stream()
        .mapToLong(item -> item.orElseThrow(() -> invalid(name, "whole numbers")))
        .toArray();
  }

  /** Returns a tuple whose items may be None. A single number is a tuple of one. */
  List<Optional<Long>> tupleWithNones(String name) {
    List<String> items = items(name).limit(MAX_RANK + 1).toList();
    require(items.size() <= MAX_RANK, name, MAX_RANK + " numbers at most");
    return items.stream()
        .map(item -> Optional.of(item).filter(number -> !number.equals("None")))
        .map(item -> item.map(number -> parseInteger(name, number)))
        .toList();
  }

  /** Detects an explicit "None", for the few attributes whose default is something else. */
  boolean isNone(String name) {
    return node().attributes().containsKey(name) && !has(name);
  }

  /** Rejects a flag that turns on an unsupported feature. */
  void requireFalse(String name) {
    require(!flag(name, false), name, "False, as nothing else is supported");
  }

  long[] kernel() {
    long[] kernel = sizes("kernel", 1);
    require(kernel.length >= 1 && kernel.length <= 3, "kernel", "1 to 3 sizes");
    return kernel;
  }

  /** Returns a number for each spatial axis. The fallback is also the minimum. */
  long[] perAxis(String name, int rank, long fallback) {
    long[] sizes = sizes(name, fallback);
    require(sizes.length == 0 || sizes.length == rank, name, rank + " numbers, as in the kernel");
    return sizes.length == 0 ? LongStream.range(0, rank).map(_ -> fallback).toArray() : sizes;
  }

  Optional<DType> type(String name) {
    var type = DType.all().stream().filter(known -> known.name().equals(value(name))).findFirst();
    require(type.isPresent() || !has(name), name, "one of " + DType.all());
    return type;
  }

  /** Returns the number of inputs of a variadic operator, which an attribute may repeat. */
  int inputCount(String name) {
    int count = node().inputs().size();
    String expected = "the number of inputs, which is " + count + ", and at least 1";
    require(size(name, count) == count && count > 0, name, expected);
    return count;
  }

  @Override
  protected @Nullable Object stored(String name) {
    String text = Objects.toString(super.stored(name), "None").strip();
    return text.equals("None") ? null : text;
  }

  @Override
  protected List<String> unread() {
    return super.unread().stream().filter(HINT.asMatchPredicate().negate()).toList();
  }

  private Stream<String> items(String name) {
    String text = has(name) ? get(name, String.class) : "";
    boolean enclosed = text.matches("(?s)\\(.*\\)|\\[.*]");
    String inner = (enclosed ? text.substring(1, text.length() - 1) : text).strip();
    // The space keeps an empty last item, which is an error, from being dropped.
    String list = inner.replaceFirst(",\\z", "") + " ";
    return inner.isEmpty() ? Stream.of() : COMMA.splitAsStream(list).map(String::strip);
  }

  private double parseNumber(String name, String text) {
    try {
      return Double.parseDouble(text.replace("inf", "Infinity").replace("nan", "NaN"));
    } catch (NumberFormatException e) {
      throw invalid(name, "a number");
    }
  }

  private long parseInteger(String name, String text) {
    try {
      // Python 2 wrote an L after a long.
      return Long.parseLong(text.endsWith("L") ? text.substring(0, text.length() - 1) : text);
    } catch (NumberFormatException e) {
      throw invalid(name, "whole numbers");
    }
  }
}
