package dev.cortado.models.internal.tokenizer.regex;

/** A step of a compiled pattern. Jumps are relative, so that a run of steps can be repeated. */
sealed interface Instruction {
  /** Matches from {@code min} to {@code max} characters of a set, as many as it can first. */
  record Characters(CharacterClass set, int min, int max) implements Instruction {}

  /** Tries the steps at one distance, and then those at the other. */
  record Fork(int first, int second) implements Instruction {}

  record Jump(int distance) implements Instruction {}

  /** Matches a place: one of {@code ^ $ A z Z b B}. */
  record Anchor(char kind) implements Instruction {}

  /**
   * Runs the next {@code length} steps, which end in {@link Accept}, as a pattern of their own.
   *
   * @param back how many characters before the place it starts
   * @param consumes whether the match is kept, as in an atomic group, or only looked at
   */
  record Inner(int length, int back, boolean negated, boolean consumes) implements Instruction {}

  record Accept() implements Instruction {}
}
