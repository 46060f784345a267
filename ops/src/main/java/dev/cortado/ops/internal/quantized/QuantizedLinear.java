package dev.cortado.ops.internal.quantized;

import static dev.cortado.internal.array.Array.viewOf;
import static dev.cortado.internal.op.None.NONE;
import static dev.cortado.internal.operators.MatmulOperator.asRows;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.internal.kernel.QuantizedMatmul;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.Call;
import dev.cortado.internal.op.None;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.op.Precision;
import dev.cortado.internal.op.Samples;
import dev.cortado.internal.op.Saved;
import dev.cortado.ops.internal.layer.LayerOperators;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** The product of a linear layer whose weight is a {@link QuantizedWeight}. */
public final class QuantizedLinear {
  // The places of the inputs.
  private static final int X = 0;
  private static final int CODES = 1;
  private static final int GROUPS = 2;
  private static final int COLUMNS = 3;
  private static final int BIAS = 4;

  /** Autocast would round the scales, so {@link #apply} casts only x. */
  public static final Operator<None> OPERATOR =
      Operator.<None>named(
              "quantized_linear", "x, codes, groups, columns, bias... -> y", Precision.FOLLOW)
          .summary("`Linear` after `Quantization`: x times the transpose of an int8 or int4 weight")
          .forward((_, in) -> Scopes.keeping(() -> forward(in)))
          .kernel(QuantizedMatmul.class)
          .composite((_, in) -> compose(in))
          .gradient(QuantizedLinear::gradient)
          .samples(
              s -> {
                sample(s, new CodeLayout(8, 64), 19, true, 2, 1, 128);
                sample(s, new CodeLayout(4, 128), 3, false, 150);
                sample(s, new CodeLayout(8, 64), 5, false, 7, 20);
                sample(s, new CodeLayout(4, 64), 16, true, 7, 64);
                sample(s, new CodeLayout(8, 64), 2, true, 0, 3);
              })
          .largeSamples(
              s -> {
                sample(s, new CodeLayout(8, 64), 3072, true, 1, 768);
                sample(s, new CodeLayout(8, 64), 3072, true, 128, 768);
              })
          .build();

  private QuantizedLinear() {}

  /** Computes {@code Functional.linear} for a weight's stand-in, with the same rules for types. */
  public static NDArray apply(NDArray x, NDArray standIn, NDArray... bias) {
    QuantizedWeight weight = Objects.requireNonNull(QuantizedWeight.of(standIn));
    Arguments.notNull("linear", "x", x);
    DType autocast = ThreadState.current().autocast();
    boolean casts =
        autocast != null
            && x.dtype().isFloat()
            && x.dtype() != DType.FLOAT64
            && standIn.dtype() != DType.FLOAT64;
    if (!casts && x.dtype() != standIn.dtype()) {
      throw Arguments.invalid(
          "linear", "the input", x.dtype(), standIn.dtype() + ", like the weight");
    }
    DType type = casts ? Objects.requireNonNull(autocast) : x.dtype();
    return Scopes.keeping(
        () -> {
          List<NDArray> inputs = new ArrayList<>(weight.arrays());
          inputs.addFirst(x.to(type));
          Collections.addAll(inputs, bias);
          return OPERATOR.apply(NONE, inputs.toArray(new NDArray[0]));
        });
  }

  private static void sample(
      Samples<None> s, CodeLayout layout, long outputs, boolean bias, long... sizes) {
    NDArray x = s.normal(sizes);
    Shape shape = layout.shape(outputs, x.size(-1));
    NDArray codes = s.indices(256, shape.toArray()).to(DType.UINT8);
    NDArray groups = s.normal(outputs, shape.size(1), 2).div(1 << layout.bits());
    NDArray columns = s.normal(x.size(-1), 2).div(4);
    if (bias) {
      s.add(NONE, x, codes, groups, columns, s.normal(outputs));
    } else {
      s.add(NONE, x, codes, groups, columns);
    }
  }

