package dev.cortado.models.internal.decoding;

import org.jspecify.annotations.Nullable;

/** What a scorer knows after reading a text. Scores are natural logarithms, for the whole text. */
public interface ScorerState {
  /** Scores every text 0. */
  ScorerState NEUTRAL =
      new ScorerState() {
        @Override
        public ScorerState next(int character) {
          return this;
        }

        @Override
        public double score() {
          return 0;
        }

        @Override
        public double finalScore() {
          return 0;
        }

        @Override
        public long signature() {
          return 0;
        }
      };

  /** Returns the state after one more character, or null if the text may not go on so. */
  @Nullable ScorerState next(int character);

  /** Returns the score so far, with an estimate for the word under way. */
  double score();

  /** Returns the score if the text ends here, or minus infinity if it may not. */
  double finalScore();

  /** Returns a hash that is equal for states that will score every continuation alike. */
  long signature();

  /** Returns the state that adds the scores of this one and another. */
  default ScorerState plus(ScorerState other) {
    record Sum(ScorerState first, ScorerState second) implements ScorerState {
      @Override
      public @Nullable ScorerState next(int character) {
        ScorerState a = first.next(character);
        ScorerState b = a == null ? null : second.next(character);
        return a == null || b == null ? null : new Sum(a, b);
      }

      @Override
      public double score() {
        return first.score() + second.score();
      }

      @Override
      public double finalScore() {
        return first.finalScore() + second.finalScore();
      }

      @Override
      public long signature() {
        return hash(first.signature(), second.signature());
      }
    }
    return new Sum(this, other);
  }

  /** Extends a 64-bit hash, which is long enough to stand for what it was made from. */
  static long hash(long hash, long value) {
    return (Long.rotateLeft(hash, 29) + value + 1) * 0x9E3779B97F4A7C15L;
  }
}
