package dev.cortado.examples.sound;

import dev.cortado.NDArray;
import dev.cortado.examples.data.FolderCorpus;
import dev.cortado.examples.data.Listing;
import dev.cortado.examples.data.ManifestCorpus;
import dev.cortado.examples.data.SphinxCorpus;
import dev.cortado.examples.recognition.Corpus;
import dev.cortado.io.Audio;
import java.nio.file.Files;
import java.nio.file.Path;

/** A corpus of spectra that are not standardised yet, and what made them. */
public record Recordings(Corpus corpus, Spectra spectra) {
  /** Reads a corpus in any of the layouts, at the rate of its first test recording. */
  public static Recordings read(Path data) {
    Listing files;
    if (Files.isRegularFile(data)) {
      files = ManifestCorpus.list(data);
    } else {
      files = SphinxCorpus.isIn(data) ? SphinxCorpus.list(data) : FolderCorpus.list(data, "wav");
    }
    Spectra spectra = new Spectra(Audio.read(files.test().getFirst().file()).sampleRate());
    return new Recordings(
        Corpus.read(files, file -> spectra.of(spectra.sound(file)), Spectra.STACK), spectra);
  }

  /** Makes up this many utterances for training, and an eighth as many for testing. */
  public static Recordings synthesise(Synthesiser synthesiser, int count) {
    Spectra spectra = new Spectra(Synthesiser.SAMPLE_RATE);
    Corpus corpus =
        Corpus.madeUp(
            count,
            synthesiser::randomText,
            text -> spectra.of(NDArray.of(synthesiser.speak(text))),
            Spectra.STACK);
    return new Recordings(corpus, spectra);
  }
}
