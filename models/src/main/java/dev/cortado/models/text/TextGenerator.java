package dev.cortado.models.text;

import static java.util.Objects.requireNonNullElse;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.decoders.LanguageNetwork;
import dev.cortado.models.internal.generation.GenerationConfig;
import dev.cortado.models.internal.generation.Sampling;
import dev.cortado.models.internal.generation.Stepper;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.ModelSaver;
import dev.cortado.models.internal.pretrained.TooLongException;
import dev.cortado.ops.Generator;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Completes text with a language model of the GPT-2 or Llama family.
 *
 * {@snippet :
 * TextGenerator generator = TextGenerator.load(ModelFiles.fetch("openai-community/gpt2"));
 * String text = generator.withMaxTokens(40).withStop("\n").generate("The best coffee is").text();
 * }
 *
 * <p>It takes the most likely token, unless it is given a temperature, a top-k or a top-p. Each
 * {@code with} method returns a copy that shares the weights. Many threads may use a generator at
 * once.
 */
public final class TextGenerator {
  private static final String GENERATE = "TextGenerator.generate";

  /** What all copies share. */
  private record Model(
      LanguageNetwork network,
      TextNetwork layer,
      Tokenizer tokenizer,
      GenerationConfig config,
      Stepper stepper,
      ModelSaver saver) {}

  /** What a copy may change; null stands for not set. Never modified once a generator has it. */
  private static final class Options {
    @Nullable Integer maxTokens;
    @Nullable Double temperature;
    @Nullable Integer topK;
    @Nullable Double topP;
    @Nullable Long seed;
    @Nullable Double penalty;
    @Nullable List<String> stops;
    boolean truncates;

    Options copy() {
      Options copy = new Options();
      copy.maxTokens = maxTokens;
      copy.temperature = temperature;
      copy.topK = topK;
      copy.topP = topP;
      copy.seed = seed;
      copy.penalty = penalty;
      copy.stops = stops;
      copy.truncates = truncates;
      return copy;
    }

    Sampling sampling() {
      return new Sampling(
          requireNonNullElse(temperature, topK == null && topP == null ? 0.0 : 1.0),
          requireNonNullElse(topK, Integer.MAX_VALUE),
          requireNonNullElse(topP, 1.0));
    }
  }

  private final Model model;
  private final Options options;

  private TextGenerator(Model model, Options options) {
    this.model = model;
    this.options = options;
  }

  /** Loads a model onto the CPU, as float32. */
  public static TextGenerator load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /**
   * Loads a model onto a device, with weights of a float type.
   *
   * @throws CortadoException if the architecture, or an option that changes the text, is not
   *     supported
   */
  public static TextGenerator load(ModelFiles files, Device device, DType dtype) {
    LoadArguments.check("TextGenerator.load", files, device, dtype);
    return ModelLoader.whole(files, () -> read(files, device, dtype));
  }

  private static TextGenerator read(ModelFiles files, Device device, DType dtype) {
    Config config = ModelLoader.config(files);
    LanguageNetwork network = LanguageNetwork.load(files, config, device, dtype);
    List<String> companions =
        Stream.concat(
                ModelSaver.TOKENIZER_FILES.stream(),
                Stream.of(GenerationConfig.FILE, "chat_template.jinja"))
            .toList();
    Model model =
        new Model(
            network,
            new TextNetwork(
                network.namedChildren(),
                network::device,
                network.context(),
                (ids, mask, _, _) -> network.forward(ids, mask)),
            Tokenizer.load(files),
            new GenerationConfig(files, config, network.vocabulary()),
            new Stepper(network),
            new ModelSaver(files, network.config(), companions));
    return new TextGenerator(model, new Options());
  }

