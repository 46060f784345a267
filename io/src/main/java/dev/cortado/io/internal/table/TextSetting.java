package dev.cortado.io.internal.table;

/** A setting that resolves an ambiguity, with its public name and its advice for error messages. */
public enum TextSetting {
  CHARSET("charset", "name its encoding with Table.reader().charset or Texts.read(path, charset)"),
  SEPARATOR("separator", "name its separator with Table.reader().separator"),
  QUOTING("quoting", "say whether quotation marks enclose cells with Table.reader().quoting"),
  DECIMAL_MARK("decimalMark", "name its decimal mark with Table.reader().decimalMark"),
  HEADER_LINE("headerLine", "give the header's line with Table.reader().headerLine"),
  COLUMNS("columns", "if it has no header, name its columns with Table.reader().columns"),
  SKIP_FOOTER(
      "skipFooter",
      "say how many last rows are not data, 0 or more, with Table.reader().skipFooter"),
  MANIFEST_COLUMNS(
      "manifestColumns", "choose with Manifest.read(path, reader, fileColumn, textColumn)"),
  CONLL_COLUMNS("conllColumns", "choose with Conll.read(path, charset, wordColumn, labelColumn)");

  public final String key;
  public final String advice;

  TextSetting(String key, String advice) {
    this.key = key;
    this.advice = advice;
  }
}
