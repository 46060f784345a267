/**
 * The command {@code run}. {@link RunCommand} has its options, {@link ModelTask} tells from a
 * model's config what it is for, {@link Runners} runs each task, and {@link ResultPrinter} writes
 * text or JSON. Recognizers add {@link RecognizerArguments}, {@link DecodingArguments}, {@link
 * OptionGroups} and {@link SubtitleOutput}, and ONNX files have {@link OnnxRunner}. A new task
 * needs a constant in ModelTask and a method in Runners.
 *
 * <p>{@link TuneCommand} is here because it too starts from a model's task.
 */
@NullMarked
package dev.cortado.tools.run;

import org.jspecify.annotations.NullMarked;
