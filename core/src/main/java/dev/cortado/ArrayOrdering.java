package dev.cortado;

import dev.cortado.internal.operators.ScanOperators;
import dev.cortado.internal.operators.SortOperators;
import dev.cortado.internal.operators.SortOperators.Order;
import dev.cortado.internal.operators.SortOperators.Top;

/**
 * The sorting and the running sums, products and extremes of {@link NDArray}. Sorts are stable:
 * equal values keep their order in either direction. NaN is greater than all else. Each result is a
 * new array, of the same shape and type unless stated.
 */
public sealed interface ArrayOrdering permits NDArray {
  /** Returns the values in rising order along an axis. */
  default NDArray sort(int axis) {
    return sort(axis, false);
  }

  /** Returns the values in order along an axis. */
  default NDArray sort(int axis, boolean descending) {
    return SortOperators.SORT.apply(new Order(axis, descending), (NDArray) this);
  }

  /** Returns the int64 indices from which {@code gather} makes {@link #sort(int)}. */
  default NDArray argsort(int axis) {
    return argsort(axis, false);
  }

  /** Returns the int64 indices from which {@code gather} makes {@link #sort(int, boolean)}. */
  default NDArray argsort(int axis, boolean descending) {
    return SortOperators.ARGSORT.apply(new Order(axis, descending), (NDArray) this);
  }

  /** Returns the k largest values along an axis, largest first. The axis gets size k. */
  default IndexedValues topK(int axis, long k) {
    return new IndexedValues(SortOperators.TOP_K.applyAll(new Top(axis, k, true), (NDArray) this));
  }

  /** Returns the k smallest values along an axis, smallest first. The axis gets size k. */
  default IndexedValues bottomK(int axis, long k) {
    return new IndexedValues(SortOperators.TOP_K.applyAll(new Top(axis, k, false), (NDArray) this));
  }

  /**
   * Returns, for each value, how many entries of this array are less: the first int64 index where
   * it could go. Throws unless this array rises along its last axis.
   *
   * @param values of any shape if this is a vector; otherwise (..., M) where this is (..., N)
   */
  default NDArray searchSorted(NDArray values) {
    return searchSorted(values, false);
  }

  /** Like {@link #searchSorted(NDArray)}; with {@code right}, equal entries count too. */
  default NDArray searchSorted(NDArray values, boolean right) {
    return SortOperators.SEARCH_SORTED.apply(right, (NDArray) this, values);
  }

  /** Returns the running sum (int64 for integers and bools) along an axis. */
  default NDArray cumsum(int axis) {
    return ScanOperators.CUMSUM.apply(axis, (NDArray) this);
  }

  /** Returns the running product (int64 for integers and bools) along an axis. */
  default NDArray cumprod(int axis) {
    return ScanOperators.CUMPROD.apply(axis, (NDArray) this);
  }

  /** Returns the running maximum along an axis, and where it was last seen. NaN stays. */
  default IndexedValues cummax(int axis) {
    return new IndexedValues(ScanOperators.CUMMAX.applyAll(axis, (NDArray) this));
  }

  /** Returns the running minimum along an axis, and where it was last seen. NaN stays. */
  default IndexedValues cummin(int axis) {
    return new IndexedValues(ScanOperators.CUMMIN.applyAll(axis, (NDArray) this));
  }

  /** Returns log(cumsum(exp(x))) of floats, without overflow, along an axis. */
  default NDArray logCumSumExp(int axis) {
    return ScanOperators.LOG_CUM_SUM_EXP.apply(axis, (NDArray) this);
  }
}
