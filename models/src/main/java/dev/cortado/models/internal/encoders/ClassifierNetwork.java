package dev.cortado.models.internal.encoders;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.lora.Origins;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.ops.Rng;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An encoder with a head that gives logits for each sequence or for each token. */
public final class ClassifierNetwork extends PretrainedLayer {
  /** What is classified. */
  public enum Kind {
    SEQUENCE("ForSequenceClassification", "texts", "TextClassifier"),
    TOKEN("ForTokenClassification", "tokens", "TokenClassifier");

    private final String suffix;
    private final String things;
    private final String task;

    Kind(String suffix, String things, String task) {
      this.suffix = suffix;
      this.things = things;
      this.task = task;
    }
  }

  /**
   * An architecture's heads. For a sequence, the first token goes through dropout, the layer named
   * {@code hidden}, the activation, dropout and the layer named {@code output}. For tokens, each
   * goes through dropout and the layer named "classifier".
   */
  record Heads(
      double inputDropout,
      String hidden,
      UnaryOperator<NDArray> activation,
      double hiddenDropout,
      String output,
      double tokenDropout) {}

  private final Config config;
  private final Encoder encoder;
  private final Dropout inputDropout;
  private final @Nullable Linear hidden;
  private final UnaryOperator<NDArray> activation;
  private final Dropout hiddenDropout;
  private final Linear output;

  /**
   * Loads a network with as many outputs as the config has labels.
   *
   * @param newHead whether to draw the last layer at random, and the one before it if it is missing
   */
  public static ClassifierNetwork load(
      ModelFiles files, Config config, Kind kind, boolean newHead, Device device, DType dtype) {
    Architecture architecture = Architecture.of(config);
    return ModelLoader.load(
        files,
        device,
        dtype,
        Architecture.UNUSED,
        w -> new ClassifierNetwork(files, config, architecture, kind, newHead, w));
  }

  private ClassifierNetwork(
      ModelFiles files,
      Config config,
      Architecture architecture,
      Kind kind,
      boolean newHead,
      Weights w) {
    this.config = architecture.saved(config, kind.suffix);
    encoder = child(architecture.prefix(), architecture.encoder(config, w));
    Heads heads = encoder.heads();
    boolean tokens = kind == Kind.TOKEN;
    String outputName = tokens ? "classifier" : heads.output();
    if (!newHead && (!w.has(outputName + ".weight") || hasOtherHead(config, kind))) {
      List<String> classes = config.strings("architectures");
      throw new CortadoException(
          "%s has no head that classifies %s%s; use a model that was fine-tuned for that, or train one from %s.withNewHead"
              .formatted(
                  files,
                  kind.things,
                  classes.isEmpty() ? "" : " (it is a " + classes.getFirst() + ")",
                  kind.task));
    }
    inputDropout =
        child("input_dropout", new Dropout(tokens ? heads.tokenDropout() : heads.inputDropout()));
    hidden = tokens ? null : hiddenLayer(w, architecture.backbone(w), heads.hidden(), newHead);
    activation = heads.activation();
    hiddenDropout = child("dropout", new Dropout(heads.hiddenDropout()));
    output = nested(outputName, layer(w, outputName, Labels.of(config).size(), newHead));
  }

  /** Heads for sequences, tokens and multiple choice can have the same names and shapes. */
  private static boolean hasOtherHead(Config config, Kind kind) {
    return config.strings("architectures").stream()
        .filter(name -> !name.endsWith(kind.suffix))
        .anyMatch(name -> name.matches(".*For((Sequence|Token)Classification|MultipleChoice)"));
  }

  private Linear hiddenLayer(Weights all, Weights backbone, String name, boolean newHead) {
    boolean inEncoder = name.startsWith("pooler.");
    Weights w = inEncoder ? backbone : all;
    Linear layer = layer(w, name, encoder.width(), newHead && !w.has(name + ".weight"));
    return inEncoder ? encoder.adopt(name, layer) : nested(name, layer);
  }

  private Linear layer(Weights w, String name, int outputs, boolean random) {
    if (!random) {
      return new Linear(
          w.parameter(name + ".weight", outputs, encoder.width()),
          w.parameter(name + ".bias", outputs));
    }
    double deviation = config.number("initializer_range", 0.02);
    NDArray weight = Rng.normal(Shape.of(outputs, encoder.width()), 0, deviation, encoder.dtype());
    NDArray bias = NDArray.zeros(Shape.of(outputs), encoder.dtype(), encoder.device());
    return Origins.markNewHead(
        new Linear(Parameter.of(weight.to(encoder.device())), Parameter.of(bias)));
  }

  /** Returns the config.json that describes this network. */
  public Config config() {
    return config;
  }

  public Encoder encoder() {
    return encoder;
  }

  /** Returns logits: (N, labels) for sequences, and (N, L, labels) for tokens. */
  public NDArray forward(
      NDArray ids, NDArray mask, @Nullable NDArray typeIds, @Nullable PackedTokens packed) {
    if (hidden == null) {
      return output.forward(inputDropout.forward(encoder.tokens(ids, mask, typeIds, packed)));
    }
    NDArray first = inputDropout.forward(encoder.firstToken(ids, mask, typeIds, packed));
    return output.forward(hiddenDropout.forward(activation.apply(hidden.forward(first))));
  }

  /** Returns a token head's logits (K, labels) at some places, counted over all N * L tokens. */
  public NDArray forwardAt(NDArray ids, NDArray mask, NDArray places) {
    Device device = encoder.device();
    NDArray real = mask.to(device).to(DType.BOOL);
    return output.forward(
        inputDropout.forward(encoder.tokensAt(ids.to(device), real, places.to(device))));
  }
}
