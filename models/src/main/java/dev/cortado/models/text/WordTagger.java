package dev.cortado.models.text;

import dev.cortado.models.Prediction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;

/** Tags each word of texts of any length by its first token, through overlapping windows. */
record WordTagger(ClassifierModel model, Tokenizer tokenizer, int maxLength) {
  /** Texts are run in groups of about this many tokens, which bounds the memory for their tags. */
  private static final int GROUP_TOKENS = 1 << 16;

  /** A word's index in its text, the chars that it covers, and its tag. */
  record Word(int index, int start, int end, Prediction tag) {}

  /**
   * A part of a text. Its first {@code before} and last {@code after} tokens are only context, and
   * are tagged by its neighbors.
   */
  private record Window(Encoding encoding, int before, int after, List<Word> tokens) {}

  /** Gives {@code results} each text's words and index, in order. */
  void run(int count, IntFunction<Encoding> encode, ObjIntConsumer<List<Word>> results) {
    for (int done = 0; done < count; ) {
      List<List<Window>> texts = new ArrayList<>();
      for (long tokens = 0; tokens < GROUP_TOKENS && done + texts.size() < count; ) {
        Encoding encoding = encode.apply(done + texts.size());
        texts.add(windows(encoding));
        tokens += encoding.size() + 1;
      }
      List<Window> windows = texts.stream().flatMap(List::stream).toList();
      Batcher.run(
          model.network(),
          windows.size(),
          index -> new Batcher.Input(windows.get(index).encoding().ids(), null),
          (logits, index) -> tag(windows.get(index), logits));
      for (List<Window> text : texts) {
        results.accept(words(text), done++);
      }
    }
  }

  /** Gives every token an eighth of a window as context on each side, where the text has that. */
  private List<Window> windows(Encoding encoding) {
    int margin = maxLength / 8;
    List<Encoding> parts =
        encoding.size() <= maxLength
            ? List.of(encoding)
            : tokenizer.windows(encoding, maxLength, 2 * margin);
    List<Window> windows = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      int after = i == parts.size() - 1 ? 0 : margin;
      windows.add(new Window(parts.get(i), i == 0 ? 0 : margin, after, new ArrayList<>()));
    }
    return windows;
  }

  private void tag(Window window, float[] logits) {
    int[] words = window.encoding().wordIndices();
    int[] starts = window.encoding().starts();
    int[] ends = window.encoding().ends();
    int first = 0;
    int last = words.length;
    while (first < last && words[first] < 0) {
      first++;
    }
    while (first < last && words[last - 1] < 0) {
      last--;
    }
    for (int token = first + window.before(); token < last - window.after(); token++) {
      int offset = token * model.labels().size();
      int best = model.best(logits, offset);
      var tag = new Prediction(model.labels().get(best), model.softmax(logits, offset)[best]);
      window.tokens().add(new Word(words[token], starts[token], ends[token], tag));
    }
  }

  /** Joins the tokens of each word, which may lie in several windows. */
  private static List<Word> words(List<Window> windows) {
    List<Word> words = new ArrayList<>();
    for (Window window : windows) {
      for (Word token : window.tokens()) {
        if (words.isEmpty() || words.getLast().index() != token.index()) {
          words.add(token);
        } else {
          Word word = words.removeLast();
          words.add(new Word(word.index(), word.start(), token.end(), word.tag()));
        }
      }
    }
    return words;
  }
}
