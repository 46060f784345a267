package dev.cortado.models.internal.ngram;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.io.Texts;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.file.JavaHeap;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Reads the ARPA format in one pass. The n-grams of a section may come in any order. */
public final class ArpaReader {
  private static final int MAGIC_BYTES = 8;
  private static final int MAX_COUNT = 2_000_000_000;
  private static final Pattern COUNT =
      Pattern.compile("ngram\\s++(\\d{1,9})\\s*+=\\s*+(\\d{1,18})");

  /** What KenLM gives the unknown word of a model that lists none. */
  private static final float MISSING_UNKNOWN = -100;

  /** IRSTLM rounds some probabilities of 1 to a little more. */
  private static final float ROUNDING = 1e-4f;

  private final ArpaScanner scanner;
  private final long fileBytes;
  private final List<Integer> counts = new ArrayList<>();
  private final NgramVocabulary vocabulary = new NgramVocabulary();
  private final List<NgramLevel> levels = new ArrayList<>();

  // The section being read, in the file's order.
  private int[] contexts = {};
  private int[] words = {};
  private float[] probabilities = {};
  private float[] backoffs = {};

  /** The line of each entry that does not directly follow the one before. */
  private final NavigableMap<Integer, Long> lines = new TreeMap<>();

  private ArpaReader(InputStream in, long fileBytes) {
    scanner = new ArpaScanner(in);
    this.fileBytes = fileBytes;
  }

  public static NgramTables read(Path file) throws IOException {
    try (InputStream raw = Files.newInputStream(file);
        InputStream in = decoded(raw, true)) {
      return new ArpaReader(in, Files.size(file)).read();
    } catch (EOFException | ZipException e) {
      throw new IOException("its gzip data is damaged or cut short before line 1", e);
    } catch (OutOfMemoryError e) {
      throw new IOException("it does not fit the Java heap; raise -Xmx, or use a pruned model", e);
    }
  }

  private static InputStream decoded(InputStream raw, boolean mayBeGzip) throws IOException {
    PushbackInputStream in = new PushbackInputStream(raw, MAGIC_BYTES);
    byte[] bytes = in.readNBytes(MAGIC_BYTES);
    in.unread(bytes);
    String magic = new String(bytes, ISO_8859_1);
    if (mayBeGzip && magic.startsWith("\u001F\u008B")) {
      return decoded(new GZIPInputStream(in, 1 << 16), false);
    }
    if (magic.startsWith("mmap lm")) {
      throw new IOException(
          "it is in KenLM's binary format; use the ARPA file that it was built from");
    }
    if (magic.startsWith("BZh") || magic.startsWith("\u00FD7zXZ") || magic.startsWith("PK\3\4")) {
      throw new IOException("it is compressed, but not with gzip; unpack it first");
    }
    boolean utf16 = magic.startsWith("\u00FF\u00FE") || magic.startsWith("\u00FE\u00FF");
    return utf16 ? new ByteArrayInputStream(Texts.read(in).getBytes(UTF_8)) : in;
  }

  private NgramTables read() throws IOException {
    readHeader();
    for (int order = 1; order <= counts.size(); order++) {
      expect("\\" + order + "-grams:");
      readSection(order);
      levels.add(order == 1 ? unigrams() : sorted());
    }
    expect("\\end\\");
    // Reading to the end also verifies gzip's checksum.
    while (scanner.nextLine()) {
      if (!scanner.text().isEmpty()) {
        throw scanner.expected("nothing after \\end\\");
      }
    }
    return new NgramTables(vocabulary, levels);
  }

  private void expect(String heading) throws IOException {
    if (!scanner.text().equalsIgnoreCase(heading)) {
      throw scanner.expected(heading);
    }
  }

  private void readHeader() throws IOException {
    // The format allows any text before the header.
    while (!scanner.text().equalsIgnoreCase("\\data\\")) {
      if (!scanner.nextLine()) {
        throw scanner.error("the file ends without a \\data\\ line, so it is not an ARPA model");
      }
    }
    while ((scanner.nextLine() && !scanner.endsSection()) || counts.isEmpty()) {
      Matcher count = COUNT.matcher(scanner.text());
      if (!count.matches() || Integer.parseInt(count.group(1)) != counts.size() + 1) {
        throw scanner.expected("'ngram %d=COUNT'".formatted(counts.size() + 1));
      }
      if (counts.size() == NgramTables.MAX_ORDER || Long.parseLong(count.group(2)) > MAX_COUNT) {
        throw scanner.error(
            "a model may have at most %d orders of %d n-grams"
                .formatted(NgramTables.MAX_ORDER, MAX_COUNT));
      }
      counts.add(Integer.parseInt(count.group(2)));
    }
    // A damaged count must not cause a huge allocation, so trust none above the file's size.
    long entries = counts.stream().mapToLong(count -> Math.min(count, fileBytes)).sum();
    JavaHeap.require(8 * entries, "a language model of " + entries + " n-grams");
  }

