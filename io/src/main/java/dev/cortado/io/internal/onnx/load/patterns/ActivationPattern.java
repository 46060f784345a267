package dev.cortado.io.internal.onnx.load.patterns;

import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.ops.Activations;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * GELU in both forms, and SiLU. Each is a polynomial in x and f(p(x)), for a function f and another
 * polynomial p. Comparing coefficients finds them however their terms are grouped.
 */
final class ActivationPattern {
  /** The product of powers of x and of the function's value. */
  private record Term(int x, int f) {}

  private record Form(
      String layer,
      String function,
      Map<Term, Double> inner,
      Map<Term, Double> outer,
      UnaryOperator<NDArray> body) {}

  private static final Term ONE = new Term(0, 0);
  private static final Term X = new Term(1, 0);
  private static final Term X_F = new Term(1, 1);
  private static final Map<Term, Double> GELU = Map.of(X, 0.5, X_F, 0.5);
  private static final double SLOPE = Math.sqrt(2 / Math.PI);

  private static final List<Form> FORMS =
      List.of(
          new Form("GELU", "Erf", Map.of(X, Math.sqrt(0.5)), GELU, Activations::gelu),
          new Form(
              "GELU",
              "Tanh",
              Map.of(X, SLOPE, new Term(3, 0), SLOPE * 0.044715),
              GELU,
              Activations::geluTanh),
          new Form("SiLU", "Sigmoid", Map.of(X, 1.0), Map.of(X_F, 1.0), Activations::silu));

  private static final List<String> ARITHMETIC = List.of("Add", "Mul", "Div", "Pow");
  private static final int MAX_DEPTH = 5;

  private final GraphIndex g;
  private final ValueRef x;
  private final ValueRef function;

  /** The relative error that rounding the constants may have caused. */
  private double tolerance;

  private ActivationPattern(GraphIndex g, ValueRef x, ValueRef function) {
    this.g = g;
    this.x = x;
    this.function = function;
  }

  static @Nullable Match match(GraphIndex g, ValueRef root) {
    Set<ValueRef> sources = new LinkedHashSet<>();
    addSources(g, root, MAX_DEPTH - 2, sources);
    for (ValueRef function : sources) {
      for (Form form : FORMS) {
        if (!g.is(function, form.function)) {
          continue;
        }
        for (ValueRef x : sources) {
          ActivationPattern pattern = new ActivationPattern(g, x, function);
          if (pattern.is(root, form.outer) && pattern.is(g.input(function, 0), form.inner)) {
            return new Match(
                form.layer,
                List.of(x),
                c -> c.input(0).dtype().isFloat() ? form.body.apply(c.input(0)) : null);
          }
        }
      }
    }
    return null;
  }

  private static void addSources(GraphIndex g, ValueRef value, int depth, Set<ValueRef> sources) {
    if (depth > 0 && isArithmetic(g, value)) {
      for (ValueRef input : g.inputs(g.node(value))) {
        sources.add(input);
        addSources(g, input, depth - 1, sources);
      }
    }
  }

  private static boolean isArithmetic(GraphIndex g, ValueRef value) {
    return ARITHMETIC.stream().anyMatch(operator -> g.is(value, operator));
  }

  private boolean is(ValueRef value, Map<Term, Double> wanted) {
    Map<Term, Double> found = polynomial(value, MAX_DEPTH);
    return found.keySet().equals(wanted.keySet())
        && wanted.entrySet().stream()
            .allMatch(
                term ->
                    Math.abs(found.getOrDefault(term.getKey(), 0.0) / term.getValue() - 1)
                        <= tolerance);
  }

  /** Returns a value's coefficients. They are NaN if it is no small polynomial. */
  private Map<Term, Double> polynomial(ValueRef value, int depth) {
    HostValue constant = g.constant(value);
    if (value.equals(x) || value.equals(function)) {
      return Map.of(value.equals(x) ? X : new Term(0, 1), 1.0);
    } else if (constant != null && constant.dtype().isFloat()) {
      tolerance = Math.max(tolerance, 2 * constant.dtype().epsilon());
    }
    if (constant != null || depth == 0 || !isArithmetic(g, value)) {
      return Map.of(ONE, g.number(value));
    }
    Map<Term, Double> left = polynomial(g.input(value, 0), depth - 1);
    Map<Term, Double> right = polynomial(g.input(value, 1), depth - 1);
    double number = g.number(g.input(value, 1));
    return switch (g.node(value).operator()) {
      case "Add" -> {
        Map<Term, Double> sum = new HashMap<>(left);
        right.forEach((term, factor) -> sum.merge(term, factor, Double::sum));
        yield sum;
      }
      case "Mul" -> product(left, right);
      case "Div" -> product(left, Map.of(ONE, 1 / number));
      default ->
          product(
              product(left, left), number == 3 ? left : Map.of(ONE, number == 2 ? 1 : Double.NaN));
    };
  }

  private static Map<Term, Double> product(Map<Term, Double> left, Map<Term, Double> right) {
    if (left.size() * right.size() > 4) {
      return Map.of(ONE, Double.NaN);
    }
    Map<Term, Double> product = new HashMap<>();
    left.forEach(
        (a, p) ->
            right.forEach(
                (b, q) -> product.merge(new Term(a.x + b.x, a.f + b.f), p * q, Double::sum)));
    return product;
  }
}
