package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.TokenDecoder.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The table of decoders, by their type in tokenizer.json. */
final class TokenDecoders {
  private static final List<String> TYPES =
      List.of(
          "BPEDecoder",
          "ByteFallback",
          "ByteLevel",
          "Fuse",
          "Metaspace",
          "Replace",
          "Sequence",
          "Strip",
          "WordPiece");

  /** What English text has no space before. */
  private static final List<String> CLITICS =
      List.of(" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're");

  private interface Rewrite {
    String apply(String token, boolean first);
  }

  private TokenDecoders() {}

  /** Builds the decoder; {@code cleanUp} takes the spaces before punctuation out of its result. */
  static TokenDecoder of(List<Config> parts, boolean cleanUp) {
    List<Supplier<Stage>> stages = new ArrayList<>();
    if (parts.isEmpty()) {
      stages.add(each((token, first) -> first ? token : " " + token));
    }
    boolean fused = false;
    for (Config part : parts) {
      String type = part.string("type");
      if (!type.equals("Fuse")) {
        stages.add(fused ? onText(part) : onTokens(part));
      }
      fused |= type.equals("Fuse") || type.equals("ByteLevel");
    }
    for (String clitic : cleanUp ? CLITICS : List.<String>of()) {
      stages.add(() -> new DecoderStages.Replace(clitic, clitic.strip()));
    }
    return new TokenDecoder(stages);
  }

  private static Supplier<Stage> onTokens(Config part) {
    return switch (part.string("type")) {
      case "BPEDecoder" -> {
        String suffix = part.string("suffix", "</w>");
        yield () -> new DecoderStages.WordEnds(suffix);
      }
      case "ByteFallback" -> DecoderStages.ByteFallback::new;
      case "ByteLevel" -> DecoderStages.Bytes::new;
      case "Metaspace" -> {
        Metaspace metaspace = Metaspace.of(part);
        String marker = Character.toString(metaspace.marker());
        String atStart = metaspace.prependScheme().equals("never") ? " " : "";
        yield each((token, first) -> token.replace(marker, first ? atStart : " "));
      }
      case "Replace" -> {
        Finder finder = Finder.of(part);
        int[] content = part.string("content").codePoints().toArray();
        yield each(
            (token, _) -> Normalizers.replace(AlignedText.of(token), finder, content).toString());
      }
      case "Strip" -> {
        Supplier<DecoderStages.Strip> strip = strip(part);
        yield each((token, _) -> strip.get().whole(token));
      }
      case "WordPiece" -> {
        String prefix = part.string("prefix", "##");
        boolean cleanUp = part.flag("cleanup", true);
        yield each((token, first) -> wordPiece(token, first, prefix, cleanUp));
      }
      default -> throw part.unsupported("type", TYPES);
    };
  }

  /** Returns a stage that sees the whole text as one token, which arrives in pieces. */
  private static Supplier<Stage> onText(Config part) {
    if (part.string("type").equals("Strip")) {
      return strip(part)::get;
    }
    if (part.string("type").equals("Replace") && part.object("pattern").has("String")) {
      String pattern = Finder.literal(part.object("pattern"), "String");
      String content = part.string("content");
      return () -> new DecoderStages.Replace(pattern, content);
    }
    throw part.unsupported(
        "type", List.of("after Fuse or ByteLevel", "Strip and Replace of a string"));
  }

  private static Supplier<DecoderStages.Strip> strip(Config part) {
    String content = Character.toString(PreTokenizers.character(part, "content"));
    int start = part.integer("start", 0);
    int stop = part.integer("stop", 0);
    return () -> new DecoderStages.Strip(content, start, stop);
  }

  private static String wordPiece(String token, boolean first, String prefix, boolean cleanUp) {
    String text =
        first ? token : token.startsWith(prefix) ? token.substring(prefix.length()) : " " + token;
    if (cleanUp) {
      for (String clitic : CLITICS) {
        text = text.contains(clitic) ? text.replace(clitic, clitic.strip()) : text;
      }
      text = text.replace(" do not", " don't");
    }
    return text;
  }

  private static Supplier<Stage> each(Rewrite rewrite) {
    return () ->
        new Stage() {
          private boolean first = true;

          @Override
          public void accept(String token) {
            emit(rewrite.apply(token, first));
            first = false;
          }
        };
  }
}
