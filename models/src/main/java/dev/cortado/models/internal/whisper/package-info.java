/**
 * Whisper. Start at {@link Whisper}, the architecture, and {@link WhisperModel}, which loads it
 * with its {@link WhisperFeatures}, {@code SpecialTokens} and {@link Prompt}. From the outside in:
 *
 * <ol>
 *   <li>{@link Dictation} transcribes a recording, and {@link TextPlacement} aligns a text to one.
 *       {@code Windows} cuts it for both, and {@link Passage} joins the windows' words.
 *   <li>{@code WindowReader} hears parts of a window again where Whisper has looped, run out of
 *       tokens or skipped speech. It knows the network only as a {@code Listener}.
 *   <li>{@code WhisperListener} makes one pass. {@code TokenSearch} chooses tokens under the {@code
 *       TokenRules}, {@code TokenTimes} places them, and {@code TokenWords} makes words of them.
 *   <li>{@code WhisperStepper} runs the compiled step of the decoder.
 * </ol>
 *
 * <p>A new option of generation_config.json goes into {@code TokenRules} if it changes logits, and
 * into {@link Prompt} if it changes the first tokens. Add a case for it to write_whisper.py.
 */
@NullMarked
package dev.cortado.models.internal.whisper;

import org.jspecify.annotations.NullMarked;