  /**
   * Returns a copy that writes at most this many tokens, and refuses a prompt that leaves no room
   * for them. The default is the model's own limit or else 256, as far as the context allows.
   */
  public TextGenerator withMaxTokens(int count) {
    int most = maxLength() - 1;
    Arguments.require(
        count >= 1 && count <= most,
        "TextGenerator.withMaxTokens",
        "count",
        count,
        "1 to " + most + ", since the model takes " + maxLength() + " tokens with the prompt");
    return with(copy -> copy.maxTokens = count);
  }

  /** Returns a copy that samples, from the logits divided by a temperature; 0 is greedy. */
  public TextGenerator withTemperature(double temperature) {
    Arguments.nonNegative("TextGenerator.withTemperature", "temperature", temperature);
    return with(copy -> copy.temperature = temperature);
  }

  /** Returns a copy that samples among the k most likely tokens, and those that tie with them. */
  public TextGenerator withTopK(int k) {
    Arguments.atLeast("TextGenerator.withTopK", "k", k, 1);
    return with(copy -> copy.topK = k);
  }

  /** Returns a copy that samples among the fewest tokens whose probabilities add up to p. */
  public TextGenerator withTopP(double p) {
    Arguments.require(p > 0 && p <= 1, "TextGenerator.withTopP", "p", p, "above 0 and at most 1");
    return with(copy -> copy.topP = p);
  }

  /** Returns a copy whose every call samples from this seed. Without one, calls differ. */
  public TextGenerator withSeed(long seed) {
    return with(copy -> copy.seed = seed);
  }

  /**
   * Returns a copy that penalizes the tokens of the prompt and the completion so far: a positive
   * logit is divided by the penalty, and a negative one multiplied. The default is the model's own,
   * or else 1, which changes nothing.
   */
  public TextGenerator withRepetitionPenalty(double penalty) {
    Arguments.positive("TextGenerator.withRepetitionPenalty", "penalty", penalty);
    return with(copy -> copy.penalty = penalty);
  }

  /**
   * Returns a copy whose text ends before any of these sequences, which replace earlier ones. A
   * sequence may be a special token, such as {@code <|im_end|>}.
   */
  public TextGenerator withStop(String... sequences) {
    String owner = "TextGenerator.withStop";
    List<String> stops = List.of(Arguments.noNulls(owner, "sequences", sequences));
    stops.forEach(stop -> CompletionWriter.checkStop(owner, tokenizer(), stop));
    return with(copy -> copy.stops = stops);
  }

  /**
   * Returns a copy that cuts the beginning of a long prompt, but for its start token, to make room
   * for {@link #withMaxTokens} tokens. By default the room is at most half the context.
   */
  public TextGenerator withTruncation() {
    return with(copy -> copy.truncates = true);
  }

  private TextGenerator with(Consumer<Options> change) {
    Options copy = options.copy();
    change.accept(copy);
    return new TextGenerator(model, copy);
  }

  /**
   * Completes a prompt. An empty one stands for the model's start token.
   *
   * @throws CortadoException if the prompt is too long, unless this is {@link #withTruncation()}
   */
  public Completion generate(String prompt) {
    return generate(prompt, _ -> true);
  }

  /**
   * Completes a prompt, and gives the text to a listener piece by piece, on this thread. No piece
   * is empty, ends within a character or has any part of a stop sequence.
   *
   * @param listener returns false to end the completion
   */
  public Completion generate(String prompt, Predicate<String> listener) {
    return generate(
        tokenizer().encode(Arguments.notNull(GENERATE, "prompt", prompt)).ids(), listener);
  }

  /** Completes a prompt that is given as ids, with any start token that the model expects. */
  public Completion generate(int[] prompt) {
    return generate(prompt, _ -> true);
  }

  /** Completes a prompt that is given as ids, and streams the text to a listener. */
  public Completion generate(int[] prompt, Predicate<String> listener) {
    Arguments.notNull(GENERATE, "listener", listener);
    return complete(
        fitted(checked(Arguments.notNull(GENERATE, "prompt", prompt).clone())), listener);
  }

