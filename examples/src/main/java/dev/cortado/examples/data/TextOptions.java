package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.io.SettingNeededException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The command-line options for reading text files. */
public class TextOptions {
  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      converter = Encoding.class,
      description = "The encoding of text files, such as windows-1252 (default: UTF-8).")
  private Charset charset = StandardCharsets.UTF_8;

  /** Returns the encoding of files that have no byte-order mark. */
  public Charset charset() {
    return charset;
  }

  /** Returns an error's message, suggesting command-line options instead of Java calls. */
  public static String messageOf(CortadoException error) {
    if (error instanceof SettingNeededException needed) {
      return needed.settings().stream()
          .map(TextOptions::advice)
          .collect(Collectors.joining(", or ", needed.problem() + "; ", ""));
    }
    return String.valueOf(error.getMessage());
  }

  private static String advice(String setting) {
    return switch (setting) {
      case "charset" -> "name its encoding, as in --encoding windows-1252";
      case "separator" -> "name its separator with --separator";
      case "quoting" -> "say whether quotation marks enclose cells with --quoting true or false";
      case "decimalMark" -> "name its decimal mark with --decimal-mark . or ,";
      case "headerLine" -> "give the header's line with --header-line N";
      case "columns" -> "if it has no header, name its columns with --columns NAME,NAME,...";
      case "skipFooter" -> "say how many last rows are not data, 0 or more, with --skip-footer N";
      case "manifestColumns" -> "choose with --manifest-columns FILE,TEXT";
      case "conllColumns" -> "choose with --conll-columns WORD,LABEL";
      default -> throw new IllegalStateException("no option for the setting " + setting);
    };
  }

  static final class Encoding implements ITypeConverter<Charset> {
    @Override
    public Charset convert(String name) {
      try {
        return Charset.forName(name);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(
            "expected an encoding such as windows-1252 but found '" + name + "'");
      }
    }
  }
}
