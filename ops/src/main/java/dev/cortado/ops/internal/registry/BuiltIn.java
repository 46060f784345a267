package dev.cortado.ops.internal.registry;

import dev.cortado.internal.op.Operator;
import dev.cortado.internal.operators.AxisOperators;
import dev.cortado.internal.operators.CoordinateOperators;
import dev.cortado.internal.operators.CopyOperators;
import dev.cortado.internal.operators.DiagonalOperators;
import dev.cortado.internal.operators.FunctionOperators;
import dev.cortado.internal.operators.IndexOperators;
import dev.cortado.internal.operators.LogicOperators;
import dev.cortado.internal.operators.MaskOperators;
import dev.cortado.internal.operators.MathOperators;
import dev.cortado.internal.operators.MatmulOperator;
import dev.cortado.internal.operators.PadOperators;
import dev.cortado.internal.operators.ProductOperators;
import dev.cortado.internal.operators.ReductionOperators;
import dev.cortado.internal.operators.RepeatOperators;
import dev.cortado.internal.operators.RoundingOperators;
import dev.cortado.internal.operators.ScanOperators;
import dev.cortado.internal.operators.ScatterOperators;
import dev.cortado.internal.operators.SliceOperators;
import dev.cortado.internal.operators.SortOperators;
import dev.cortado.internal.operators.SplitOperators;
import dev.cortado.internal.operators.StatisticOperators;
import dev.cortado.internal.operators.ViewOperators;
import dev.cortado.ops.internal.activation.ActivationOperators;
import dev.cortado.ops.internal.attention.AttentionOperator;
import dev.cortado.ops.internal.attention.RotaryOperator;
import dev.cortado.ops.internal.ctc.CtcOperator;
import dev.cortado.ops.internal.detection.NmsOperator;
import dev.cortado.ops.internal.detection.RoiAlignOperator;
import dev.cortado.ops.internal.layer.LayerOperators;
import dev.cortado.ops.internal.linalg.LinalgOperators;
import dev.cortado.ops.internal.loss.ClassLosses;
import dev.cortado.ops.internal.loss.LossOperators;
import dev.cortado.ops.internal.loss.VectorLosses;
import dev.cortado.ops.internal.norm.NormOperators;
import dev.cortado.ops.internal.norm.ScalingOperators;
import dev.cortado.ops.internal.quantized.QuantizedLinear;
import dev.cortado.ops.internal.random.ChoiceOperators;
import dev.cortado.ops.internal.random.ContinuousDensities;
import dev.cortado.ops.internal.random.ContinuousSamplers;
import dev.cortado.ops.internal.random.DiscreteDensities;
import dev.cortado.ops.internal.random.DiscreteSamplers;
import dev.cortado.ops.internal.random.DropoutOperators;
import dev.cortado.ops.internal.random.RandomOperators;
import dev.cortado.ops.internal.rnn.RnnOperator;
import dev.cortado.ops.internal.sampling.GridOperators;
import dev.cortado.ops.internal.sequence.SequenceOperators;
import dev.cortado.ops.internal.signal.DftOperator;
import dev.cortado.ops.internal.signal.StftOperator;
import dev.cortado.ops.internal.softmax.SoftmaxOperators;
import dev.cortado.ops.internal.spatial.ConvOperators;
import dev.cortado.ops.internal.spatial.PoolOperators;
import dev.cortado.ops.internal.spatial.UpsampleOperators;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** Cortado's own operators: every public operator field of the classes that declare them. */
final class BuiltIn {
  /** A test fails if a class that declares an operator is missing here. */
  private static final List<Class<?>> DECLARERS =
      List.of(
          AxisOperators.class,
          CoordinateOperators.class,
          CopyOperators.class,
          DiagonalOperators.class,
          FunctionOperators.class,
          IndexOperators.class,
          LogicOperators.class,
          MaskOperators.class,
          MathOperators.class,
          MatmulOperator.class,
          PadOperators.class,
          ProductOperators.class,
          ReductionOperators.class,
          RepeatOperators.class,
          RoundingOperators.class,
          ScanOperators.class,
          ScatterOperators.class,
          SliceOperators.class,
          SortOperators.class,
          SplitOperators.class,
          StatisticOperators.class,
          ViewOperators.class,
          CtcOperator.class,
          LayerOperators.class,
          QuantizedLinear.class,
          RandomOperators.class,
          DropoutOperators.class,
          RnnOperator.class,
          SequenceOperators.class,
          SoftmaxOperators.class,
          AttentionOperator.class,
          RotaryOperator.class,
          StftOperator.class,
          DftOperator.class,
          GridOperators.class,
          NmsOperator.class,
          RoiAlignOperator.class,
          LinalgOperators.class,
          NormOperators.class,
          ScalingOperators.class,
          ActivationOperators.class,
          ClassLosses.class,
          LossOperators.class,
          VectorLosses.class,
          ChoiceOperators.class,
          ContinuousDensities.class,
          ContinuousSamplers.class,
          DiscreteDensities.class,
          DiscreteSamplers.class,
          ConvOperators.class,
          PoolOperators.class,
          UpsampleOperators.class);

  private BuiltIn() {}

  static List<Operator<?>> operators() {
    List<Operator<?>> operators = new ArrayList<>();
    for (Class<?> declarer : DECLARERS) {
      for (Field field : declarer.getFields()) {
        try {
          if (field.get(null) instanceof Operator<?> operator) {
            operators.add(operator);
          }
        } catch (IllegalAccessException e) {
          throw new IllegalStateException("cannot read " + field, e);
        }
      }
    }
    return operators;
  }
}
