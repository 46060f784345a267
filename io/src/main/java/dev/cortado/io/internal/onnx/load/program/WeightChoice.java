package dev.cortado.io.internal.onnx.load.program;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.onnx.load.program.ValueUses.Use;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Decides what an initializer becomes. The format does not say which were trained, so this goes by
 * the exporter's notes if there are any, and otherwise by its use, its name and its values.
 *
 * @param constantsMayTrain whether the file has its weights in {@code Constant} nodes
 */
record WeightChoice(ValueUses uses, TorchNotes notes, boolean constantsMayTrain) {
  enum Kind {
    PARAMETER,
    BUFFER,
    /** A part of the program, which is known on the host. */
    CONSTANT
  }

  /** Exporters make up such names for literals, and for what they compute from constants. */
  private static final Pattern MADE_UP =
      Pattern.compile(
          "::|_output_\\d|^_?(val_|v_?)?\\d+$|(^|[/_.])const(ant)?(?![a-z])|(/[xy]|_recip|cst\\d*)$",
          Pattern.CASE_INSENSITIVE);

  private static final Pattern TRAINED =
      Pattern.compile("(^|[/_.])(weight|bias|alpha|beta|gamma)$");

  private static final Pattern NOT_TRAINED =
      Pattern.compile(
          "(^|[/_.])(mask|mean|std|var|variance|anchors?|grid|strides?|freqs?|cos|sin|pe|window|basis|eps|epsilon)(_cached?)?$",
          Pattern.CASE_INSENSITIVE);

  /** What TensorFlow adds to a variable's name, and what loading adds to a repeated one. */
  private static final Pattern SUFFIX = Pattern.compile("(/read)?(:\\d{1,9})?(#\\d{1,9})?$");

  /** Masks hide a score by adding this or less. */
  private static final double MASKED = -1e4;

  Kind of(Node variable, NDArray array) {
    Use use = uses.of(variable.name());
    String name = variable.name();
    boolean large = array.size() > HostValue.MAX_SIZE;
    if (!array.dtype().isFloat() || use == Use.HOST) {
      return large ? Kind.BUFFER : Kind.CONSTANT;
    } else if (notes.knows(name)) {
      return notes.isParameter(name) ? Kind.PARAMETER : Kind.BUFFER;
    }
    List<String> sources = notes.sources(name);
    if (use != Use.FIXED && use != Use.STATISTIC && sources.stream().anyMatch(notes::isParameter)) {
      return Kind.PARAMETER;
    } else if (sources.stream().anyMatch(notes::knows) && array.size() > 1) {
      return Kind.BUFFER;
    }
    boolean literal = variable.attributes().containsKey(MergedWeights.WAS_CONSTANT);
    String stem = SUFFIX.matcher(name).replaceFirst("");
    boolean named = !literal && notes.isEmpty() && !MADE_UP.matcher(stem).find();
    boolean trained =
        switch (use) {
          case WEIGHT -> true;
          case BIAS -> (isVector(array) || (named && array.rank() > 0)) && !isMask(array);
          case OPERAND ->
              named && (array.size() > 1 || TRAINED.matcher(stem).find()) && !isMask(array);
          case SETTING ->
              named && TRAINED.matcher(stem).find() && array.rank() > 0 && !isMask(array);
          default -> false;
        };
    if (trained && (!literal || constantsMayTrain) && !NOT_TRAINED.matcher(stem).find()) {
      return Kind.PARAMETER;
    }
    boolean saved = use == Use.STATISTIC || (named && use != Use.FIXED && array.size() > 1);
    return large || saved ? Kind.BUFFER : Kind.CONSTANT;
  }

  private static boolean isVector(NDArray array) {
    return Arrays.stream(array.shape().toArray()).anyMatch(size -> size == array.size());
  }

  /** Returns whether an array has huge negative values, or is a matrix of both zeros and ones. */
  private static boolean isMask(NDArray array) {
    if (array.size() == 0) {
      return false;
    }
    try (var _ = Scope.open()) {
      if (isVector(array) && array.size() < 1 << 16) {
        return Arrays.stream(array.toDoubleArray()).anyMatch(value -> value <= MASKED);
      }
      double lowest = array.min().item();
      return lowest <= MASKED
          || (lowest == 0
              && array.max().item() == 1
              && array.eq(0).or(array.eq(1)).all().item() == 1);
    }
  }
}
