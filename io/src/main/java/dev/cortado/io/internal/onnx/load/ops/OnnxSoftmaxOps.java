package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Losses;
import dev.cortado.ops.Losses.ClassOptions;
import dev.cortado.ops.internal.random.DropoutOperators;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The softmax family, the losses over classes, and dropout. */
final class OnnxSoftmaxOps extends OnnxFamily {
  OnnxSoftmaxOps() {
    startFamily("Softmax, losses and dropout");
    alongAxis("Softmax", Functional::softmax);
    alongAxis("LogSoftmax", Functional::logSoftmax);
    alongAxis("Hardmax", OnnxSoftmaxOps::hardmax);
    addMulti("NegativeLogLikelihoodLoss", 12, "x labels !weights?", 1, a -> loss(a, false));
    addMulti("SoftmaxCrossEntropyLoss", 12, "x labels !weights?", 2, a -> loss(a, true));
    addRandom("Dropout", 6, "x", 2, OnnxSoftmaxOps::dropoutByThreadMode);
    addRandom("Dropout", 12, "x #ratio? #training_mode?", 2, OnnxSoftmaxOps::dropout);
  }

  private void alongAxis(String name, BiFunction<NDArray, Integer, NDArray> f) {
    add(
        name,
        1,
        "x",
        a ->
            alongAxis(a, a.version() < 13, a.version() < 13 ? 1 : -1, f)
                    .compose((NodeCall c) -> c.input(0))
                ::apply);
  }

  /** Before opset 13, the axis and all that follow it count as one. */
  static UnaryOperator<NDArray> alongAxis(
      OnnxAttributes a, boolean flattens, int usual, BiFunction<NDArray, Integer, NDArray> f) {
    int given = a.axis("axis", usual);
    return x -> {
      int axis = Shapes.axis(given, x.shape());
      return flattens && axis < x.rank() - 1
          ? f.apply(x.flatten(axis), axis).reshape(x.shape())
          : f.apply(x, axis);
    };
  }

  private static NDArray hardmax(NDArray x, int axis) {
    NDArray zeros = NDArray.zerosLike(x);
    return x.size() == 0 ? zeros : zeros.scatter(axis, x.argmax(axis, true), 1);
  }

  private static MultiBody loss(OnnxAttributes a, boolean ofLogits) {
    String reduction = a.choice("reduction", "mean", "sum", "none");
    ClassOptions plain =
        a.has("ignore_index")
            ? ClassOptions.defaults().ignoreIndex(a.integer("ignore_index"))
            : ClassOptions.defaults();
    boolean wantsLogs = a.hasOutput(1);
    return c -> {
      NDArray x = c.input(0).moveAxis(1, -1);
      NDArray labels = c.input(1);
      ClassOptions options = c.has(2) ? plain.classWeights(c.input(2).to(x.dtype())) : plain;
      NDArray losses =
          ofLogits
              ? Losses.crossEntropy(x, labels, options)
              : Losses.negativeLogLikelihood(x, labels, options);
      NDArray loss =
          switch (reduction) {
            case "mean" -> Losses.weightedMean(losses, labels, options);
            case "sum" -> losses.sum();
            default -> losses;
          };
      loss = loss.to(losses.dtype());
      return wantsLogs ? List.of(loss, Functional.logSoftmax(c.input(0), 1)) : List.of(loss);
    };
  }

  /** Before opset 12, the file leaves the mode to whoever runs it. */
  private static MultiBody dropoutByThreadMode(OnnxAttributes a) {
    double ratio = a.fraction("ratio", 0.5);
    double rate = a.version() < 7 && a.flag("is_test", false) ? 0 : ratio;
    boolean wantsMask = a.hasOutput(1);
    boolean boolMask = a.version() >= 10;
    return c -> {
      DType mask = boolMask ? DType.BOOL : c.input(0).dtype();
      return drop(c.input(0), x -> Functional.dropout(x, rate), wantsMask ? mask : null);
    };
  }

  private static MultiBody dropout(OnnxAttributes a) {
    Function<Device, NDArray> keys = OnnxRandomOps.keys(a);
    boolean wantsMask = a.hasOutput(1);
    return c -> {
      double rate = c.integer(2, 0) != 0 ? c.number(1, 0.5) : 0;
      DropoutOperators.checkRate("ratio", rate);
      return drop(
          c.input(0),
          x -> rate == 0 ? x : DropoutOperators.DROPOUT.apply(rate, x, keys.apply(c.device())),
          wantsMask ? DType.BOOL : null);
    };
  }

  private static List<NDArray> drop(
      NDArray x, UnaryOperator<NDArray> dropout, @Nullable DType mask) {
    if (mask == null) {
      return List.of(dropout.apply(x));
    }
    NDArray factors = dropout.apply(NDArray.onesLike(x));
    return List.of(x.mul(factors), factors.ne(0).to(mask));
  }
}
