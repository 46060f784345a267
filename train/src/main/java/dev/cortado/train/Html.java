package dev.cortado.train;

/** Keeps text from being read as markup. */
final class Html {
  private Html() {}

  /** Escapes text for an element's content or a quoted attribute. */
  static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;")
        .replace("'", "&#39;");
  }
}
