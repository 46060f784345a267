package dev.cortado.io.internal.imported;

/** How an operator uses an input. A variable with several roles takes the one declared last. */
public enum InputRole {
  /** An input that may have no value, such as a label that only training needs. */
  OPTIONAL,
  DATA,
  /** Sizes, axes or other settings, whose values the operator reads on the host. */
  HOST,
  /** A saved weight that is never trained. */
  FIXED,
  WEIGHT,
  /** A running statistic, which the operator updates in place. */
  STATE
}
