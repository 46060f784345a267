package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.Lora;
import dev.cortado.models.ModelFiles;
import dev.cortado.nn.Initializer;
import dev.cortado.ops.Rng;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The architectures of language models, against what transformers gives. */
class DecodersTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "gpt2",
        "gpt2-options",
        "llama",
        "llama3",
        "llama-options",
        "mistral",
        "qwen2",
        "qwen3"
      })
  void logitsAndGreedyTokensMatchAndSurviveSaving(String name) {
    Map<String, NDArray> expected = TinyDecoders.expected(name);
    NDArray ids = expected.get("ids");
    TextGenerator generator = TinyDecoders.load(name);
    NDArray logits = generator.network().forward(ids, ids);
    assertThat(TinyDecoders.error(logits, expected.get("logits"), ids)).isLessThan(1e-5);
    assertThat(generator.withMaxTokens(20).generate(expected.get("prompt").toIntArray()).ids())
        .containsExactly(expected.get("greedy").toIntArray());

    generator.save(folder);
    NDArray again = TextGenerator.load(ModelFiles.of(folder)).network().forward(ids, ids);
    assertThat(again.toFloatArray()).containsExactly(logits.toFloatArray());
  }

  @Test
  void gpt2IsSavedInTheLayoutOfItsFilesWithOneTable() {
    TinyDecoders.load("gpt2").save(folder);
    Map<String, NDArray> saved = ArrayFiles.read(folder.resolve("model.safetensors"));
    var original = ArrayFiles.read(TinyDecoders.FOLDER.resolve("gpt2/model.safetensors"));
    assertThat(saved).hasSize(original.size() - 1);
    saved.forEach(
        (name, array) ->
            assertThat(array.toFloatArray())
                .containsExactly(original.get(name.replace("transformer.", "")).toFloatArray()));
  }

  @Test
  void gpt2IsSavedWithItsAdaptersMerged() {
    Rng.seed(1);
    TextGenerator generator = TinyDecoders.load("gpt2");
    NDArray ids = TinyDecoders.expected("gpt2").get("ids");
    NDArray before = generator.network().forward(ids, ids);
    var _ = Lora.builder(generator.network()).attach();
    generator.network().initialize(name -> name.contains("adapter"), Initializer.normal(0, 0.1));
    NDArray adapted = generator.network().forward(ids, ids);
    generator.save(folder);
    NDArray saved = TextGenerator.load(ModelFiles.of(folder)).network().forward(ids, ids);
    assertThat(TinyDecoders.error(saved, adapted, ids)).isLessThan(1e-5);
    assertThat(TinyDecoders.error(before, adapted, ids)).isGreaterThan(0.01);
  }

  @Test
  void weightsMayStayIn16Bits() {
    ModelFiles files = ModelFiles.of(TinyDecoders.FOLDER.resolve("llama"));
    TextGenerator narrow = TextGenerator.load(files, Device.cpu(), DType.FLOAT16);
    Map<String, NDArray> expected = TinyDecoders.expected("llama");
    assertThat(expected.get("greedy").toIntArray())
        .startsWith(narrow.withMaxTokens(4).generate(expected.get("prompt").toIntArray()).ids());
  }

  @Test
  void optionsThatAreNotImplementedAreRefusedByName() {
    assertRefused("llama", "model_type", "gemma", "supported: gpt2, llama, mistral");
    assertRefused(
        "llama", "rope_scaling", Map.of("rope_type", "yarn"), "rope_scaling.rope_type is 'yarn'");
    assertRefused(
        "llama", "rope_scaling", Map.of("type", "linear"), "rope_scaling.factor is missing");
    assertRefused("llama", "num_key_value_heads", 3, "a divisor of the heads");
    assertRefused("llama", "num_hidden_layers", 1, "model.layers.1.");
    assertRefused("qwen2", "use_sliding_window", true, "use_sliding_window");
    assertRefused("qwen2", "tie_word_embeddings", false, "lm_head.weight");
    assertRefused("gpt2", "add_cross_attention", true, "add_cross_attention");
    assertRefused("gpt2", "num_beams", 4, "num_beams");
    assertRefused("gpt2", "forced_eos_token_id", 2, "forced_eos_token_id");
  }

  private void assertRefused(String name, String key, Object value, String message) {
    var config = TinyDecoders.config(name).with(key, value);
    assertThatThrownBy(() -> TinyDecoders.changed(name, folder, "config.json", config))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(message);
  }
}
