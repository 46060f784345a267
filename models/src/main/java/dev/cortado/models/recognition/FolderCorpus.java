package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.io.DataFolder;
import dev.cortado.io.Subset;
import dev.cortado.io.Texts;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** A folder tree of images or recordings, each with a transcript of the same name beside it. */
final class FolderCorpus {
  private static final Pattern TEXT = Pattern.compile("(?i)\\.txt$");
  private static final Pattern GROUND_TRUTH = Pattern.compile("(?i)\\.gt\\.txt$");

  private FolderCorpus() {}

  /** Lists the files with one of the extensions. Folder names such as "test" decide the subsets. */
  static Corpus list(Path folder, Charset charset, List<String> extensions) {
    // OCR tools name their binarized and normalized images NAME.bin.png and NAME.nrm.png.
    Pattern media =
        Pattern.compile("(?i)(\\.bin|\\.nrm)?\\.(" + String.join("|", extensions) + ")$");
    DataFolder tree = DataFolder.list(folder);
    List<Path> files = tree.files();
    Map<String, Path> transcripts = byStem(files, TEXT);
    // If both exist, NAME.txt is usually OCR output and NAME.gt.txt the ground truth.
    transcripts.putAll(byStem(files, GROUND_TRUTH));

    CorpusListing usable = new CorpusListing();
    List<String> leftOut = new ArrayList<>();
    Map<Path, Path> owners = new HashMap<>();
    List<Path> mediaFiles = files.stream().filter(file -> endsWith(file, media)).toList();
    for (Path file : mediaFiles) {
      Path transcript = transcripts.get(stem(file, media));
      if (transcript == null) {
        leftOut.add(file + " has no .txt or .gt.txt beside it");
      } else if (owners.putIfAbsent(transcript, file) != null) {
        leftOut.add(file + " shares its transcript with " + owners.get(transcript));
      } else {
        String text = Texts.normalize(Texts.read(transcript, charset));
        if (text.isEmpty()) {
          leftOut.add(file + " has an empty transcript");
        } else {
          usable.add(Subset.ofFolders(folder, file).orElse(Subset.TRAINING), Sample.of(file, text));
        }
      }
    }
    Set<Path> used = new HashSet<>(mediaFiles);
    used.addAll(owners.keySet());
    String kinds = "." + String.join(", .", extensions) + " file";
    Function<Path, String> reason =
        file -> (endsWith(file, TEXT) ? "is not the transcript of any " : "is no ") + kinds;
    leftOut.addAll(tree.unused(used, reason));
    if (usable.isEmpty()) {
      throw new CortadoException(
          "%s holds no %s with a transcript beside it, as NAME.txt or NAME.gt.txt%s"
              .formatted(folder, kinds, leftOut.isEmpty() ? "" : "; " + leftOut.getFirst()));
    }
    return usable.toCorpus(leftOut);
  }

  private static Map<String, Path> byStem(List<Path> files, Pattern ending) {
    Map<String, Path> byStem = new HashMap<>();
    files.stream().filter(f -> endsWith(f, ending)).forEach(f -> byStem.put(stem(f, ending), f));
    return byStem;
  }

  private static boolean endsWith(Path file, Pattern ending) {
    return ending.matcher(file.toString()).find();
  }

  // Unlike toString(), a URI keeps names distinct when the locale cannot decode them.
  private static String stem(Path file, Pattern ending) {
    return ending.matcher(file.toUri().toString()).replaceFirst("");
  }
}
