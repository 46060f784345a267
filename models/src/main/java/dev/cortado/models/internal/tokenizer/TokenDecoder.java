package dev.cortado.models.internal.tokenizer;

import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns tokens into text as a chain of stages, each of which passes on all that later tokens cannot
 * change. Decoding at once and in a stream are thus the same code.
 */
public final class TokenDecoder {
  /** One step of one run of decoding. */
  public abstract static class Stage {
    private @Nullable Stage next;

    /** Takes a token, or once the tokens have been fused, the next piece of the text. */
    public abstract void accept(String token);

    /** Passes on what it has held back. */
    void flush() {}

    /** Ends the run. */
    public final void finish() {
      for (Stage stage = this; stage != null; stage = stage.next) {
        stage.flush();
      }
    }

    final void emit(String token) {
      Objects.requireNonNull(next).accept(token);
    }
  }

  private final List<Supplier<Stage>> stages;

  TokenDecoder(List<Supplier<Stage>> stages) {
    this.stages = List.copyOf(stages);
  }

  /** Starts a run that appends to {@code out}, and returns its first stage. */
  public Stage start(StringBuilder out) {
    Stage first =
        new Stage() {
          @Override
          public void accept(String piece) {
            out.append(piece);
          }
        };
    for (var supplier : stages.reversed()) {
      Stage stage = supplier.get();
      stage.next = first;
      first = stage;
    }
    return first;
  }
}
