package dev.cortado.examples;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
  @ParameterizedTest
  @ValueSource(strings = {"ocr", "speech", "language-model", "recommender", "images", "fine-tune"})
  void helpListsTheOptions(String name) {
    Outcome help = Outcome.of(name, "--help");
    assertThat(help.status()).isZero();
    assertThat(String.join("\n", help.stdout()))
        .contains(
            "--data", "off|float16|bfloat16", "--seed", "--epochs", "runs/" + name, "--model");
  }

  @Test
  void withoutANameItListsTheExamples() {
    Outcome.of().assertRefused("ocr", "speech");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          painting                         | painting
          ocr --colour                     | --colour
          ocr --amp float8                 | off, float16 or bfloat16 but found 'float8'
          ocr --device tpu                 | cpu, gpu or gpu:N but found 'tpu'
          ocr --device gpu:-1              | --device
          ocr --device gpu:999             | gpu:999
          ocr --model m --device gpu:999 a | gpu:999
          ocr --epochs 0                   | --epochs
          ocr --epochs 99999999999         | --epochs
          ocr --seed x                     | --seed
          ocr --data nowhere               | nowhere: no such folder
          ocr --data nowhere --lines 9     | --lines
          ocr a.png                        | --model DIR
          ocr --model nowhere              | the files to read
          ocr --model nowhere a.png        | nowhere
          ocr --model m --epochs 1 a.png   | --epochs is for training
          ocr --model m --tensorboard a    | --tensorboard is for training
          ocr --patience 0                 | --patience
          speech --chunk 9                 | needs --model
          speech --data src --utterances 9 | --utterances
          speech --data src                | src holds no .wav
          """)
  void badInputGetsOneLine(String arguments, String message) {
    Outcome.of((Object[]) arguments.split(" ")).assertRefused(message);
  }

  @Test
  void aLineBreakInANameDoesNotBreakTheLine() {
    Outcome.of("ocr", "--data", "two\nlines").assertRefused("two lines");
  }
}