  private void readSection(int order) throws IOException {
    int count = counts.get(order - 1);
    boolean highest = order == counts.size();
    resize(0, highest);
    lines.clear();
    int[] previous = new int[order];
    int[] indices = new int[order];
    Arrays.fill(previous, -1);
    int size = 0;
    for (long last = -1; scanner.nextLine() && !scanner.endsSection(); last = scanner.line()) {
      if (size == count) {
        throw scanner.error("there are more %d-grams than the header's %d".formatted(order, count));
      }
      if (size == words.length) {
        resize((int) Math.min(count, Math.max(fileBytes, 2L * size + 1024)), highest);
      }
      if (scanner.line() != last + 1) {
        lines.put(size, scanner.line());
      }
      readNumbers(order, size, highest);
      if (order > 1) {
        contexts[size] = readContext(order, previous, indices);
        words[size] = id(order);
      } else if (vocabulary.add(scanner.word(1)) != size) {
        throw scanner.error("the word " + FileErrors.quote(scanner.word(1)) + " is listed twice");
      }
      size++;
    }
    if (size < count) {
      throw scanner.error(
          "the %d-grams end after %d of the header's %d; the file is cut short or damaged"
              .formatted(order, size, count));
    }
  }

  private void resize(int size, boolean highest) {
    contexts = Arrays.copyOf(contexts, size);
    words = Arrays.copyOf(words, size);
    probabilities = Arrays.copyOf(probabilities, size);
    backoffs = Arrays.copyOf(backoffs, highest ? 0 : size);
  }

  private void readNumbers(int order, int entry, boolean highest) throws IOException {
    boolean hasBackoff = scanner.fields() == order + 2;
    if (!hasBackoff && scanner.fields() != order + 1) {
      throw scanner.expected(
          "a log-probability, a %d-gram and perhaps a back-off".formatted(order));
    }
    float probability = scanner.number(0, "log-probability");
    if (probability > ROUNDING) {
      throw scanner.error("the log-probability is " + probability + "; expected 0 or less");
    }
    probabilities[entry] = Math.min(0, probability);
    float backoff = hasBackoff ? scanner.number(order + 1, "back-off") : 0;
    if (!highest) {
      backoffs[entry] = backoff;
    } else if (backoff != 0) {
      throw scanner.expected("no back-off at the highest order");
    }
  }

  /** In a sorted file, a line shares most of its context with the line before. */
  private int readContext(int order, int[] previous, int[] indices) throws IOException {
    boolean shared = true;
    for (int i = 0; i < order - 1; i++) {
      int word = id(i + 1);
      shared &= word == previous[i];
      if (!shared) {
        previous[i] = word;
        indices[i] = i == 0 ? word : levels.get(i).findOrAddUnlisted(indices[i - 1], word);
      }
    }
    return indices[order - 2];
  }

  private int id(int field) throws IOException {
    int id = scanner.find(field, vocabulary);
    if (id < 0 && scanner.word(field).equalsIgnoreCase(NgramTables.UNKNOWN)) {
      return NgramTables.findMarker(vocabulary, NgramTables.UNKNOWN);
    }
    if (id < 0) {
      throw scanner.error(
          "the word " + FileErrors.quote(scanner.word(field)) + " is not among the 1-grams");
    }
    return id;
  }

  private NgramLevel unigrams() throws IOException {
    for (String marker : List.of(NgramTables.START, NgramTables.END)) {
      if (NgramTables.findMarker(vocabulary, marker) < 0) {
        throw scanner.error("the 1-grams end without " + marker);
      }
    }
    if (NgramTables.findMarker(vocabulary, NgramTables.UNKNOWN) < 0) {
      resize(vocabulary.size() + 1, counts.size() == 1);
      probabilities[vocabulary.add(NgramTables.UNKNOWN)] = MISSING_UNKNOWN;
    }
    Arrays.setAll(words, id -> id);
    return new NgramLevel(new int[] {0, words.length}, words, probabilities, backoffs);
  }

  /** Sorts the section by context with a counting sort, and then each context's words. */
  private NgramLevel sorted() throws IOException {
    int[] starts = new int[levels.getLast().size() + 1];
    boolean inOrder = true;
    for (int i = 0; i < words.length; i++) {
      starts[contexts[i]]++;
      inOrder &=
          i == 0
              || contexts[i] > contexts[i - 1]
              || (contexts[i] == contexts[i - 1] && words[i] > words[i - 1]);
    }
    for (int context = 0, total = 0; context < starts.length; context++) {
      total += starts[context];
      starts[context] = inOrder ? total - starts[context] : total;
    }
    if (inOrder) {
      return new NgramLevel(starts, words, probabilities, backoffs);
    }
    long[] keys = new long[words.length];
    for (int i = words.length - 1; i >= 0; i--) {
      keys[--starts[contexts[i]]] = (long) words[i] << 32 | i;
    }
    contexts = new int[0];
    for (int context = 0; context + 1 < starts.length; context++) {
      Arrays.sort(keys, starts[context], starts[context + 1]);
      for (int i = starts[context]; i < starts[context + 1]; i++) {
        words[i] = (int) (keys[i] >> 32);
        if (i > starts[context] && words[i] == words[i - 1]) {
          throw new IOException(
              "line %d: it repeats the n-gram of line %d"
                  .formatted(lineOf((int) keys[i]), lineOf((int) keys[i - 1])));
        }
      }
    }
    probabilities = gather(probabilities, keys);
    backoffs = gather(backoffs, keys);
    return new NgramLevel(starts, words, probabilities, backoffs);
  }

  private long lineOf(int entry) {
    var run = lines.headMap(entry, true).lastEntry();
    return run.getValue() + entry - run.getKey();
  }

  private static float[] gather(float[] values, long[] keys) {
    float[] gathered = new float[values.length];
    for (int i = 0; i < values.length; i++) {
      gathered[i] = values[(int) keys[i]];
    }
    return gathered;
  }
}