  private static QuantizedWeight checked(NDArray[] in) {
    NDArray x = in[X];
    OperatorChecks.isFloat("the input", x);
    QuantizedWeight weight = new QuantizedWeight(in[CODES], in[GROUPS], in[COLUMNS]);
    var _ = weight.layout();
    if (x.rank() == 0 || x.size(-1) != weight.inputs()) {
      throw new CortadoException(
          "the input has shape %s; expected (..., %s) for a weight of shape %s"
              .formatted(x.shape(), weight.inputs(), Shape.of(weight.outputs(), weight.inputs())));
    }
    if (in.length > BIAS) {
      OperatorChecks.isFloat("the bias", in[BIAS]);
      OperatorChecks.hasShape("the bias", in[BIAS], Shape.of(weight.outputs()), "(outputs)");
    }
    return weight;
  }

  private static NDArray forward(NDArray[] in) {
    QuantizedWeight weight = checked(in);
    NDArray x = in[X];
    DType type = x.dtype();
    if (type == DType.FLOAT64
        || x.size() == 0
        || weight.outputs() == 0
        || x.size() / weight.inputs() > Backends.of(x.device()).maxQuantizedRows()) {
      return compose(in);
    }
    NDArray rows = asRows(x).contiguous();
    Array result = Array.allocate(Shape.of(rows.size(0), weight.outputs()), type, x.device());
    Launch.run(
        new QuantizedMatmul(
            weight.layout(),
            viewOf(rows),
            viewOf(weight.codes().contiguous()),
            viewOf(weight.groups().to(DType.FLOAT32).contiguous()),
            viewOf(weight.columns().to(DType.FLOAT32).contiguous()),
            in.length > BIAS ? viewOf(in[BIAS].to(type).contiguous()) : null,
            viewOf(result)));
    return result.reshape(Shapes.withSize(x.shape(), -1, weight.outputs()));
  }

  private static NDArray compose(NDArray[] in) {
    DType type = in[X].dtype();
    QuantizedWeight weight = checked(in);
    DType wide = Types.computed(type);
    NDArray x = in[X].to(wide);
    NDArray values = weight.values(wide);
    NDArray y =
        in.length > BIAS
            ? LayerOperators.LINEAR.apply(NONE, x, values, in[BIAS].to(type).to(wide))
            : LayerOperators.LINEAR.apply(NONE, x, values);
    return y.to(type);
  }

  /** Only the codes are saved. The float weight exists just while its layer's rule runs. */
  private static UnaryOperator<NDArray> gradient(Call<None> call, int input) {
    if (input == BIAS) {
      return g -> g;
    }
    Saved codes = call.saveInput(CODES);
    Saved groups = call.saveInput(GROUPS);
    Saved columns = call.saveInput(COLUMNS);
    Saved x = input == X ? null : call.saveInput(X);
    return g ->
        Scopes.keeping(
            () -> {
              QuantizedWeight weight =
                  new QuantizedWeight(codes.get(), groups.get(), columns.get());
              if (x == null) {
                return g.matmul(weight.values(g.dtype()));
              }
              DType wide = Types.computed(g.dtype());
              NDArray ofValues = asRows(g).to(wide).transpose().matmul(asRows(x.get()).to(wide));
              return input == GROUPS ? ofGroups(weight, ofValues) : ofColumns(weight, ofValues);
            });
  }

  private static NDArray ofColumns(QuantizedWeight weight, NDArray ofValues) {
    NDArray unscaled =
        new QuantizedWeight(weight.codes(), weight.groups(), identity(weight.columns()))
            .values(ofValues.dtype());
    return NDArray.stack(List.of(ofValues.mul(unscaled).sum(0), ofValues.sum(0)), -1);
  }

  private static NDArray ofGroups(QuantizedWeight weight, NDArray ofValues) {
    NDArray codes =
        new QuantizedWeight(weight.codes(), identity(weight.groups()), identity(weight.columns()))
            .values(ofValues.dtype());
    NDArray scaled = ofValues.mul(weight.columns().select(1, 0));
    long count = weight.codes().size(1);
    long size = weight.layout().groupSize();
    return NDArray.stack(List.of(scaled.mul(codes), scaled), -1)
        .pad(1, 0, count * size - weight.inputs())
        .unflatten(1, count, size)
        .sum(2);
  }

  /** Returns pairs of a scale of 1 and an offset of 0. */
  private static NDArray identity(NDArray pairs) {
    return Factories.arange(2, pairs.device()).eq(0).to(pairs.dtype()).broadcastTo(pairs.shape());
  }
}
