package dev.cortado.tools.run;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.examples.run.Commands;
import dev.cortado.io.Messages;
import dev.cortado.io.internal.file.JavaHeap;
import dev.cortado.models.Prediction;
import dev.cortado.models.recognition.Transcript;
import dev.cortado.models.text.Completion;
import dev.cortado.models.text.Entity;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prints each input's result, as a line of JSON or as text that cannot control a terminal. */
final class ResultPrinter {
  private static final Pattern BETWEEN_BREAKS = Pattern.compile("[^\n\t]+");

  /** The heap that a number takes while its line is built and escaped. */
  private static final int JSON_BYTES = 48;

  private final PrintWriter out;
  private final boolean json;

  /** Whether a transcript follows its file's name. */
  private final boolean batch;

  ResultPrinter(PrintWriter out, boolean json, boolean batch) {
    this.batch = batch;
    this.out = out;
    this.json = json;
  }

  void embedding(String input, float[] vector) {
    if (json) {
      printJson(object("input", input, "embedding", vector));
    } else {
      out.println(Arrays.toString(vector));
    }
  }

  void prediction(String input, Prediction best) {
    if (json) {
      printJson(object("input", input, "label", best.label(), "score", best.score()));
    } else {
      printRow(best.label(), rounded(best.score()), input);
    }
  }

  void relevance(String input, double score) {
    if (json) {
      printJson(object("input", input, "label", "relevance", "score", score));
    } else {
      printRow(rounded(score), input);
    }
  }

  void entities(String input, List<Entity> entities) {
    if (json) {
      printJson(
          object(
              "input", input, "entities", entities.stream().map(ResultPrinter::object).toList()));
    } else {
      printRow(input);
      entities.forEach(e -> printRow("", e.label(), rounded(e.score()), e.text()));
    }
  }

  /** Shows a part of a prompt or of its completion, and returns whether anyone is still reading. */
  boolean piece(String text) {
    if (!json) {
      out.print(
          BETWEEN_BREAKS
              .matcher(text)
              .replaceAll(run -> Matcher.quoteReplacement(Messages.printable(run.group()))));
    }
    return isRead();
  }

  /** Flushes the output, and returns whether anyone is still reading it. */
  boolean isRead() {
    return !out.checkError();
  }

  void transcript(String input, Transcript transcript) {
    if (json) {
      printJson(fields(input, transcript));
    } else if (batch) {
      printRow(input, transcript.text());
    } else {
      printRow(transcript.text());
    }
  }

  /** Prints the content of a file, which has no control characters but line breaks. */
  void document(String text) {
    out.print(text);
  }

  void written(String input, Transcript transcript, Path file) {
    if (json) {
      Map<String, Object> object = fields(input, transcript);
      object.put("output", file.toString());
      printJson(object);
    } else {
      printRow(input, file.toString());
    }
  }

  void completion(String input, Completion completion) {
    if (json) {
      printJson(object("input", input, "text", completion.text(), "reason", completion.reason()));
    } else {
      out.println();
    }
  }

  /** Prints a model's outputs, without their values if they went to a file. */
  void arrays(String input, Map<String, NDArray> outputs, @Nullable Path file) {
    if (json) {
      Map<String, Object> described = new LinkedHashMap<>();
      outputs.forEach((name, array) -> described.put(name, object(array, file == null)));
      Map<String, Object> object = object("input", input, "outputs", described);
      if (file != null) {
        object.put("output", file.toString());
      }
      printJson(object);
    } else if (file != null) {
      printRow(input, file.toString());
    } else {
      if (batch) {
        printRow(input);
      }
      outputs.forEach((name, array) -> out.println(Commands.oneLine(name) + "\t" + array));
    }
  }

  /** Reports a file that fails, and goes on to the next while anyone is reading the results. */
  void forEachFile(List<String> inputs, Consumer<String> action, Consumer<String> onFailure) {
    for (int i = 0; i < inputs.size() && isRead(); i++) {
      String input = inputs.get(i);
      try (var _ = Scope.open()) {
        action.accept(input);
      } catch (CortadoException | InvalidPathException e) {
        String cause = String.valueOf(e.getMessage());
        String message = cause.contains(input) ? cause : input + ": " + cause;
        if (json) {
          printJson(object("input", input, "error", message));
        }
        onFailure.accept(message);
      }
    }
  }

  private static Map<String, Object> object(NDArray array, boolean withValues) {
    DType type = array.dtype();
    Map<String, Object> object = object("type", type.name(), "shape", array.shape().toArray());
    if (withValues) {
      JavaHeap.require(array.size() * JSON_BYTES, "printing an output as JSON, without --output,");
      object.put(
          "values",
          type.equals(DType.BOOL)
              ? array.toBooleanArray()
              : !type.isFloat()
                  ? array.to(DType.INT64).toLongArray()
                  : type.equals(DType.FLOAT64)
                      ? array.toDoubleArray()
                      : array.to(DType.FLOAT32).toFloatArray());
    }
    return object;
  }

  private static Map<String, Object> fields(String input, Transcript transcript) {
    List<Map<String, Object>> words =
        transcript.words().stream().map(ResultPrinter::object).toList();
    Map<String, Object> object = object("input", input, "text", transcript.text(), "words", words);
    transcript.language().ifPresent(code -> object.put("language", code));
    if (!transcript.alternatives().isEmpty()) {
      object.put("alternatives", transcript.alternatives().stream().map(Transcript::text).toList());
    }
    return object;
  }

  private static Map<String, Object> object(Transcript.Word word) {
    return object(
        "text",
        word.text(),
        "start",
        round(word.start()),
        "end",
        round(word.end()),
        "confidence",
        round(word.confidence()));
  }

  private static double round(double value) {
    return Math.round(value * 1e4) / 1e4;
  }

  private static Map<String, Object> object(Entity e) {
    return object(
        "text", e.text(), "label", e.label(), "score", e.score(), "start", e.start(), "end",
        e.end());
  }

  private static Map<String, Object> object(Object... keysAndValues) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      object.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return object;
  }

  private static String rounded(double score) {
    return String.format(Locale.ROOT, "%.4f", score);
  }

  private void printRow(String... cells) {
    out.println(String.join("\t", Arrays.stream(cells).map(Commands::oneLine).toList()));
  }

  private void printJson(Map<String, Object> object) {
    try {
      // The escapes of printable are also JSON's, and keep line separators from splitting the line.
      out.println(Messages.printable(JSON.std.asString(object)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
