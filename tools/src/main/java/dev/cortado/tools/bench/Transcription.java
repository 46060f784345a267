package dev.cortado.tools.bench;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.SpeechRecognizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The workload {@code whisper-tiny}: from the samples of ten English recordings to greedy text. */
final class Transcription {
  static final String NAME = "whisper-tiny";

  private static final String MODEL = "openai/whisper-tiny";
  private static final int FILES = 10;
  private static final int RATE = 16_000;

  private final List<Path> files;

  /**
   * Takes FLAC files from a folder and its subfolders, evenly spaced in the order of their paths.
   */
  Transcription(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new CortadoException(folder + " is no folder; expected one with FLAC files");
    }
    try (Stream<Path> paths = Files.walk(folder)) {
      List<Path> all = paths.filter(path -> path.toString().endsWith(".flac")).sorted().toList();
      if (all.size() < FILES) {
        throw new CortadoException(
            "%s has %d FLAC files; expected %d or more".formatted(folder, all.size(), FILES));
      }
      files = IntStream.range(0, FILES).mapToObj(i -> all.get(i * all.size() / FILES)).toList();
    }
  }

  Workload workload() {
    return new Workload(NAME, this::setUp);
  }

  /** Writes the samples for the peer, which has no FLAC decoder, and returns its options. */
  List<String> peerOptions() throws IOException {
    Path samples = Files.createTempFile("cortado-speech-", ".npz");
    samples.toFile().deleteOnExit();
    try (var _ = Scope.open()) {
      Map<String, NDArray> arrays = new LinkedHashMap<>();
      recordings().forEach(audio -> arrays.put("recording" + arrays.size(), audio.mono()));
      ArrayFiles.write(samples, arrays);
    }
    ModelFiles model = ModelFiles.fetch(MODEL);
    Stream.of("config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json")
        .forEach(model::get);
    return List.of(
        "--speech=" + samples, "--whisper=" + model.get("model.safetensors").getParent());
  }

  private DoubleSupplier setUp(BenchConfig config) {
    SpeechRecognizer whisper =
        SpeechRecognizer.load(ModelFiles.fetch(MODEL), config.device(), DType.FLOAT32)
            .withLanguage("en");
    List<Audio> recordings = recordings().subList(0, config.size(FILES));
    return () -> recordings.stream().mapToInt(x -> whisper.transcribe(x).text().length()).sum();
  }

  private List<Audio> recordings() {
    return files.stream().map(file -> Audio.read(file).resample(RATE)).toList();
  }
}
