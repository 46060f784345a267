package dev.cortado.io;

import dev.cortado.internal.check.Arguments;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** One of the three parts of a data set, with the usual names of its folder or file. */
public final class Subset {
  private static final String SUFFIX = "([ _-]?(sets?|data|images?|imgs?|files|split))?";
  private static final Pattern CAMEL_CASE = Pattern.compile("(?<=\\p{Ll})(?=\\p{Lu})");

  /** Named "train" or "training". */
  public static final Subset TRAINING = new Subset("training", "train(ing)?");

  /** Named "val", "valid", "validation", "dev" or "development". */
  public static final Subset VALIDATION =
      new Subset("validation", "val(id(ation|ate)?)?|dev(el(opment)?)?");

  /** Named "test", "testing", "eval", "evaluation" or "holdout". */
  public static final Subset TEST =
      new Subset("test", "test(s|ing)?|eval(uation)?|h[oe]ld[ _-]?out");

  private static final List<Subset> ALL = List.of(TRAINING, VALIDATION, TEST);

  private final String name;
  private final Pattern word;
  private final Pattern wholeName;

  private Subset(String name, String words) {
    this.name = name;
    word = Pattern.compile("(?i)(?<!\\p{L})(" + words + ")" + SUFFIX + "(?!\\p{L})");
    wholeName = Pattern.compile("(?i)(" + words + ")" + SUFFIX + "[ _-]?\\d*");
  }

  /** Returns the subset that a name such as "Test", "dev-clean" or "val2017" refers to, if any. */
  public static Optional<Subset> named(String name) {
    Arguments.notNull("Subset.named", "name", name);
    String words = CAMEL_CASE.matcher(name).replaceAll(" ");
    List<Subset> found = ALL.stream().filter(s -> s.word.matcher(words).find()).toList();
    // A folder such as "train_val" is training data, or contains a folder for each subset.
    return found.size() > 1 && found.contains(TRAINING)
        ? Optional.empty()
        : found.stream().reduce((_, later) -> later);
  }

  /** Returns whether the whole name denotes a subset, unlike the class name "test tube". */
  public static boolean isWholeName(String name) {
    Arguments.notNull("Subset.isWholeName", "name", name);
    return ALL.stream().anyMatch(subset -> subset.wholeName.matcher(name).matches());
  }

  /** Returns the subset of a relative path. Nothing under a held-out folder counts as training. */
  public static Optional<Subset> of(Path relative) {
    Optional<Subset> subset = Optional.empty();
    for (Path name : Arguments.notNull("Subset.of", "relative", relative)) {
      Optional<Subset> inner = named(name.toString());
      if (subset.isEmpty() || !inner.orElse(TRAINING).equals(TRAINING)) {
        subset = inner;
      }
    }
    return subset;
  }

  /** Returns the subset of a file, judging only by the folders between it and the root. */
  public static Optional<Subset> ofFolders(Path root, Path file) {
    Arguments.notNull("Subset.ofFolders", "root", root);
    Arguments.notNull("Subset.ofFolders", "file", file);
    Path relative = root.toAbsolutePath().relativize(file.toAbsolutePath());
    return Optional.ofNullable(relative.getParent()).flatMap(Subset::of);
  }

  /** Returns "training", "validation" or "test". */
  @Override
  public String toString() {
    return name;
  }
}
