package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.decoders.LanguageNetwork;
import dev.cortado.models.internal.generation.Stepper;
import dev.cortado.nn.Linear;
import dev.cortado.nn.optim.Adam;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Losses;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TextGeneratorTest {
  private static final int[] PROMPT = TinyDecoders.expected("gpt2").get("prompt").toIntArray();
  private static final int[] GREEDY = TinyDecoders.expected("gpt2").get("greedy").toIntArray();

  /** Its context is 32 tokens. */
  private final TextGenerator generator = TinyDecoders.load("gpt2");

  @TempDir Path folder;

  /** The last case has a prompt of two chunks. */
  @Test
  void theModelsOwnOptionsGiveTheTokensOfTransformers() throws IOException {
    for (Config each : Config.readList(TinyDecoders.FOLDER.resolve("generation.json"))) {
      Config options = each.object("config");
      Completion completion =
          TinyDecoders.changed("llama", folder, "generation_config.json", options)
              .generate(each.integers("prompt"));
      assertThat(completion.ids()).as("%s", options.keys()).containsExactly(each.integers("ids"));
      assertThat(completion.reason())
          .isEqualTo(options.has("eos_token_id") ? Completion.END : Completion.LENGTH);
    }
  }

  @Test
  void aLongPromptIsRefusedUnlessItMayBeCut() {
    int[] ids = IntStream.range(0, 40).map(i -> 1 + i % 19).toArray();
    assertThatThrownBy(() -> generator.generate(ids))
        .hasMessageContainingAll("40 tokens", "at most 32", "withTruncation()");
    assertThatThrownBy(() -> generator.withMaxTokens(28).generate(PROMPT))
        .hasMessageContaining("withMaxTokens(27)");
    assertThatThrownBy(() -> generator.withMaxTokens(32)).hasMessageContaining("1 to 31");
    assertThatThrownBy(() -> generator.generate(new int[] {20})).hasMessageContaining("0 to 19");

    Completion full = generator.generate(PROMPT);
    assertThat(full.reason()).isEqualTo(Completion.CONTEXT);
    assertThat(full.ids()).hasSize(27).startsWith(GREEDY);

    TextGenerator brief = generator.withMaxTokens(29);
    Completion cut = brief.withTruncation().generate(ids);
    assertThat(cut.promptTokens()).isEqualTo(3);
    assertThat(cut.ids()).containsExactly(brief.generate(new int[] {1, ids[38], ids[39]}).ids());
  }

  @Test
  void anEmptyPromptIsTheStartToken() throws IOException {
    assertThat(generator.generate(new int[0]).ids())
        .containsExactly(generator.generate(new int[] {1}).ids());
    Config startless = TinyDecoders.config("gpt2").with("bos_token_id", null);
    TextGenerator other = TinyDecoders.changed("gpt2", folder, "config.json", startless);
    assertThatThrownBy(() -> other.generate(new int[0])).hasMessageContaining("no start token");
  }

  @Test
  void aListenerSeesTheTextAndCanEndIt() {
    TextGenerator letters = generator.withRepetitionPenalty(5).withMaxTokens(20);
    List<String> pieces = new ArrayList<>();
    Completion whole = letters.generate("a b", pieces::add);
    assertThat(pieces).hasSizeGreaterThan(2).doesNotContain("");
    assertThat(String.join("", pieces)).isEqualTo(whole.text());

    Completion first = letters.generate("a b", _ -> false);
    assertThat(first.reason()).isEqualTo(Completion.CANCELED);
    assertThat(first.text()).isEqualTo(pieces.getFirst());

    Completion stopped = letters.withStop(pieces.get(2)).generate("a b");
    assertThat(stopped.reason()).isEqualTo(Completion.STOP);
    assertThat(stopped.text())
        .isEqualTo(whole.text().substring(0, whole.text().indexOf(pieces.get(2))));
    assertThat(stopped.ids()).hasSizeLessThan(20);
  }

  @Test
  void aSpecialTokenCanBeAStop() {
    TextGenerator llama = TinyDecoders.load("llama");
    Completion stopped = llama.withStop("</s>").generate(PROMPT);
    assertThat(stopped.reason()).isEqualTo(Completion.STOP);
    assertThat(stopped.ids()).containsExactly(1, 18, 2);
    assertThatThrownBy(() -> llama.withStop("</s>\n")).hasMessageContaining("</s> alone");
    assertThatThrownBy(() -> llama.withStop("")).hasMessageContaining("one or more");
  }

  @Test
  void samplingFollowsItsSeed() {
    TextGenerator hot = generator.withMaxTokens(20).withTemperature(3);
    int[] sampled = hot.withSeed(1).generate(PROMPT).ids();
    assertThat(hot.withSeed(1).generate(PROMPT).ids()).isEqualTo(sampled).isNotEqualTo(GREEDY);
    assertThat(hot.withSeed(2).generate(PROMPT).ids()).isNotEqualTo(sampled);
    assertThat(hot.withTopK(1).generate(PROMPT).ids()).isEqualTo(GREEDY);
    assertThat(hot.withTopP(1e-9).generate(PROMPT).ids()).isEqualTo(GREEDY);
    assertThat(generator.withMaxTokens(20).withTopK(9).withSeed(1).generate(PROMPT).ids())
        .isNotEqualTo(GREEDY);
  }

  @Test
  void threadsShareAGeneratorWhateverTheirModes() {
    TextGenerator shared = generator.withMaxTokens(20);
    assertThat(IntStream.range(0, 4).parallel().mapToObj(_ -> shared.generate(PROMPT).ids()))
        .containsOnly(GREEDY);
    Memory memory = Memory.of(Device.cpu());
    long before = memory.liveBytes();
    try (var _ = Autograd.record();
        var _ = Autocast.to(DType.BFLOAT16)) {
      assertThat(shared.generate(PROMPT).ids()).isEqualTo(GREEDY);
    }
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void aListenerThatThrowsLeavesNoCacheBehind() {
    var _ = generator.withMaxTokens(2).generate(PROMPT);
    Memory memory = Memory.of(Device.cpu());
    long before = memory.liveBytes();
    assertThatThrownBy(
            () ->
                generator
                    .withRepetitionPenalty(5)
                    .generate(
                        "a b",
                        _ -> {
                          throw new IllegalStateException();
                        }))
        .isInstanceOf(IllegalStateException.class);
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void oneCaptureServesAllPositionsAndSequences() {
    Stepper stepper = stepper();
    for (int i = 0; i < 3; i++) {
      try (Stepper.Sequence sequence = stepper.start(0, GREEDY.length)) {
        Arrays.stream(GREEDY).forEach(id -> assertThat(sequence.append(id)).hasSize(20));
      }
    }
    assertThat(stepper.captureCount()).isOne();
  }

  @Test
  void aSequenceThatOutgrowsItsCacheKeepsItsPast() {
    Stepper stepper = stepper();
    int[] ids = IntStream.range(0, 257).map(i -> i * i % 19).toArray();
    try (Stepper.Sequence grown = stepper.start(0, 1);
        Stepper.Sequence roomy = stepper.start(ids.length, 1)) {
      var _ = grown.append(Arrays.copyOf(ids, 256));
      assertThat(grown.append(ids[256])).containsExactly(roomy.append(ids), within(1e-5f));
    }
  }

  private static Stepper stepper() {
    ModelFiles files = ModelFiles.of(TinyDecoders.FOLDER.resolve("llama"));
    return new Stepper(
        LanguageNetwork.load(files, TinyDecoders.config("llama"), Device.cpu(), DType.FLOAT32));
  }

  @Test
  void theCompiledStepSeesTrainingAndAdapters() {
    TextGenerator brief = generator.withMaxTokens(4);
    int[] lesson = {11, 12, 13, 14};
    assertThat(brief.generate(new int[] {1}).ids()).isNotEqualTo(lesson);
    TextNetwork network = generator.network();
    Adam optimizer = Adam.builder(network.parameters()).learningRate(0.05).build();
    for (int step = 0; step < 25; step++) {
      try (var _ = Scope.open();
          var _ = Autograd.record();
          var _ = Autograd.training(false)) {
        NDArray ids = NDArray.of(new int[] {1, 11, 12, 13}, 1, 4);
        Losses.crossEntropy(network.forward(ids, ids).squeeze(0), NDArray.of(lesson))
            .mean()
            .backward();
      }
      optimizer.step();
    }
    assertThat(brief.generate(new int[] {1}).ids()).isEqualTo(lesson);

    Linear adapter = new Linear(12, 20);
    adapter.load(Map.of("weight", NDArray.zeros(20, 12), "bias", NDArray.arange(20).mul(100.0)));
    ((Linear) network.namedLayers().get("lm_head")).setAdapter(adapter);
    assertThat(brief.generate(new int[] {1}).ids()).containsOnly(19);
  }
}
