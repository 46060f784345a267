package dev.cortado.examples.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.examples.Ocr;
import dev.cortado.examples.rendering.GrayImage;
import dev.cortado.examples.run.Commands;
import dev.cortado.io.Audio;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.models.recognition.Sample;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class SparkExampleTest {
  private final StringWriter stdout = new StringWriter();
  private final StringWriter stderr = new StringWriter();

  @TempDir Path out;

  @Test
  void trainsTestsAndLeavesACheckpointThatTheOcrExampleRuns() throws IOException {
    String[] training = {
      "--lines",
      "20",
      "--epochs",
      "2",
      "--local-steps",
      "2",
      "--amp",
      "off",
      "--out",
      out.toString()
    };
    assertThat(run(new SparkExample(), training)).as("%s", stderr).isZero();
    assertThat(stderr.toString()).containsSubsequence("epoch 1/2  loss", "epoch 2/2  loss");
    assertThat(stdout.toString()).startsWith("19 training samples");
    assertThat(stdout.toString().lines().toList().getLast())
        .matches("test CER [0-9.]+% WER [0-9.]+%");

    Path checkpoint = out.resolve("checkpoint.safetensors");
    assertThat(CheckpointFiles.read(checkpoint, "optimizer").get("step").item()).isEqualTo(4);
    NDArray line = Ocr.render(20, 1).test().getFirst().image();
    Path image = Files.write(out.resolve("line.png"), GrayImage.of(line).toPng());
    assertThat(run(new Ocr(), "--model", checkpoint.toString(), image.toString())).isZero();
    assertThat(stdout.toString()).contains(image + "\t");
  }

  @Test
  void aSampleSurvivesItsRow() {
    Sample sample =
        Sample.of("one", NDArray.arange(6).to(DType.FLOAT32).reshape(2, 3).transpose(), "süß");
    Row row = new GenericRowWithSchema(SampleRows.fieldsOf(sample, false), SampleRows.SCHEMA);
    Sample back = SampleRows.toSamples(List.of(row)).getFirst();
    assertThat(List.of(back.name(), back.text())).containsExactly("one", "süß");
    assertThat(back.image().shape()).isEqualTo(Shape.of(3, 2));
    assertThat(back.image().toFloatArray()).containsExactly(0, 3, 1, 4, 2, 5);

    NDArray stereo = NDArray.of(new float[] {1, -1, -2, 2, 3, -3}, 3, 2);
    Sample sound = Sample.of("two", Audio.of(stereo, 8000), "a");
    row = new GenericRowWithSchema(SampleRows.fieldsOf(sound, true), SampleRows.SCHEMA);
    Audio heard = SampleRows.toSamples(List.of(row)).getFirst().audio();
    assertThat(heard.sampleRate()).isEqualTo(8000);
    assertThat(heard.frames()).isEqualTo(3);
    assertThat(heard.samples().toFloatArray()).containsExactly(1, -1, -2, 2, 3, -3);
  }

  @ParameterizedTest
  @CsvSource({
    "--exact --local-steps 3, two modes",
    "--workers 0, --workers",
    "--speech nowhere, nowhere",
    "--speech nowhere --lines 9, --lines"
  })
  void badInputGetsOneLine(String arguments, String message) {
    assertThat(run(new SparkExample(), arguments.split(" "))).isNotZero();
    assertThat(stderr.toString().lines()).singleElement().asString().contains(message);
  }

  private int run(Object command, String... arguments) {
    return Commands.run(command, new PrintWriter(stdout), new PrintWriter(stderr), arguments);
  }
}
