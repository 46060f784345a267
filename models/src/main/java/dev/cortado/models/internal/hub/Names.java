package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;

/** Checks the names that become parts of paths, so that none leads outside its folder. */
public final class Names {
  private static final String PART = "\\w(?:[\\w.-]{0,94}\\w)?";
  private static final Pattern MODEL = Pattern.compile("(?:" + PART + "/)?" + PART);
  private static final Pattern SHA1 = Pattern.compile("[0-9a-f]{40}");
  private static final Pattern COMMIT = Pattern.compile("\\w[\\w-]{0,63}");
  private static final Pattern SHA256 = Pattern.compile("[0-9a-f]{64}");

  // Windows reads a backslash as a separator and a colon as a drive, and drops final dots and
  // spaces.
  private static final Pattern UNSAFE_SEGMENT = Pattern.compile("^[. ]*$|[\\\\:\\p{Cntrl}]");
  private static final int MAX_FILE_LENGTH = 1024;
  private static final int MAX_REVISION_LENGTH = 255;

  private Names() {}

  /** Returns whether the hub allows this name. Two hyphens are the cache's separator. */
  public static boolean isModel(String name) {
    return MODEL.matcher(name).matches() && !name.contains("--") && !name.contains("..");
  }

  static String model(String name) {
    if (!isModel(name)) {
      throw invalid(
          name,
          "a model's name on the hub; expected OWNER/NAME, such as openai-community/gpt2, or use"
              + " ModelFiles.of for a folder");
    }
    return name;
  }

  static String revision(String revision) {
    if (revision.length() > MAX_REVISION_LENGTH || !staysInside(revision)) {
      throw invalid(revision, "a revision; expected a branch, a tag or a commit's hash");
    }
    String lowerCase = revision.toLowerCase(Locale.ROOT);
    return isSha1(lowerCase) ? lowerCase : revision;
  }

  /** Returns the relative name of a file, without any leading "./". */
  public static String file(String name) {
    String plain = name.startsWith("./") ? name.substring(2) : name;
    if (!isFile(plain)) {
      throw invalid(
          name,
          "the name of a file inside a model's folder; expected a relative one without '..',"
              + " such as 1_Pooling/config.json");
    }
    return plain;
  }

  static boolean isFile(String name) {
    return name.length() <= MAX_FILE_LENGTH && staysInside(name);
  }

  /** The hub's commits are SHA-1 hashes, but other servers make up their own. */
  static boolean isCommit(String text) {
    return COMMIT.matcher(text).matches();
  }

  static boolean isSha1(String text) {
    return SHA1.matcher(text).matches();
  }

  static boolean isSha256(String text) {
    return SHA256.matcher(text).matches();
  }

  private static boolean staysInside(String name) {
    for (String segment : name.split("/", -1)) {
      if (UNSAFE_SEGMENT.matcher(segment).find()) {
        return false;
      }
    }
    try {
      return Path.of(name).getRoot() == null;
    } catch (InvalidPathException _) {
      return false;
    }
  }

  private static CortadoException invalid(String name, String expected) {
    return new CortadoException(
        FileErrors.printable(FileErrors.quote(name) + " is not " + expected));
  }
}
