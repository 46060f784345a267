package dev.cortado.tools.run;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.examples.run.BaseCommand;
import dev.cortado.examples.run.Commands;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.hub.ModelFolder;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.Evaluation;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.NgramModel;
import dev.cortado.models.recognition.Recognizer;
import dev.cortado.models.recognition.Sample;
import dev.cortado.models.recognition.SpeechRecognizer;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Fits a language model's weights to a recognizer, and saves the two together. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
@Command(
    name = "tune",
    description = "Tune a language model's weights for a recognizer, and save both.",
    sortOptions = false)
public final class TuneCommand extends BaseCommand implements Runnable {
  @Parameters(
      paramLabel = "MODEL",
      description = "A CTC recognizer of speech or lines, as for run.")
  private String model;

  @Option(
      names = "--language-model",
      required = true,
      paramLabel = "FILE",
      description = "An n-gram model: ARPA, plain or gzipped.")
  private Path languageModel;

  @Option(
      names = "--validation",
      required = true,
      paramLabel = "PATH",
      description = "Recordings or lines with their texts, laid out like an example's --data.")
  private Path validation;

  @Option(
      names = "--output",
      required = true,
      paramLabel = "DIR",
      description = "The folder to save the recognizer to.")
  private Path output;

  @Option(
      names = "--device",
      paramLabel = "DEVICE",
      description = "The device, such as cpu or gpu:0. The default is ${DEFAULT-VALUE}.")
  private String device = "cpu";

  @Override
  public void run() {
    ModelFiles files = ModelFiles.resolve(model);
    ModelTask task = ModelTask.of(files);
    boolean lines = task == ModelTask.LINES;
    if (!lines && task != ModelTask.CTC_SPEECH) {
      throw usageError(model + " is " + task + "; expected a CTC recognizer, such as wav2vec2");
    }
    Corpus corpus = lines ? Corpus.readLines(validation) : Corpus.readRecordings(validation);
    corpus.leftOut().forEach(note -> err().println("cortado: " + Commands.oneLine(note)));
    Device place = Device.parse(device);
    Recognizer recognizer =
        lines
            ? LineRecognizer.load(files, place, DType.FLOAT32)
            : SpeechRecognizer.load(files, place, DType.FLOAT32);
    ModelFolder.checkWritable(output, !"pretrained".equals(recognizer.metadata().get("network")));
    List<Sample> samples = heldOut(inCaseOf(recognizer.alphabet(), corpus));
    Decoding candidate = recognizer.decoding().withLanguageModel(NgramModel.read(languageModel));
    Decoding best = CtcDataset.of(recognizer, samples).bestDecoding(List.of(candidate));
    report(recognizer, Decoding.greedy(), samples);
    if (best.isGreedy()) {
      throw new CortadoException(
          "the language model does not clearly beat greedy decoding on these %d samples, so nothing was saved; give more samples, or text that is more like theirs"
              .formatted(samples.size()));
    }
    report(recognizer, best, samples);
    recognizer.withDecoding(best).save(output);
  }

  private void report(Recognizer recognizer, Decoding decoding, List<Sample> samples) {
    out().println(Evaluation.of(recognizer.withDecoding(decoding), samples) + ": " + decoding);
    out().flush();
  }

  /** A corpus that has parts keeps its test set unseen. */
  private static List<Sample> heldOut(Corpus corpus) {
    if (!corpus.validation().isEmpty()) {
      return corpus.validation();
    }
    return corpus.training().isEmpty() ? corpus.all() : corpus.training();
  }

  /** A model of one case would otherwise get every letter wrong. */
  private static Corpus inCaseOf(Alphabet alphabet, Corpus corpus) {
    String letters =
        String.join("", alphabet.tokens().stream().filter(token -> token.length() == 1).toList());
    boolean upper = letters.chars().anyMatch(Character::isUpperCase);
    boolean lower = letters.chars().anyMatch(Character::isLowerCase);
    return upper == lower
        ? corpus
        : corpus.withTexts(
            text -> upper ? text.toUpperCase(Locale.ROOT) : text.toLowerCase(Locale.ROOT));
  }
}
