package dev.cortado.models.internal.tokenizer;

import static dev.cortado.models.internal.tokenizer.Template.Piece.special;
import static dev.cortado.models.internal.tokenizer.Template.Piece.text;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.Template.Piece;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The table of post-processors, by their type in tokenizer.json. */
final class PostProcessors {
  private static final List<String> TYPES =
      List.of("BertProcessing", "ByteLevel", "RobertaProcessing", "Sequence", "TemplateProcessing");

  private PostProcessors() {}

  static Template template(List<Config> parts) {
    Template template = null;
    for (Config part : parts) {
      if (part.string("type").equals("ByteLevel")) {
        continue;
      }
      if (template != null) {
        throw part.error("two post-processors add special tokens; only one is supported");
      }
      template =
          switch (part.string("type")) {
            case "BertProcessing" -> bert(id(part, "cls"), id(part, "sep"));
            case "RobertaProcessing" -> roberta(id(part, "cls"), id(part, "sep"));
            case "TemplateProcessing" ->
                new Template(
                    pieces(part, "single", List.of(0)), pieces(part, "pair", List.of(0, 1)));
            default -> throw part.unsupported("type", TYPES);
          };
    }
    return template == null ? around(Template.NONE, Template.NONE) : template;
  }

  /** Returns how the parts trim spaces from offsets, if they do. */
  static @Nullable OffsetTrimmer trimmer(List<Config> parts) {
    for (Config part : parts) {
      if (Set.of("ByteLevel", "RobertaProcessing").contains(part.string("type"))
          && part.flag("trim_offsets", true)) {
        return new OffsetTrimmer(part.flag("add_prefix_space", true));
      }
    }
    return null;
  }

  static Template bert(int cls, int sep) {
    return new Template(
        List.of(special(cls, 0), text(0, 0), special(sep, 0)),
        List.of(special(cls, 0), text(0, 0), special(sep, 0), text(1, 1), special(sep, 1)));
  }

  static Template roberta(int cls, int sep) {
    Piece end = special(sep, 0);
    return new Template(
        List.of(special(cls, 0), text(0, 0), end),
        List.of(special(cls, 0), text(0, 0), end, end, text(1, 0), end));
  }

  /** Returns Whisper's template, whose prompt names the language and task of the settings. */
  static Template whisper(Config settings, AddedVocabulary added) {
    settings.require("task", "transcribe", "translate");
    List<String> prompt = new ArrayList<>(List.of("<|startoftranscript|>"));
    if (settings.has("language")) {
      prompt.add(WhisperLanguages.token(settings.string("language")));
    }
    if (settings.has("task")) {
      prompt.add("<|" + settings.string("task") + "|>");
    }
    if (!settings.flag("predict_timestamps", false)) {
      prompt.add("<|notimestamps|>");
    }
    List<Piece> single = new ArrayList<>();
    prompt.forEach(token -> single.add(special(added.idOf(token), 0)));
    single.add(text(0, 0));
    List<Piece> pair = new ArrayList<>(single);
    single.add(special(added.id("eos"), 0));
    pair.addAll(List.of(text(1, 1), special(added.id("eos"), 1)));
    return new Template(single, pair);
  }

  /** Returns the template with a token before each text and one after; either may be absent. */
  static Template around(int before, int after) {
    List<Piece> pieces = new ArrayList<>();
    for (int sequence = 0; sequence < 2; sequence++) {
      if (before != Template.NONE) {
        pieces.add(special(before, sequence));
      }
      pieces.add(text(sequence, sequence));
      if (after != Template.NONE) {
        pieces.add(special(after, sequence));
      }
    }
    return new Template(pieces.subList(0, pieces.size() / 2), pieces);
  }

  private static int id(Config part, String key) {
    List<?> token = part.list(key);
    if (token.size() == 2 && token.get(1) instanceof Integer id && id >= 0) {
      return id;
    }
    throw part.invalid(key, "a token and its id");
  }

  private static List<Piece> pieces(Config part, String key, List<Integer> sequences) {
    List<Piece> pieces = new ArrayList<>();
    List<Integer> found = new ArrayList<>();
    for (Config item : part.objects(key)) {
      Config piece = item.object(item.has("Sequence") ? "Sequence" : "SpecialToken");
      int typeId = piece.integer("type_id", 0);
      if (item.has("Sequence")) {
        found.add(List.of("A", "B").indexOf(piece.string("id")));
        pieces.add(text(found.getLast(), typeId));
        continue;
      }
      Config token = part.object("special_tokens").object(piece.string("id"));
      if (!token.has("ids") || Arrays.stream(token.integers("ids")).anyMatch(id -> id < 0)) {
        throw token.invalid("ids", "a list of ids");
      }
      for (int id : token.integers("ids")) {
        pieces.add(special(id, typeId));
      }
    }
    Collections.sort(found);
    if (found.equals(sequences)) {
      return pieces;
    }
    if (sequences.size() == 1) {
      throw part.invalid(key, "the sequence A once");
    }
    // Some files repeat the single template here, which would drop the second text.
    return List.of();
  }
}
