package dev.cortado.models.internal.pretrained;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.Lora;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.text.Embedder;
import dev.cortado.nn.Initializer;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.Linear;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loads and saves folders through {@link ModelLoader} and {@link ModelSaver}. */
class ModelFolderTest {
  private static final Path MODELS = Path.of("src/test/resources/encoders");
  private static final Pattern NOTHING = Pattern.compile("");

  @TempDir Path folder;

  @Test
  void optionsThatNoArchitectureSupportsAreRefusedQuicklyAndInFewWords() throws IOException {
    embedder(MODELS.resolve("old-layout")).save(folder);
    Config config = Config.read(folder.resolve("config.json"));
    assertRefused(config.with("quantization_config", Map.of("bits", 4)), "quantized");
    assertRefused(config.with("pruned_heads", Map.of("0", List.of(1))), "pruned_heads");
    assertRefused(config.with("auto_map", Map.of("AutoModel", "code.Model")), "Python code");
    assertRefused(config.with("transformers_weights", "x.safetensors"), "transformers_weights");
    assertRefused(config.with("num_hidden_layers", 2_000_000_000), "layer");
    assertRefused(config.with("hidden_size", 2_000_000_000), "2000000000");
    Files.delete(folder.resolve("model.safetensors"));
    assertRefused(config, "has no model.safetensors or pytorch_model.bin");
    Files.writeString(
        folder.resolve("adapter_config.json"), "{\"base_model_name_or_path\": \"b\"}");
    assertRefused(config, "base model 'b'");
  }

