package dev.cortado.io.internal.mxnet;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Backward;
import dev.cortado.io.internal.imported.InputRole;
import dev.cortado.io.internal.imported.Translation;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Functional;
import java.util.List;

/**
 * The output layers of the Module API, and losses. Given its label, an output layer returns its
 * prediction but passes back the gradient of a loss. MXNet ignores the incoming gradient. Here it
 * is multiplied in, so that {@code output.sum()} gives MXNet's gradient and loss scaling works.
 */
final class MxnetOutputOps extends OperatorFamily {
  MxnetOutputOps() {
    startFamily("Outputs and losses");
    add("SoftmaxOutput Softmax", this::softmaxOutput);
    add("LinearRegressionOutput", a -> regression(a, x -> x, e -> e));
    add("LogisticRegressionOutput", a -> regression(a, NDArray::sigmoid, e -> e));
    // An error of 0 counts as negative.
    add(
        "MAERegressionOutput",
        a -> regression(a, x -> x, e -> e.gt(0).to(e.dtype()).mul(2).sub(1)));
    add("SVMOutput", this::svmOutput);
    addUnary("MakeLoss", this::makeLoss);
    addFunction("make_loss", x -> x);
    addFunction("BlockGrad stop_gradient", NDArray::detach);
    add("CTCLoss ctc_loss _contrib_CTCLoss _contrib_ctc_loss", this::ctc);
    add("WarpCTC _contrib_WarpCTC", this::warpCtc);
  }

  /** Maps the input, the prediction in at least float32, and the label to the gradient. */
  private interface Slope {
    NDArray apply(NDArray x, NDArray y, NDArray label);
  }

  private Translation outputLayer(UnaryFn predict, BinaryFn slope) {
    return outputLayer(predict, (_, y, label) -> slope.apply(y, label));
  }

  private Translation outputLayer(UnaryFn predict, Slope slope) {
    return Translation.of(
        List.of(InputRole.DATA, InputRole.OPTIONAL),
        call -> {
          NDArray x = call.input(0);
          if (!call.has(1) || !isRecorded(x)) {
            return predict.apply(x);
          }
          NDArray y = predict.apply(x.detach());
          return withGradient(x, y, slope.apply(x.detach(), widen(y), call.input(1).detach()));
        });
  }

  private Translation softmaxOutput(MxnetAttributes attributes) {
    double scale = attributes.number("grad_scale", 1);
    double ignored = attributes.number("ignore_label", -1);
    boolean ignores = attributes.flag("use_ignore", false);
    boolean perPosition = attributes.flag("multi_output", false);
    // MXNet ignores label smoothing with 'multi_output'.
    double smoothing = attributes.fraction("smooth_alpha", 0) * (perPosition ? 0 : 1);
    boolean alongLast = attributes.flag("preserve_shape", false) && !perPosition;
    String normalization = attributes.choice("normalization", "null", "batch", "valid");
    boolean outGrad = attributes.flag("out_grad", false);
    // Each layout is viewed as (rows, classes, positions).
    UnaryFn grouped =
        x ->
            perPosition
                ? x.reshape(x.size(0), x.size(1), -1)
                : (alongLast ? x.reshape(-1, x.size(-1)) : asMatrix(x)).unsqueeze(2);
    return outputLayer(
        x ->
            perPosition || alongLast || x.rank() == 2
                ? Functional.softmax(x, alongLast ? -1 : 1)
                : Functional.softmax(asMatrix(x), 1).reshape(x.shape()),
        (y, label) -> {
          // With 'out_grad', MXNet multiplies by the prediction, not by the gradient as documented.
          attributes.require(!outGrad, "out_grad", "False to train, as nothing else is supported");
          if (label.shape().equals(y.shape())) {
            return y.sub(label).mul(scale);
          }
          NDArray p = grouped.apply(y);
          NDArray labels = toIndices(label).reshape(p.size(0), 1, p.size(2));
          // The divisor of "valid" leaves out the ignored label even without use_ignore.
          NDArray valid = labels.ne((long) ignored);
          NDArray classes = (ignores ? labels.maskedFill(valid.not(), 0) : labels).squeeze(1);
          NDArray target = classes.oneHot(p.size(1), y.dtype()).transpose(1, 2);
          double others = smoothing / Math.max(1, p.size(1) - 1);
          NDArray slope = p.sub(target.mul(1 - smoothing - others).add(others));
          slope = ignores ? slope.maskedFill(valid.not(), 0) : slope;
          slope =
              switch (normalization) {
                case "valid" -> slope.div(valid.to(y.dtype()).sum().maximum(1));
                case "batch" -> slope.div(p.size(0) * p.size(2));
                default -> slope.div(p.size(2));
              };
          return slope.mul(scale).reshape(y.shape());
        });
  }

