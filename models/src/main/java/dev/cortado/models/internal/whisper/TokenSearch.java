package dev.cortado.models.internal.whisper;

import dev.cortado.CortadoException;
import dev.cortado.models.internal.decoding.ScorerState;
import dev.cortado.models.internal.whisper.WhisperStepper.Next;
import dev.cortado.models.text.Tokenizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Beam search over the tokens of one window, which is greedy at a width of 1. A scorer reads each
 * hypothesis's characters, and its score is added to the network's (shallow fusion).
 */
final class TokenSearch {
  /** The tokens that a scorer is asked about, after each hypothesis. */
  private static final int SCORED_TOKENS = 32;

  /** The most tokens that the bytes of one character are spread over. */
  private static final int CHARACTER_TOKENS = 4;

  /**
   * A text that the search ended on.
   *
   * @param tokens with the end token last, unless it is cut short
   * @param score the mean of its tokens' scores
   * @param cutShort whether a loop or the decoder's context stopped it
   */
  record Result(List<Token> tokens, double score, boolean cutShort) {}

  /**
   * @param row the sequence of the window that holds all but its last token
   * @param sum of the network's log-probabilities
   * @param unread the last tokens, whose bytes make no whole character for the scorer yet
   */
  private record Hypothesis(
      @Nullable Hypothesis parent,
      @Nullable Token last,
      int row,
      double sum,
      double bonus,
      @Nullable ScorerState scorer,
      List<Integer> unread) {
    double score() {
      return sum + bonus;
    }

    List<Token> tokens() {
      List<Token> tokens = new ArrayList<>();
      for (Hypothesis h = this; h != null && h.last != null; h = h.parent) {
        tokens.add(h.last);
      }
      return tokens.reversed();
    }
  }

  private final WhisperStepper.Window window;
  private final TokenRules rules;
  private final Tokenizer tokenizer;
  private final Prompt prompt;
  private final double lengthPenalty;
  private final int width;
  private final List<Result> finished = new ArrayList<>();
  private double bestFinished = Double.NEGATIVE_INFINITY;

  TokenSearch(
      WhisperStepper.Window window,
      TokenRules rules,
      Tokenizer tokenizer,
      Prompt prompt,
      double lengthPenalty) {
    this.window = window;
    this.rules = rules;
    this.tokenizer = tokenizer;
    this.prompt = prompt;
    this.lengthPenalty = lengthPenalty;
    width = window.rows();
  }

  /** Goes on from the prompt, which the window has read, and returns results, the best first. */
  List<Result> run(Next first, @Nullable ScorerState scorer) {
    List<Hypothesis> beam = List.of(new Hypothesis(null, null, 0, 0, 0, scorer, List.of()));
    List<Next> next = List.of(first);
    while (true) {
      beam = advance(beam, next);
      if (beam.isEmpty() || (finished.size() >= width && bestFinished >= beam.getFirst().score())) {
        break;
      }
      Hypothesis best = beam.getFirst();
      List<Token> tokens = best.tokens();
      int[] text =
          IntStream.range(0, tokens.size())
              .filter(i -> prompt.tokens().isText(tokens.get(i).id()))
              .toArray();
      int looped =
          TokenRules.loopedTokens(IntStream.of(text).map(i -> tokens.get(i).id()).toArray());
      if (looped > 0 || window.room() == 0) {
        if (bestFinished >= best.score()) {
          break;
        }
        int kept = looped == 0 ? tokens.size() : text[text.length - looped];
        return List.of(new Result(tokens.subList(0, kept), best.sum / tokens.size(), true));
      }
      int[] parents = new int[width];
      int[] ids = new int[width];
      for (int row = 0; row < width; row++) {
        Hypothesis hypothesis = beam.get(Math.min(row, beam.size() - 1));
        parents[row] = hypothesis.row;
        ids[row] = Objects.requireNonNull(hypothesis.last).id();
      }
      next = window.append(parents, ids);
    }
    if (finished.isEmpty()) {
      throw new CortadoException(
          "SpeechRecognizer: the scorer and the suppressed tokens rule out every text that Whisper finds likely; give finite scores");
    }
    finished.sort(Comparator.comparingDouble(Result::score).reversed());
    return finished;
  }