  @Test
  void whatALoadMakesOutlivesTheCallersScopeUnlessItFails() {
    ArrayFiles.write(
        folder.resolve("model.safetensors"),
        Map.of("weight", NDArray.ones(1000, 1000), "extra", NDArray.ones(1)));
    ModelFiles files = ModelFiles.of(folder);
    NDArray[] table = new NDArray[1];
    try (var _ = Scope.open()) {
      ModelLoader.load(
          files,
          Device.cpu(),
          DType.FLOAT32,
          NOTHING,
          w -> {
            table[0] = w.read("extra", 1);
            return new Linear(w.parameter("weight", 1000, 1000), null);
          });
    }
    assertThat(table[0].item()).isEqualTo(1);

    Memory memory = Memory.of(Device.cpu());
    memory.trim();
    long before = memory.liveBytes();
    assertThatThrownBy(
            () ->
                ModelLoader.load(
                    files,
                    Device.cpu(),
                    DType.FLOAT32,
                    NOTHING,
                    w -> new Linear(w.parameter("weight", 1000, 1000), null)))
        .hasMessageContaining("does not explain: extra.");
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void shardsLoadAndGiveWayToTheNextSave() throws IOException {
    Embedder original = embedder(MODELS.resolve("old-layout"));
    original.save(folder);
    Map<String, String> index = new HashMap<>();
    ArrayFiles.read(folder.resolve("model.safetensors"))
        .forEach(
            (name, array) -> {
              index.put(name, "model-%05d-of-00099.safetensors".formatted(index.size()));
              ArrayFiles.write(folder.resolve(index.get(name)), Map.of(name, array));
            });
    Files.delete(folder.resolve("model.safetensors"));
    Files.write(
        folder.resolve("model.safetensors.index.json"),
        Config.of("", Map.of("weight_map", index)).toJson());
    embedder(folder).save(folder);
    assertThat(vector(embedder(folder))).isEqualTo(vector(original));
    assertThat(folder).isDirectoryNotContaining("glob:**{-of-,index}*");
  }

  @Test
  void anotherModelsFilesGoAndTheUsersStay() throws IOException {
    embedder(MODELS.resolve("new-layout")).save(folder);
    Files.writeString(folder.resolve("pytorch_model.bin"), "stale");
    Files.writeString(folder.resolve("notes.txt"), "mine");
    Embedder plain = embedder(MODELS.resolve("plain"));
    plain.save(folder);
    assertThat(vector(embedder(folder))).isEqualTo(vector(plain));
    assertThat(folder.resolve("notes.txt")).hasContent("mine");
    assertThat(folder).isDirectoryNotContaining("glob:**/{modules.json,*.bin,.cortado*}");
  }

  @Test
  void aLoadThatOverlapsASaveStartsAgain() {
    Embedder before = embedder(MODELS.resolve("old-layout"));
    Embedder after = embedder(MODELS.resolve("plain"));
    ModelFiles files = ModelFiles.of(folder);
    // The first attempt returns a stale answer, or fails on a file that has gone.
    for (boolean fails : List.of(false, true)) {
      before.save(folder);
      boolean stale =
          ModelLoader.whole(
              files,
              () -> {
                boolean hasModules = files.find("modules.json").isPresent();
                if (hasModules) {
                  after.save(folder);
                  var _ = files.get(fails ? "1_Pooling/config.json" : "config.json");
                }
                return hasModules;
              });
      assertThat(stale).isFalse();
    }
    assertThatThrownBy(
            () ->
                ModelLoader.whole(
                    files,
                    () -> {
                      after.save(folder);
                      return folder;
                    }))
        .hasMessageContaining("saved over during each");
  }

  @Test
  void theHubsCacheAndAdaptersAreNotSavedOver() throws IOException {
    Embedder model = embedder(MODELS.resolve("plain"));
    Files.createDirectory(folder.resolve("blobs"));
    Path snapshot = Files.createDirectories(folder.resolve("snapshots/abc"));
    assertThatThrownBy(() -> model.save(snapshot)).hasMessageContaining("hub's cache");
    assertThat(snapshot).isEmptyDirectory();
    Path mine = Files.writeString(folder.resolve("config.json"), "{\"port\": 80}");
    assertThatThrownBy(() -> model.save(folder)).hasMessageContaining("not a model's");
    Files.delete(mine);
    Lora lora = Lora.builder(model.network()).attach();
    assertThatThrownBy(() -> lora.save(snapshot)).hasMessageContaining("hub's cache");
    model.save(folder.resolve("model"));
    assertThatThrownBy(() -> lora.save(folder.resolve("model")))
        .hasMessageContaining("holds a model");
    lora.save(folder);
    assertThatThrownBy(() -> model.save(folder)).hasMessageContaining("holds an adapter");
  }

  @Test
  void savingStreamsTiedAndAdaptedWeightsInTheNetworksType() {
    Linear first = new Linear(256, 256, false);
    LayerList<Linear> network =
        LayerList.of(
            32,
            i -> i == 0 ? first : i == 1 ? new Linear(first.weight(), null) : new Linear(256, 256));
    network.to(DType.FLOAT64);
    String[] targets = network.namedChildren().keySet().stream().skip(2).toArray(String[]::new);
    Lora lora = Lora.builder(network).targets(targets).heads().rank(1).attach();
    network.initialize(name -> name.contains("adapter"), Initializer.constant(0.5));
    Config config = Config.of("", Map.of("torch_dtype", "bfloat16"));
    Memory memory = Memory.of(Device.cpu());
    memory.resetPeakBytes();
    long before = memory.peakBytes();
    new ModelSaver(ModelFiles.of(folder), config, List.of())
        .save(
            folder,
            network,
            state -> {
              state.replaceAll((_, array) -> array.rank() == 2 ? array.transpose() : array);
              return state;
            });
    assertThat(memory.peakBytes() - before).isLessThan(8 * 256 * 256 * Double.BYTES);

    lora.merge();
    Map<String, NDArray> saved = ArrayFiles.read(folder.resolve("model.safetensors"));
    assertThat(saved.keySet()).isEqualTo(network.parameters().keySet()).doesNotContain("1.weight");
    assertThat(saved.get("9.weight").transpose().toDoubleArray())
        .isEqualTo(network.get(9).weight().data().toDoubleArray());
    Config written = Config.read(folder.resolve("config.json"));
    assertThat(written.string("dtype"))
        .isEqualTo(written.string("torch_dtype"))
        .isEqualTo("float64");
  }

  private void assertRefused(Config config, String cause) throws IOException {
    Files.write(folder.resolve("config.json"), config.toJson());
    assertThatThrownBy(() -> embedder(folder))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(cause)
        .satisfies(e -> assertThat(e.getMessage()).hasLineCount(1).hasSizeLessThan(500));
  }

  private static Embedder embedder(Path folder) {
    return Embedder.load(ModelFiles.of(folder));
  }

  private static float[] vector(Embedder embedder) {
    return embedder.embed(List.of("a b")).toFloatArray();
  }
}
