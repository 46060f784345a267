package dev.cortado.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.text.TextNetwork;
import dev.cortado.models.vision.ImageClassifier;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LayerMap;
import dev.cortado.nn.Linear;
import dev.cortado.nn.UnaryLayer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** LoRA on the tasks' networks, against the adapters that write_lora.py had PEFT write. */
class PeftAdaptersTest {
  private static final Path RESOURCES = Path.of("src/test/resources");
  private static final List<String> LABELS = List.of("a", "b");

  private record Model(Layer network, Consumer<Path> save) {
    static Model load(String area, Path folder) {
      ModelFiles files = ModelFiles.of(folder);
      if (area.equals("encoders")) {
        TextClassifier task = TextClassifier.load(files);
        return new Model(task.network(), task::save);
      } else if (area.equals("decoders")) {
        TextGenerator task = TextGenerator.load(files);
        return new Model(task.network(), task::save);
      }
      ImageClassifier task = ImageClassifier.load(files);
      return new Model(task.network(), task::save);
    }

    double error(Map<String, NDArray> expected) {
      NDArray x = expected.get("inputs");
      NDArray logits =
          network instanceof TextNetwork text
              ? text.forward(x, NDArray.ones(x.size(0), x.size(1)))
              : ((UnaryLayer) network).forward(x);
      return logits.sub(expected.get("logits")).abs().max().item() / logits.abs().max().item();
    }
  }

  private static ModelFiles files(String name) {
    return ModelFiles.of(RESOURCES.resolve(name));
  }

  @ParameterizedTest
  @CsvSource({
    "encoders, bert",
    "encoders, distilbert",
    "encoders, roberta",
    "encoders, mpnet",
    "decoders, gpt2",
    "decoders, llama",
    "vision, vit"
  })
  void loadsSavesAndMergesAsPeftDoes(String area, String name) {
    Path peft = RESOURCES.resolve("lora/" + name);
    Path out = Path.of("target/lora", name);
    Map<String, NDArray> expected = ArrayFiles.read(peft.resolve("case.safetensors"));
    Model model = Model.load(area, RESOURCES.resolve(area).resolve(name));
    assertThat(model.error(expected)).isGreaterThan(1e-2);

    Lora lora = Lora.load(model.network, ModelFiles.of(peft));
    lora.save(out.resolve("adapter"));
    model.save.accept(out.resolve("merged"));

    assertThat(model.error(expected)).isLessThan(1e-4);
    assertThat(Model.load(area, out.resolve("merged")).error(expected)).isLessThan(1e-4);
    Model again = Model.load(area, RESOURCES.resolve(area).resolve(name));
    Lora.load(again.network, ModelFiles.of(out.resolve("adapter")));
    assertThat(again.error(expected)).isLessThan(1e-4);
  }

  @Test
  void aGeneratorThatHasRunUsesAnAdapterUntilItIsDetached() {
    TextGenerator generator = TextGenerator.load(files("decoders/llama")).withMaxTokens(8);
    Supplier<String> text = () -> generator.generate(new int[] {5, 6, 7}).text();
    String plain = text.get();
    Lora lora = Lora.load(generator.network(), files("lora/llama"));
    String adapted = text.get();
    assertThat(adapted).isNotEqualTo(plain);
    lora.detach();
    assertThat(text.get()).isEqualTo(plain);
    Lora.load(generator.network(), files("lora/llama")).merge();
    assertThat(text.get()).isEqualTo(adapted);
  }

  @Test
  void everyRandomLayerOfANewHeadTrainsWithoutBeingNamed() {
    // This model was saved without the pooler that a sequence's head needs.
    Layer text = TextClassifier.withNewHead(files("encoders/bert-tokens"), LABELS).network();
    assertThat(Lora.builder(text).attach().heads())
        .containsExactly("bert.pooler.dense", "classifier");
    Layer image = ImageClassifier.withNewHead(files("vision/vit"), LABELS).network();
    assertThat(Lora.builder(image).attach().heads()).containsExactly("classifier");
  }

  @Test
  void aModelAroundATaskMustNameItsOwnHead() {
    LayerMap model = new LayerMap();
    model.put("body", TextClassifier.withNewHead(files("encoders/bert"), LABELS).network());
    model.put("own", new Linear(2, 1));
    assertThatThrownBy(() -> Lora.builder(model).attach()).hasMessageContaining("[body, own]");
    assertThat(Lora.builder(model).heads("own").attach().heads())
        .containsExactly("body.classifier", "own");
  }

  @Test
  void anAdapterMustNotLeaveANewLayerRandom() {
    List<String> labels = TextClassifier.load(files("encoders/bert")).labels();
    Layer network = TextClassifier.withNewHead(files("encoders/bert-tokens"), labels).network();
    assertThatThrownBy(() -> Lora.load(network, files("lora/bert")))
        .hasMessageContaining("no weights for the model's new layer bert.pooler.dense");
  }
}