  private Translation regression(MxnetAttributes attributes, UnaryFn predict, UnaryFn ofError) {
    double scale = attributes.number("grad_scale", 1);
    return outputLayer(
        predict,
        (y, label) -> {
          NDArray error = y.sub(label.reshape(y.shape()));
          return ofError.apply(error).mul(scale / asMatrix(y).size(1));
        });
  }

  /** A one-versus-all hinge loss, which is squared unless 'use_linear' is set. */
  private Translation svmOutput(MxnetAttributes attributes) {
    double margin = attributes.number("margin", 1);
    double scale = attributes.number("regularization_coefficient", 1);
    boolean linear = attributes.flag("use_linear", false);
    return outputLayer(
        x -> x,
        (y, label) -> {
          NDArray scores = asMatrix(y);
          NDArray labels = toIndices(label).reshape(scores.size(0));
          NDArray signs = labels.oneHot(scores.size(1), y.dtype()).mul(2).sub(1);
          NDArray shortfall = scores.mul(signs).rsub(margin).relu();
          NDArray size = linear ? shortfall.sign() : shortfall.mul(2);
          return size.mul(signs).mul(-scale).reshape(y.shape());
        });
  }

  private UnaryFn makeLoss(MxnetAttributes attributes) {
    double scale = attributes.number("grad_scale", 1);
    double threshold = attributes.number("valid_thresh", 0);
    String normalization = attributes.choice("normalization", "null", "batch", "valid");
    return x -> {
      if (!isRecorded(x)) {
        return x;
      }
      NDArray y = x.detach();
      NDArray slope = NDArray.fullLike(widen(y), scale);
      NDArray normalized =
          switch (normalization) {
            case "valid" -> slope.div(y.gt(threshold).sum().maximum(1));
            case "batch" -> slope.div(y.size(0));
            default -> slope;
          };
      return withGradient(x, y, normalized);
    };
  }

  /**
   * The plugin's output layer, on scores (steps * N, classes). Each sequence has 'label_length'
   * labels, of which the blank, 0, is padding wherever it stands.
   */
  private Translation warpCtc(MxnetAttributes attributes) {
    int steps = attributes.size("input_length");
    int width = attributes.size("label_length");
    return outputLayer(
        x -> Functional.softmax(requireRank(x, 2), 1),
        (x, _, label) -> {
          attributes.require(
              x.size(0) % steps == 0, "input_length", "a divisor of the rows of " + x.shape());
          long count = x.size(0) / steps;
          attributes.require(
              label.size() == count * width,
              "label_length",
              "the labels of one of the " + count + " sequences in " + label.shape());
          NDArray padded = toIndices(label).reshape(count, width);
          NDArray labels = padded.gather(1, padded.eq(0).to(DType.INT32).argsort(1));
          NDArray scores = widen(x).detach().requireGrad();
          NDArray losses =
              Ctc.loss(
                  scores.unflatten(0, steps, count),
                  labels,
                  NDArray.full(Shape.of(count), steps, DType.INT64, x.device()),
                  labels.countNonzero(1),
                  Ctc.Options.defaults().blank(0).zeroInfinity(true));
          return Backward.of(losses.sum()).gradients(List.of(scores)).getFirst();
        });
  }

  /**
   * If no lengths are given, labels are padded with 0 when the blank is first, and otherwise with
   * -1. Labels that are too long for their steps have the loss 0.
   */
  private Translation ctc(MxnetAttributes attributes) {
    boolean hasSteps = attributes.flag("use_data_lengths", false);
    boolean hasCounts = attributes.flag("use_label_lengths", false);
    boolean blankFirst = attributes.choice("blank_label", "first", "last").equals("first");
    return Translation.of(
        2 + (hasSteps ? 1 : 0) + (hasCounts ? 1 : 0),
        call -> {
          NDArray x = requireRank(call.input(0), 3);
          NDArray labels = toIndices(call.input(1));
          NDArray steps =
              hasSteps
                  ? toIndices(call.input(2))
                  : NDArray.full(Shape.of(x.size(1)), x.size(0), DType.INT64, x.device());
          NDArray counts =
              hasCounts
                  ? toIndices(call.input(call.count() - 1))
                  : labels.eq(blankFirst ? 0 : -1).to(DType.INT64).cumsum(1).eq(0).sum(1);
          int blank = blankFirst ? 0 : Math.toIntExact(x.size(2) - 1);
          return Ctc.loss(
              x, labels, steps, counts, Ctc.Options.defaults().blank(blank).zeroInfinity(true));
        });
  }
}
