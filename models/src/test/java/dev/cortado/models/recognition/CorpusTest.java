package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.io.Audio;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CorpusTest {
  @Test
  void withoutSpeakersEveryNthIsHeldOut() {
    Corpus corpus = pool(100, _ -> "").withHeldOut(0.04, 0.1);
    assertThat(corpus.test())
        .extracting(Sample::text)
        .startsWith("0", "10", "20", "30")
        .hasSize(10);
    assertThat(corpus.validation()).extracting(Sample::text).containsExactly("1", "28", "56", "84");
    assertThat(corpus)
        .hasToString("100 samples, of which 4.0% held out for validation and 10.0% for testing");
    assertThat(corpus.withHeldOut(0.5, 0.5).training()).isEqualTo(corpus.training());
  }

  @Property(tries = 30, seed = "1")
  void theSetsShareNoSampleAndOfManySpeakersNone(
      @ForAll @IntRange(min = 100, max = 200) int size,
      @ForAll @IntRange(min = 1, max = 40) int speakers) {
    Corpus corpus = pool(size, i -> "s" + i % speakers).withHeldOut(0.1, 0.1);
    assertThat(corpus.all()).hasSize(size).doesNotHaveDuplicates();
    for (List<Sample> part : List.of(corpus.validation(), corpus.test())) {
      assertThat(part).hasSizeBetween(size / 25, size / 5);
      if (speakers >= 8) {
        assertThat(part)
            .extracting(Sample::speaker)
            .doesNotContainAnyElementsOf(corpus.training().stream().map(Sample::speaker).toList());
      }
    }
  }

  @Test
  void aGivenSetTakesItsFilesOutOfTraining() {
    Corpus corpus = pool(20, _ -> "").withHeldOut(0, 0.1);
    Corpus changed = corpus.withTest(List.of(Sample.of(Path.of("./5.wav"), "5")));
    assertThat(changed.training()).extracting(Sample::text).hasSize(17).doesNotContain("0", "5");
    assertThat(changed.leftOut()).hasSize(3);
  }

  @Test
  void aCopyOfAHeldOutFileIsNotTrainedOn(@TempDir Path folder) throws IOException {
    List<Sample> samples = new ArrayList<>();
    for (String bytes : List.of("one", "two", "one", "six", "two")) {
      samples.add(
          Sample.of(Files.writeString(folder.resolve(samples.size() + ".wav"), bytes), "a"));
    }
    Corpus corpus =
        Corpus.of(samples.subList(0, 4), List.of(), List.of())
            .withTest(samples.subList(4, 5))
            .withHeldOut(0.1, 0);
    assertThat(corpus.training()).containsExactly(samples.get(3));
    assertThat(corpus.leftOut())
        .containsExactly(
            samples.get(1).name() + " is a copy of the held-out " + samples.get(4).name(),
            samples.get(2).name() + " is a copy of the held-out " + samples.get(0).name());
  }

  @Test
  void theTestSetDoesNotSetTheRate() {
    IntFunction<Sample> at = rate -> Sample.of("a", Audio.of(new float[9], rate), "a");
    List<Sample> test = List.of(at.apply(8000), at.apply(8000));
    assertThat(Corpus.of(List.of(at.apply(16_000)), List.of(), test).sampleRate())
        .isEqualTo(16_000);
  }

  @Test
  void needsASampleForEachSet() {
    assertThatThrownBy(() -> pool(2, _ -> "").withHeldOut(0.1, 0.1))
        .hasMessageStartingWith("found 2 usable samples");
  }

  @Test
  void aManifestNamesSpeakersAndTheRateIsTheMedian(@TempDir Path folder) throws IOException {
    for (int rate : List.of(4000, 8000, 44_100)) {
      Audio.of(new float[9], rate).write(folder.resolve(rate + ".wav"));
    }
    String rows =
        "\uFEFFpath,text,client_id\r\n44100.wav,a,ann\r\n4000.wav,b,\r\n8000.wav,c,bob\r\n";
    Corpus corpus = Corpus.readRecordings(Files.writeString(folder.resolve("all.csv"), rows));
    assertThat(corpus.training()).extracting(Sample::speaker).containsExactly("ann", "", "bob");
    assertThat(corpus.sampleRate()).isEqualTo(8000);
  }

  @Test
  void aFolderMayHoldAnyAudioFormat(@TempDir Path folder) throws IOException {
    for (String extension : List.of("flac", "MP3", "ogg", "aiff", "au")) {
      Files.createFile(folder.resolve(extension + "." + extension));
      Files.writeString(folder.resolve(extension + ".txt"), "text");
    }
    assertThat(Corpus.readRecordings(folder).training()).hasSize(5);
  }

  private static Corpus pool(int size, IntFunction<String> speaker) {
    List<Sample> samples =
        IntStream.range(0, size)
            .mapToObj(i -> Sample.of(Path.of(i + ".wav"), "" + i).withSpeaker(speaker.apply(i)))
            .toList();
    return Corpus.of(samples, List.of(), List.of());
  }
}
