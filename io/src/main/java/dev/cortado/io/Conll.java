package dev.cortado.io;

import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.table.ConllDecoder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads CoNLL files, which have a word and its label on each line and a blank line after each
 * sentence. Columns are separated by tabs or spaces. Comments, {@code -DOCSTART-} lines and
 * CoNLL-U's ranges of words are skipped.
 */
public final class Conll {
  private static final String OWNER = "Conll.read";

  private Conll() {}

  /**
   * Returns a file's sentences. The word is the first column, or the second if the first numbers
   * the words. The label is the last column of entity tags, or else the last column, or CoNLL-U's
   * UPOS.
   *
   * @throws SettingNeededException if the words are numbered and several columns may be the label
   */
  public static List<TaggedSentence> read(Path path) {
    return read(path, StandardCharsets.UTF_8);
  }

  /** Like {@link #read(Path)}, with the encoding of a file that has no byte-order mark. */
  public static List<TaggedSentence> read(Path path, Charset charset) {
    return read(path, charset, null);
  }

  /** Like {@link #read(Path, Charset)}, with the two columns' numbers, counted from 1. */
  public static List<TaggedSentence> read(
      Path path, Charset charset, int wordColumn, int labelColumn) {
    Arguments.notNull(OWNER, "path", path);
    Arguments.notNull(OWNER, "charset", charset);
    Arguments.atLeast(OWNER, "wordColumn", wordColumn, 1);
    Arguments.atLeast(OWNER, "labelColumn", labelColumn, 1);
    Arguments.require(
        labelColumn != wordColumn, OWNER, "labelColumn", labelColumn, "another than the word's");
    return read(path, charset, new ConllDecoder.Columns(wordColumn - 1, labelColumn - 1));
  }

  private static List<TaggedSentence> read(
      Path path, Charset charset, ConllDecoder.@Nullable Columns columns) {
    Arguments.notNull(OWNER, "path", path);
    Arguments.notNull(OWNER, "charset", charset);
    String text = Texts.read(path, charset);
    return Texts.translateErrors(
        "sentences",
        path.toString(),
        () -> ConllDecoder.decode(text, columns, TaggedSentence::new));
  }
}
