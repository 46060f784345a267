package dev.cortado.models.internal.whisper;

import dev.cortado.models.internal.config.Config;

/**
 * The sizes in a config.json.
 *
 * @param frames the log-mel frames of a window, of which the encoder keeps every second
 * @param context the most tokens of a window, with the prompt
 */
public record WhisperSizes(
    int bands,
    int frames,
    int context,
    int vocabulary,
    int width,
    int encoderLayers,
    int encoderHeads,
    int decoderLayers,
    int decoderHeads) {
  /** A prompt has up to four tokens, and some text has to follow. */
  private static final int MIN_CONTEXT = 8;

  static WhisperSizes of(Config config) {
    int width = config.size("d_model", 384);
    int context = config.size("max_target_positions", 448);
    if (context < MIN_CONTEXT) {
      throw config.invalid("max_target_positions", MIN_CONTEXT + " or more");
    }
    return new WhisperSizes(
        config.size("num_mel_bins", 80),
        2 * config.size("max_source_positions", 1500),
        context,
        config.size("vocab_size", 51_865),
        width,
        config.size("encoder_layers", 4),
        heads(config, "encoder_attention_heads", width),
        config.size("decoder_layers", 4),
        heads(config, "decoder_attention_heads", width));
  }

  private static int heads(Config config, String key, int width) {
    int heads = config.size(key, 6);
    if (width % heads != 0) {
      throw config.invalid(key, "a divisor of d_model, " + width);
    }
    return heads;
  }

  /** Returns the width of one of the decoder's heads. */
  int headSize() {
    return width / decoderHeads;
  }
}
