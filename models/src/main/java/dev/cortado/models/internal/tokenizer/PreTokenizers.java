package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.Splitter.Behavior;
import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.util.List;
import java.util.function.IntPredicate;

/** The table of pre-tokenizers, by their type in tokenizer.json. */
final class PreTokenizers {
  private static final List<String> TYPES =
      List.of(
          "BertPreTokenizer",
          "ByteLevel",
          "CharDelimiterSplit",
          "Digits",
          "Metaspace",
          "Punctuation",
          "Sequence",
          "Split",
          "Whitespace",
          "WhitespaceSplit");

  private PreTokenizers() {}

  static PreTokenizer of(Config part) {
    return switch (part.string("type")) {
      case "BertPreTokenizer" -> PreTokenizers::bert;
      case "ByteLevel" ->
          new ByteLevel(part.flag("add_prefix_space", true), part.flag("use_regex", true));
      case "CharDelimiterSplit" -> {
        int delimiter = character(part, "delimiter");
        yield at(point -> point == delimiter, Behavior.REMOVED);
      }
      case "Digits" ->
          at(
              Unicode::isNumeric,
              part.flag("individual_digits", false) ? Behavior.ISOLATED : Behavior.CONTIGUOUS);
      case "Metaspace" -> Metaspace.of(part);
      case "Punctuation" -> at(Unicode::isPunctuation, Behavior.of(part));
      case "Split" -> new Splitter(Finder.of(part), Behavior.of(part), part.flag("invert", false));
      case "Whitespace" -> {
        PreTokenizer spaces = at(Unicode::isWhitespace, Behavior.REMOVED);
        PreTokenizer runs = at(Unicode::isWord, Behavior.CONTIGUOUS);
        yield words -> runs.apply(spaces.apply(words));
      }
      case "WhitespaceSplit" -> at(Unicode::isWhitespace, Behavior.REMOVED);
      default -> throw part.unsupported("type", TYPES);
    };
  }

  /** Reads a string of one character. */
  static int character(Config part, String key) {
    String string = part.string(key);
    if (string.codePointCount(0, string.length()) != 1) {
      throw part.invalid(key, "one character");
    }
    return string.codePointAt(0);
  }

  private static PreTokenizer at(IntPredicate delimiter, Behavior behavior) {
    return new Splitter(Finder.each(delimiter), behavior, false);
  }

  /** Drops white space and isolates punctuation, in one pass. */
  private static Words bert(Words words) {
    int[] points = words.text().points;
    Spans spans = new Spans();
    for (int w = 0; w < words.spans().size(); w++) {
      int start = words.spans().start(w);
      int end = words.spans().end(w);
      for (int i = start; i < end; i++) {
        boolean space = Unicode.isWhitespace(points[i]);
        if (space || Unicode.isPunctuation(points[i])) {
          spans.addUnlessEmpty(start, i);
          spans.addUnlessEmpty(i, space ? i : i + 1);
          start = i + 1;
        }
      }
      spans.addUnlessEmpty(start, end);
    }
    return new Words(words.text(), spans);
  }
}
