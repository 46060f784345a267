package dev.cortado.models.text;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.internal.tokenizer.Pipeline;
import dev.cortado.models.internal.tokenizer.TokenDecoder;

/**
 * Decodes ids as they arrive. No piece ends within a character, and the pieces join to what {@link
 * Tokenizer#decode} gives for all the ids. A stream is for one text and one thread.
 */
public final class DecodeStream {
  private final Pipeline pipeline;
  private final boolean keepSpecial;
  private final StringBuilder text = new StringBuilder();
  private final TokenDecoder.Stage stages;
  private boolean finished;

  DecodeStream(Pipeline pipeline, TokenDecoder decoder, boolean keepSpecial) {
    this.pipeline = pipeline;
    this.keepSpecial = keepSpecial;
    stages = decoder.start(text);
  }

  /** Takes the next id, and returns the text that it completes, which may be empty. */
  public String add(int id) {
    accept(id);
    return take();
  }

  /** Ends the stream, and returns the text that it held back in case more ids came. */
  public String finish() {
    if (!finished) {
      finished = true;
      stages.finish();
    }
    return take();
  }

  void accept(int id) {
    if (finished) {
      throw new CortadoException("DecodeStream.add: the stream is finished; start a new one");
    }
    Arguments.atLeast("Tokenizer.decode", "an id", id, 0);
    // Networks often have more outputs than the tokenizer has tokens, which stand for no text.
    String token = pipeline.tokenToDecode(id);
    if (token != null && (keepSpecial || !pipeline.isSpecial(id))) {
      stages.accept(token);
    }
  }

  private String take() {
    String piece = text.toString();
    text.setLength(0);
    return piece;
  }
}