  private Completion complete(int[] prompt, Predicate<String> listener) {
    GenerationConfig config = model.config;
    int wanted = requireNonNullElse(options.maxTokens, config.maxTokens(prompt.length));
    int limit = Math.min(wanted, maxLength() - prompt.length);
    double penalty = requireNonNullElse(options.penalty, config.repetitionPenalty());
    Sampling sampling = options.sampling();
    Generator random =
        Generator.of(requireNonNullElse(options.seed, ThreadLocalRandom.current().nextLong()));
    var writer =
        new CompletionWriter(
            tokenizer(), prompt, requireNonNullElse(options.stops, config.stops()), listener);
    List<Integer> tokens = new ArrayList<>(Arrays.stream(prompt).boxed().toList());
    try (Stepper.Sequence sequence = model.stepper.start(prompt.length, limit)) {
      int[] next = prompt;
      int id;
      do {
        if (sampling.temperature() == 0 && !config.adjusts(tokens.size(), prompt.length, penalty)) {
          id = sequence.appendGreedily(next);
        } else {
          float[] logits = sequence.append(next);
          config.adjust(logits, tokens, prompt.length, penalty);
          id = sampling.pick(logits, random);
        }
        tokens.add(id);
        next = new int[] {id};
      } while (!config.isEnd(id) && writer.add(id) && tokens.size() - prompt.length < limit);
    }
    int[] ids = tokens.stream().skip(prompt.length).mapToInt(id -> id).toArray();
    String cut = limit < wanted ? Completion.CONTEXT : Completion.LENGTH;
    return writer.finish(ids, prompt.length, config.isEnd(tokens.getLast()) ? Completion.END : cut);
  }

  private int[] checked(int[] prompt) {
    int count = model.network.vocabulary();
    for (int id : prompt) {
      if (id < 0 || id >= count) {
        throw Arguments.invalid(GENERATE, "an id of the prompt", id, "0 to " + (count - 1));
      }
    }
    if (prompt.length > 0) {
      return prompt;
    }
    if (model.config.start().isEmpty()) {
      throw new CortadoException(
          GENERATE
              + ": the prompt is empty, and the model has no start token (bos_token_id); give it some text");
    }
    return new int[] {model.config.start().getAsInt()};
  }

  private int[] fitted(int[] prompt) {
    int usual = options.truncates ? Math.min(model.config.maxTokens(0), maxLength() / 2) : 1;
    int wanted = requireNonNullElse(options.maxTokens, usual);
    int room = maxLength() - wanted;
    if (prompt.length <= room) {
      return prompt;
    }
    if (!options.truncates) {
      int left = maxLength() - prompt.length;
      String problem =
          "the prompt has %s tokens, and the model takes at most %s with the %s to write; shorten it"
              .formatted(prompt.length, maxLength(), wanted);
      String fewer = left > 0 ? "call withMaxTokens(" + left + "), " : "";
      throw new TooLongException(
          "%s: %s, %sor call withTruncation() to cut its beginning"
              .formatted(GENERATE, problem, fewer),
          problem,
          Math.max(0, left));
    }
    int[] end = Arrays.copyOfRange(prompt, prompt.length - room, prompt.length);
    if (room > 1 && prompt[0] == model.config.start().orElse(-1)) {
      end[0] = prompt[0];
    }
    return end;
  }

  /** Returns the model's context: the most tokens of a prompt and its completion together. */
  public int maxLength() {
    return model.network.context();
  }

  /** Returns the model's tokenizer. */
  public Tokenizer tokenizer() {
    return model.tokenizer;
  }

  /**
   * Returns the network from tokens to the logits (N, L, vocabulary) of each next token. Padding
   * may be on either side. Training it changes this generator.
   */
  public TextNetwork network() {
    return model.layer;
  }

  /** Writes a folder that Cortado and {@code transformers} load. The options are not saved. */
  public void save(Path folder) {
    Arguments.notNull("TextGenerator.save", "folder", folder);
    model.saver.save(folder, model.network, model.network::stored);
  }
}
