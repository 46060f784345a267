package dev.cortado.checks;

import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.SimpleJavaFileObject;

/** A snippet made into a file that javac takes, whose lines know where they came from. */
final class SourceFile extends SimpleJavaFileObject {
  /** How a type, a method or a field begins, which no statement does. */
  private static final Pattern MEMBER =
      Pattern.compile(
          "@|(public|protected|private|static|abstract|sealed) |(final )?(class|record|interface|enum) "
              + "|(?!new |return |throw |assert )[\\w.]+(<.*>)?(\\[])* \\w+\\(");

  /** A line that is indented or closes a bracket belongs with the one before it. */
  private static final Pattern CONTINUATION = Pattern.compile("$|[\\s}).]");

  private final List<Line> lines;

  private SourceFile(String name, List<Line> lines) {
    super(URI.create("snippet:/" + name + ".java"), Kind.SOURCE);
    this.lines = lines;
  }

  /**
   * Returns a file for each snippet. A program stays as it is. A fragment becomes a class that
   * extends the one before it, so that it sees, and may hide, what the page has declared so far.
   *
   * @param preamble the imports that every fragment gets
   */
  static List<SourceFile> of(Page page, List<String> preamble) {
    List<SourceFile> files = new ArrayList<>();
    List<Line> imports = new ArrayList<>();
    preamble.forEach(text -> imports.add(new Line(page.name(), 1, text)));
    String parent = "Object";
    for (Page.Snippet snippet : page.snippets()) {
      String name = "Page_" + snippet.fence().place().replaceAll("\\W", "_");
      if (snippet.code().stream().anyMatch(line -> line.text().startsWith("void main("))) {
        files.add(new SourceFile(name, snippet.code()));
      } else {
        files.add(new SourceFile(name, wrap(snippet, name + " extends " + parent, imports)));
        parent = name;
      }
    }
    return files;
  }

  /** Sorts a fragment's lines into a class, and adds its imports to those of the page. */
  private static List<Line> wrap(Page.Snippet snippet, String heading, List<Line> imports) {
    List<Line> members = new ArrayList<>();
    List<Line> statements = new ArrayList<>();
    snippet.given().forEach(line -> (isImport(line) ? imports : members).add(line));
    List<Line> part = statements;
    for (Line line : snippet.code()) {
      if (isImport(line)) {
        part = imports;
      } else if (!CONTINUATION.matcher(line.text()).lookingAt()) {
        part = MEMBER.matcher(line.text()).lookingAt() ? members : statements;
      }
      part.add(line);
    }

    Line fence = snippet.fence();
    List<Line> file = new ArrayList<>(imports);
    file.add(fence.with("import module java.base;"));
    file.add(fence.with("abstract class " + heading + " {"));
    file.addAll(members);
    file.add(fence.with("private void statements() throws Exception {"));
    file.addAll(statements);
    file.add(fence.with("}}"));
    return file;
  }

  private static boolean isImport(Line line) {
    return line.text().startsWith("import ");
  }

  /** Returns the line with this number, which counts from 1 as javac's do. */
  Line line(long number) {
    return lines.get(Math.clamp(number - 1, 0, lines.size() - 1));
  }

  @Override
  public String getCharContent(boolean ignoreEncodingErrors) {
    return lines.stream().map(Line::text).collect(joining("\n"));
  }
}
