package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.models.ModelFiles;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The expected texts are the greedy ones of transformers. */
@EnabledIfSystemProperty(named = "cortado.hub", matches = "true")
class DecodersHubTest {
  private static final String PROMPT = "The history of coffee begins in the highlands of";

  @Test
  void completesWithDistilGpt2() {
    TextGenerator generator = TextGenerator.load(ModelFiles.fetch("distilbert/distilgpt2"));
    assertThat(generator.withStop("\n").generate(PROMPT).text())
        .isEqualTo(
            " the United States, and the United States is the only country in the world that has a coffee shop.");
  }

  @Test
  void completesWithSmolLm2() {
    TextGenerator generator = TextGenerator.load(ModelFiles.fetch("HuggingFaceTB/SmolLM2-135M"));
    assertThat(generator.withStop(".").generate(PROMPT).text())
        .isEqualTo(" Ethiopia, where the first coffee was grown in 1000 BC");
  }
}
