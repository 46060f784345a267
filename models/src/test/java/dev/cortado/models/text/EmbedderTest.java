package dev.cortado.models.text;

import static dev.cortado.models.text.TinyEncoders.TEXTS;
import static dev.cortado.models.text.TinyEncoders.assertClose;
import static dev.cortado.models.text.TinyEncoders.assertRefused;
import static dev.cortado.models.text.TinyEncoders.edited;
import static dev.cortado.models.text.TinyEncoders.files;
import static dev.cortado.models.text.TinyEncoders.matrix;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.nn.Parameter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbedderTest {
  @TempDir Path folder;

  @Test
  void aPlainEncoderGivesTheMeanOfItsTokens() {
    Embedder embedder = Embedder.load(files("plain"));
    assertClose("vectors", embedder.embed(TEXTS), matrix("plain"), 1e-5);
    assertThat(embedder.embed(List.of()).shape()).isEqualTo(Shape.of(0, 8));
    assertThat(embedder.network().parameters()).containsKey("embeddings.word_embeddings.weight");
  }

  @Test
  void aConfigWithoutAModelTypeIsBertUnlessItLooksLikeRoberta() throws IOException {
    Path config = TinyEncoders.copy(folder, "plain").resolve("config.json");
    Config original = Config.read(config).with("model_type", null).with("pad_token_id", null);
    Files.write(config, original.with("architectures", null).toJson());
    Embedder embedder = Embedder.load(ModelFiles.of(config.resolveSibling(".")));
    assertClose("vectors", embedder.embed(TEXTS), matrix("plain"), 1e-5);
    embedder.save(folder.resolve("saved"));
    assertThat(folder.resolve("saved/config.json")).content().containsPattern("model_type.*bert");

    ModelFiles roberta = edited(folder, "roberta", "config.json", "model_type", null);
    assertRefused(() -> Embedder.load(roberta), "model_type is missing");
  }

  @Test
  void followsTheOldLayout() {
    Embedder embedder = Embedder.load(files("old-layout"));
    assertRefused(
        () -> embedder.embed(List.of("a", "b", "a b c d e f g h i")),
        "index 2",
        "11 tokens",
        "at most 10",
        "withTruncation()");
    assertClose("vectors", embedder.withTruncation().embed(TEXTS), matrix("old-layout"), 1e-5);
  }

  @Test
  void followsTheNewLayoutWithItsPrompts() {
    Embedder embedder = Embedder.load(files("new-layout"));
    assertThat(embedder.dimension()).isEqualTo(5);
    assertThat(embedder.maxLength()).isEqualTo(20);
    assertThat(embedder.prompts()).isEqualTo(Map.of("query", "q: ", "document", "the doc: "));
    assertClose("default", embedder.embed(TEXTS), matrix("new-layout"), 1e-5);
    assertClose("other", embedder.withPrompt("the doc: ").embed(TEXTS), matrix("document"), 1e-5);
    assertClose("none", embedder.withPrompt("").embed(TEXTS), matrix("no prompt"), 1e-5);
    assertRefused(() -> embedder.withPrompt("query"), "prompts().get(\"query\")");

    Embedder half = Embedder.load(files("new-layout"), Device.cpu(), DType.FLOAT16);
    assertClose("float16", half.embed(TEXTS), matrix("new-layout"), 0.02);
  }

  @Test
  void aVectorDependsOnNeitherItsNeighborsNorTheThreadNorItsModes() {
    Embedder embedder = Embedder.load(files("new-layout"));
    Random random = new Random(1);
    List<String> texts =
        IntStream.range(0, 30)
            .mapToObj(_ -> ((char) random.nextInt('a', 'z') + " ").repeat(random.nextInt(17)))
            .toList();
    NDArray alone = NDArray.stack(texts.parallelStream().map(embedder::embed).toList(), 0);

    try (var _ = Autograd.record()) {
      NDArray together = embedder.embed(texts);
      assertThat(together.requiresGrad()).isFalse();
      assertClose("vectors", together, alone, 1e-5);
    }
  }

  @Test
  void keepsNothingButTheResult() {
    Embedder embedder = Embedder.load(files("new-layout"));
    embedder.embed(TEXTS).release();
    Memory memory = Memory.of(Device.cpu());
    long before = memory.liveBytes();
    embedder.embed(TEXTS).release();
    embedder.embed("cat").release();
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void trainsAndSavesAllItsModules() {
    Embedder embedder = Embedder.load(files("new-layout"));
    TokenBatch batch = embedder.tokenizer().encodeBatch(TEXTS.stream().map("q: "::concat).toList());
    try (var _ = Autograd.record();
        var _ = Autograd.training(false)) {
      NDArray vectors = embedder.network().forward(batch.ids(), batch.mask());
      assertClose("vectors", vectors, matrix("new-layout"), 1e-5);
      vectors.sum().backward();
    }
    assertThat(embedder.network().parameters()).containsKey("2_Dense.linear.bias");
    for (Parameter parameter : embedder.network().parameters().values()) {
      parameter.data().subInPlace(parameter.grad());
    }
    NDArray trained = embedder.embed(TEXTS);
    assertThat(trained.sum().item()).isLessThan(matrix("new-layout").sum().item());

    embedder.save(folder);

    assertClose("saved", Embedder.load(ModelFiles.of(folder)).embed(TEXTS), trained, 0);
    assertThat(ArrayFiles.read(folder.resolve("model.safetensors")).keySet())
        .isEqualTo(ArrayFiles.read(files("new-layout").get("model.safetensors")).keySet());
  }

  @Test
  void refusesToReturnNaN() {
    Embedder embedder = Embedder.load(files("plain"));
    embedder.network().parameters().values().forEach(p -> p.data().fill(Double.NaN));
    assertRefused(() -> embedder.embed("cat"), "NaN", "float32");
  }

  @Test
  void refusesModulesAndOptionsThatItDoesNotImplement() throws IOException {
    refuses("1_Pooling/config.json", "pooling_mode", "attention");
    refuses("2_Dense/config.json", "use_residual", true);
    refuses("2_Dense/config.json", "activation_function", "mine.Tanh");
    refuses("2_Dense/config.json", "in_features", 8);
    refuses("4_Normalize/config.json", "module_input_name", "token_embeddings");
    refuses("sentence_bert_config.json", "query_length", 32);
    refuses("config_sentence_transformers.json", "model_type", "SparseEncoder");
    refuses("config_sentence_transformers.json", "default_prompt_name", "other");

    Path modules = TinyEncoders.copy(folder, "old-layout").resolve("modules.json");
    String original = Files.readString(modules);
    ModelFiles files = ModelFiles.of(modules.resolveSibling("."));
    Files.writeString(modules, original.replace(".Normalize", ".LSTM"));
    assertRefused(() -> Embedder.load(files), "LSTM", "Dense, Normalize");
    Files.writeString(modules, original.replace("2_Normalize", "../other"));
    assertRefused(() -> Embedder.load(files), "modules.json", "path");
  }

  private void refuses(String file, String key, Object value) throws IOException {
    ModelFiles files = edited(folder, "new-layout", file, key, value);
    assertRefused(() -> Embedder.load(files), key);
  }
}