  /** Returns the best longer hypotheses, and sets aside those among them that end. */
  private List<Hypothesis> advance(List<Hypothesis> beam, List<Next> next) {
    List<Hypothesis> candidates = new ArrayList<>();
    for (int row = 0; row < beam.size(); row++) {
      extend(beam.get(row), row, next.get(row), candidates);
    }
    candidates.sort(Comparator.comparingDouble(Hypothesis::score).reversed());
    List<Hypothesis> kept = new ArrayList<>();
    for (int rank = 0; rank < candidates.size() && kept.size() < width; rank++) {
      Hypothesis candidate = candidates.get(rank);
      if (!rules.isEnd(Objects.requireNonNull(candidate.last).id())) {
        kept.add(candidate);
      } else if (rank < width) {
        List<Token> tokens = candidate.tokens();
        finished.add(
            new Result(tokens, candidate.score() / Math.pow(tokens.size(), lengthPenalty), false));
        bestFinished = Math.max(bestFinished, candidate.score());
      }
    }
    return kept;
  }

  private void extend(Hypothesis from, int row, Next next, List<Hypothesis> candidates) {
    List<Integer> ids = new ArrayList<>(List.of(prompt.tokens().start()));
    Arrays.stream(prompt.afterStart()).forEach(ids::add);
    int promptLength = ids.size();
    from.tokens().forEach(token -> ids.add(token.id()));
    rules.adjust(next.logits(), ids, promptLength, prompt.timestamps());
    for (int id :
        likeliest(
            next.logits(), from.scorer == null ? width + 1 : Math.max(SCORED_TOKENS, width + 1))) {
      Token token = new Token(id, next.logProbability(id), next.queries());
      ScorerState scorer = from.scorer;
      List<Integer> unread = from.unread;
      if (scorer != null && prompt.tokens().isText(id)) {
        int[] pending =
            IntStream.concat(unread.stream().mapToInt(i -> i), IntStream.of(id)).toArray();
        String piece = tokenizer.decode(pending);
        boolean partial = piece.endsWith("\uFFFD") && pending.length < CHARACTER_TOKENS;
        unread = partial ? IntStream.of(pending).boxed().toList() : List.of();
        scorer = partial ? scorer : read(scorer, piece);
        if (scorer == null) {
          continue;
        }
      }
      double bonus = scorer == null ? 0 : rules.isEnd(id) ? scorer.finalScore() : scorer.score();
      if (bonus > Double.NEGATIVE_INFINITY) {
        candidates.add(
            new Hypothesis(
                from, token, row, from.sum + token.logProbability(), bonus, scorer, unread));
      }
    }
  }

  private static @Nullable ScorerState read(ScorerState from, String piece) {
    ScorerState state = from;
    for (int i = 0; i < piece.length() && state != null; i = piece.offsetByCodePoints(i, 1)) {
      state = state.next(piece.codePointAt(i));
    }
    return state;
  }

  /** Returns the ids of the largest logits that are not banned, in falling order. */
  private static int[] likeliest(float[] logits, int count) {
    int[] ids = new int[count];
    int size = 0;
    float least = Float.NEGATIVE_INFINITY;
    for (int id = 0; id < logits.length; id++) {
      if (logits[id] > least) {
        size = Math.min(size + 1, count);
        int at = size - 1;
        for (; at > 0 && logits[ids[at - 1]] < logits[id]; at--) {
          ids[at] = ids[at - 1];
        }
        ids[at] = id;
        least = size == count ? logits[ids[count - 1]] : least;
      }
    }
    return Arrays.copyOf(ids, size);
  }
}
