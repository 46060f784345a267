package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;

/** SentencePiece's pre-tokenizer: a visible marker replaces each space, and starts a word. */
record Metaspace(int marker, String prependScheme, boolean split) implements PreTokenizer {
  static Metaspace of(Config part) {
    part.require("prepend_scheme", "always", "first", "never");
    return new Metaspace(
        PreTokenizers.character(part, "replacement"),
        part.flag("add_prefix_space", true) ? part.string("prepend_scheme", "always") : "never",
        part.flag("split", true));
  }

  @Override
  public Words apply(Words words) {
    AlignedText text = words.text();
    AlignedText marked = new AlignedText(text.size + words.spans().size());
    Spans spans = new Spans();
    boolean always = prependScheme.equals("always");
    boolean first = prependScheme.equals("first");
    for (int w = 0; w < words.spans().size(); w++) {
      int from = words.spans().start(w);
      int start = marked.size;
      boolean hasMarker = text.points[from] == ' ' || text.points[from] == marker;
      if (!hasMarker && (always || (first && text.starts[from] == 0))) {
        marked.add(marker, text, from);
      }
      for (int i = from; i < words.spans().end(w); i++) {
        int point = text.points[i] == ' ' ? marker : text.points[i];
        if (split && point == marker) {
          spans.addUnlessEmpty(start, marked.size);
          start = marked.size;
        }
        marked.add(point, text, i);
      }
      spans.add(start, marked.size);
    }
    return new Words(marked, spans);
  }
}
