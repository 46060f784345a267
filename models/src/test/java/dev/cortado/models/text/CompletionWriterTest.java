package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.models.ModelFiles;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Random texts, on a tokenizer that drops a first space and spells some characters in bytes. */
class CompletionWriterTest {
  private static final List<String> CHARACTERS = List.of("a", "b", "c", " ", "é", "😀", "\n");

  private final Tokenizer tokenizer =
      Tokenizer.load(ModelFiles.of(TinyDecoders.FOLDER.resolve("llama")));
  private final SplittableRandom random = new SplittableRandom(1);

  @Test
  void theStreamIsTheTextBetweenThePromptAndTheFirstStop() {
    for (int round = 0; round < 400; round++) {
      String start = text(4) + "\n";
      String rest = text(12);
      List<String> stops = List.of(text(2) + text(2), text(3));
      int[] prompt = tokenizer.encode(start).ids();
      int[] all = tokenizer.encode(start + rest).ids();
      List<String> pieces = new ArrayList<>();
      Completion completion = write(all, prompt.length, stops, pieces);

      String expected = beforeFirstStop(rest, stops);
      assertThat(completion.text()).isEqualTo(expected).isEqualTo(String.join("", pieces));
      assertThat(completion.reason())
          .isEqualTo(expected.equals(rest) ? Completion.LENGTH : Completion.STOP);
      assertThat(pieces)
          .noneMatch(piece -> Character.isHighSurrogate(piece.charAt(piece.length() - 1)));
    }
  }

  @Test
  void aCharacterThatThePromptBeginsBelongsToTheCompletion() {
    int[] all = tokenizer.encode("a😀 b").ids();
    assertThat(write(all, 4, List.of(), new ArrayList<>()).text()).isEqualTo("😀 b");
  }

  private Completion write(int[] all, int promptLength, List<String> stops, List<String> pieces) {
    var writer =
        new CompletionWriter(tokenizer, Arrays.copyOf(all, promptLength), stops, pieces::add);
    int next = promptLength;
    while (next < all.length && writer.add(all[next])) {
      next++;
    }
    return writer.finish(new int[0], promptLength, Completion.LENGTH);
  }

  private static String beforeFirstStop(String text, List<String> stops) {
    for (int end = 1; end <= text.length(); end++) {
      String head = text.substring(0, end);
      int longest = stops.stream().filter(head::endsWith).mapToInt(String::length).max().orElse(0);
      if (longest > 0) {
        return text.substring(0, end - longest);
      }
    }
    return text;
  }

  private String text(int most) {
    return Stream.generate(() -> CHARACTERS.get(random.nextInt(CHARACTERS.size())))
        .limit(random.nextInt(1, most + 1))
        .collect(Collectors.joining());
  }
}
