package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.sentence.SentenceConfig;
import dev.cortado.models.internal.sentence.SentenceNetwork;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Gives each text a vector, with the pooling, dense layers, normalization and prompt that the
 * model's files ask for. A plain encoder gives the mean of its tokens' vectors.
 *
 * {@snippet :
 * Embedder embedder = Embedder.load(ModelFiles.fetch("sentence-transformers/all-MiniLM-L6-v2"));
 * NDArray vectors = embedder.embed(List.of("A cat.", "A dog."));   // (2, 384)
 * }
 *
 * <p>Many threads may use it at once. The {@code with} methods return copies that share the
 * weights.
 */
public final class Embedder {
  private final SentenceNetwork model;
  private final Map<String, String> prompts;
  private final String prompt;
  private final TextNetwork network;
  private final TextInputs inputs;

  private Embedder(
      SentenceNetwork model,
      Map<String, String> prompts,
      String prompt,
      TextNetwork network,
      TextInputs inputs) {
    this.model = model;
    this.prompts = prompts;
    this.prompt = prompt;
    this.network = network;
    this.inputs = inputs;
  }

  /** Loads a model onto the CPU, as float32. */
  public static Embedder load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /** Loads a model onto a device, with weights of a float type. */
  public static Embedder load(ModelFiles files, Device device, DType dtype) {
    LoadArguments.check("Embedder.load", files, device, dtype);
    return ModelLoader.whole(files, () -> read(files, device, dtype));
  }

  private static Embedder read(ModelFiles files, Device device, DType dtype) {
    SentenceConfig config = SentenceConfig.ofEmbedder(files);
    SentenceNetwork model = new SentenceNetwork(files, config, device, dtype);
    Tokenizer tokenizer = TextInputs.tokenizer(files, config);
    String prompt = config.defaultPrompt();
    TextNetwork network = network(model, tokenizer, prompt);
    TextInputs inputs = TextInputs.of(files, tokenizer, network, config.maxLength());
    return new Embedder(model, config.prompts(), prompt, network, inputs);
  }

  private static TextNetwork network(SentenceNetwork model, Tokenizer tokenizer, String prompt) {
    int promptLength = promptLength(tokenizer, prompt);
    return new TextNetwork(
        model.parts(),
        model.encoder(),
        (ids, mask, typeIds, packed) -> model.forward(ids, mask, typeIds, packed, promptLength));
  }

  /** Counts a prompt's tokens, with the special ones before it but not those after it. */
  private static int promptLength(Tokenizer tokenizer, String prompt) {
    if (prompt.isEmpty()) {
      return 0;
    }
    int[] words = tokenizer.encode(prompt).wordIndices();
    return words.length > 0 && words[words.length - 1] < 0 ? words.length - 1 : words.length;
  }

  /**
   * Returns the texts' vectors in order, as a new float32 array (N, {@link #dimension()}) on the
   * model's device.
   *
   * @throws dev.cortado.CortadoException if a text has more than {@link #maxLength()} tokens,
   *     unless this is {@link #withTruncation()}
   */
  public NDArray embed(List<String> texts) {
    List<String> copy = List.copyOf(Arguments.noNulls("Embedder.embed", "texts", texts));
    try (Scope scope = Scope.open()) {
      NDArray vectors = NDArray.zeros(Shape.of(copy.size(), dimension()), DType.FLOAT32);
      ByteBuffer bytes =
          ByteBuffer.allocate(dimension() * Float.BYTES).order(ByteOrder.nativeOrder());
      Batcher.run(
          network,
          copy.size(),
          index -> inputs.encode("Embedder.embed", index, prompt + copy.get(index), null),
          (vector, index) -> {
            bytes.clear().asFloatBuffer().put(vector);
            vectors.get(index).copyFrom(bytes).release();
          });
      return scope.keep(vectors.to(network.device()));
    }
  }

  /** Returns one text's vector, of shape ({@link #dimension()}). */
  public NDArray embed(String text) {
    Arguments.notNull("Embedder.embed", "text", text);
    try (Scope scope = Scope.open()) {
      return scope.keep(embed(List.of(text)).get(0));
    }
  }

  /** Returns the number of values in a vector. */
  public int dimension() {
    return model.dimension();
  }

  /** Returns the most tokens of a text, with its prompt and the special tokens. */
  public int maxLength() {
    return inputs.maxLength();
  }

  /** Returns a copy that cuts texts to {@link #maxLength()} tokens instead of refusing them. */
  public Embedder withTruncation() {
    return new Embedder(model, prompts, prompt, network, inputs.withTruncation());
  }

  /** Returns the prompts that the model's files list, by name, such as "query". */
  public Map<String, String> prompts() {
    return prompts;
  }

  /**
   * Returns a copy that puts a text such as {@code "query: "} before each input, in place of the
   * model's default prompt. An empty text means no prompt.
   */
  public Embedder withPrompt(String text) {
    Arguments.notNull("Embedder.withPrompt", "text", text);
    Arguments.require(
        text.equals(prompts.getOrDefault(text, text)),
        "Embedder.withPrompt",
        "text",
        "the name of a prompt",
        "its text, which is prompts().get(\"" + text + "\")");
    return new Embedder(model, prompts, text, network(model, tokenizer(), text), inputs);
  }

  /** Returns the model's tokenizer, which adds no prompt. */
  public Tokenizer tokenizer() {
    return inputs.tokenizer();
  }

  /**
   * Returns the network from tokens to finished vectors. If the model leaves a prompt out of its
   * pooling, the network expects texts that start with this embedder's prompt.
   */
  public TextNetwork network() {
    return network;
  }

  /** Writes a folder that Cortado, {@code sentence-transformers} and {@code transformers} load. */
  public void save(Path folder) {
    model.save(Arguments.notNull("Embedder.save", "folder", folder), network);
  }
}
