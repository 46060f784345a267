package dev.cortado.models.recognition;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The metadata of a saved recognizer, read with errors that name the file and the key.
 *
 * @param source the file
 */
record RecognizerSettings(String source, Map<String, String> values) {
  /** Returns the metadata from which {@link #alphabet()} makes an alphabet again. */
  static Map<String, String> of(Alphabet alphabet) {
    String characters = alphabet.toString();
    if (alphabet.equals(Alphabet.ofCharacters(characters))) {
      return Map.of("alphabet", characters);
    }
    Map<String, String> values =
        Map.of(
            "tokens", json(alphabet.tokens()),
            "blank", Integer.toString(alphabet.blank()),
            "word_delimiters", json(tokensThatPrint(" ", alphabet)),
            "special_tokens", json(tokensThatPrint("", alphabet)));
    if (!new RecognizerSettings("the alphabet", values).alphabet().equals(alphabet)) {
      throw new CortadoException(
          "cannot save an alphabet that has U+2581 both as a space and as a character");
    }
    return values;
  }

  /** In the plain form, class 0 is the blank, and class i is the ith code point. */
  Alphabet alphabet() {
    if (!has("tokens")) {
      return Alphabet.ofCharacters(text("alphabet"));
    }
    List<String> tokens = texts("tokens");
    int blank = number("blank", 0, tokens.size() - 1);
    List<String> special = texts("special_tokens");
    List<String> delimiters = texts("word_delimiters");
    return checked(
        () -> {
          Alphabet alphabet = Alphabet.ofTokens(tokens, blank).withSpecialTokens(special);
          for (String delimiter : delimiters) {
            alphabet = alphabet.withWordDelimiter(delimiter);
          }
          return alphabet;
        });
  }

  boolean has(String key) {
    return values.containsKey(key);
  }

  String text(String key) {
    String value = values.get(key);
    if (value == null) {
      throw error("is no saved recognizer: its metadata lacks \"" + key + "\"");
    }
    return value;
  }

  String textOr(String key, String fallback) {
    return values.getOrDefault(key, fallback);
  }

  int number(String key, int least, int most) {
    if (text(key).matches("[0-9]{1,9}")) {
      int number = Integer.parseInt(text(key));
      if (number >= least && number <= most) {
        return number;
      }
    }
    throw invalid(key, least == most ? "" + least : "a whole number from " + least + " to " + most);
  }

  void require(String key, int expected) {
    var _ = number(key, expected, expected);
  }

  boolean flag(String key) {
    return number(key, 0, 1) == 1;
  }

  float[] floats(String key) {
    List<Number> numbers = list(key, Number.class, "numbers");
    float[] floats = new float[numbers.size()];
    for (int i = 0; i < floats.length; i++) {
      floats[i] = numbers.get(i).floatValue();
    }
    return floats;
  }

  /** Makes something from values that it checks itself, and adds the file's name to its error. */
  <T> T checked(Supplier<T> make) {
    try {
      return make.get();
    } catch (CortadoException e) {
      throw error("has settings that do not work: " + e.getMessage());
    }
  }

  CortadoException invalid(String key, String expected) {
    return error(
        "was saved with %s \"%s\", but expected %s"
            .formatted(key, FileErrors.shorten(text(key)), expected));
  }

  CortadoException error(String problem) {
    return new CortadoException(FileErrors.printable(source + " " + problem));
  }

  private List<String> texts(String key) {
    return list(key, String.class, "strings");
  }

  private <T> List<T> list(String key, Class<T> type, String kind) {
    try {
      List<Object> items = JSON.std.listFrom(text(key));
      if (items != null && items.stream().allMatch(type::isInstance)) {
        return items.stream().map(type::cast).toList();
      }
    } catch (IOException _) {
      // Reported below, like a list of something else.
    }
    throw invalid(key, "a JSON list of " + kind);
  }

  private static List<String> tokensThatPrint(String text, Alphabet alphabet) {
    return IntStream.range(0, alphabet.classes())
        .filter(i -> i != alphabet.blank() && alphabet.decode(new int[] {i}).equals(text))
        .mapToObj(alphabet.tokens()::get)
        .toList();
  }

  private static String json(List<String> texts) {
    try {
      return JSON.std.asString(texts);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
