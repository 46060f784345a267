package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The descriptions of a tokenizer's steps, in the terms of tokenizer.json, with sequences
 * flattened.
 */
record PipelineSteps(
    List<Config> normalizers,
    List<Config> preTokenizers,
    Config model,
    List<Config> postProcessors,
    List<Config> decoders) {
  private static final int MAX_STEPS = 64;
  private static final String MARKER = "▁";

  static PipelineSteps of(Config parts) {
    return new PipelineSteps(
        flatten(parts, "normalizer", "normalizers"),
        flatten(parts, "pre_tokenizer", "pretokenizers"),
        parts.object("model"),
        flatten(parts, "post_processor", "processors"),
        flatten(parts, "decoder", "decoders"));
  }

  private static List<Config> flatten(Config parts, String key, String listKey) {
    List<Config> steps = new ArrayList<>();
    if (parts.has(key)) {
      addSteps(parts.object(key), listKey, steps);
    }
    return steps;
  }

  private static void addSteps(Config part, String listKey, List<Config> steps) {
    if (part.string("type").equals("Sequence")) {
      for (Config step : part.objects(listKey)) {
        addSteps(step, listKey, steps);
      }
    } else if (steps.size() < MAX_STEPS) {
      steps.add(part);
    } else {
      throw part.error("it has over " + MAX_STEPS + " " + listKey);
    }
  }

  /**
   * Returns the steps as a class builds them from tokenizer_config.json.
   *
   * <p>A file with steps of its own keeps them, since its model was trained with those. Version 5
   * of {@code transformers} drops them, such as SmolLM's Digits and Llama 2's Prepend.
   */
  PipelineSteps builtBy(TokenizerClass kind, Config settings, AddedVocabulary added) {
    if (!kind.model().equals(model.string("type")) || hasOwnSteps(kind)) {
      return this;
    }
    return switch (kind) {
      case BERT -> wordPiece(settings, added, framed("BertProcessing", added, false));
      case MPNET -> wordPiece(settings, added, framed("RobertaProcessing", added, false));
      case GPT2, WHISPER -> byteLevel(settings, postProcessors);
      case ROBERTA -> {
        Config frame =
            framed("RobertaProcessing", added, settings.flag("add_prefix_space", false))
                .with("trim_offsets", settings.flag("trim_offsets", true));
        yield byteLevel(settings, List.of(frame));
      }
      case LLAMA, CODE_LLAMA ->
          settings.flag("add_prefix_space", true) ? this : llamaWithoutPrefix();
      case XLM_ROBERTA -> {
        Config frame =
            step("RobertaProcessing", "trim_offsets", false)
                .with("cls", added.reference("bos"))
                .with("sep", added.reference("eos"));
        yield unigram(settings.flag("add_prefix_space", true), List.of(frame));
      }
      case T5 -> unigram(true, List.of(ended(added.id("eos"))));
      case QWEN2 -> {
        settings.require("add_prefix_space", false);
        yield this;
      }
      case GENERIC -> this;
    };
  }

  /** Returns whether the file has steps that the class would not build, whatever its settings. */
  private boolean hasOwnSteps(TokenizerClass kind) {
    return switch (kind) {
      case BERT, MPNET ->
          !only("BertNormalizer", normalizers).equals(normalizers)
              || !only("BertPreTokenizer", preTokenizers).equals(preTokenizers);
      case GPT2, ROBERTA, WHISPER ->
          !normalizers.isEmpty()
              || !only("ByteLevel", preTokenizers).equals(preTokenizers)
              || !preTokenizers.stream().allMatch(step -> step.flag("use_regex", true));
      case XLM_ROBERTA, T5 ->
          only("Precompiled", normalizers).isEmpty()
              || !Stream.concat(normalizers.stream(), preTokenizers.stream())
                  .allMatch(PipelineSteps::isSentencePieceDefault);
      case LLAMA, CODE_LLAMA, QWEN2, GENERIC -> false;
    };
  }

  /** Files spell SentencePiece's removal of extra white space in several ways. */
  private static boolean isSentencePieceDefault(Config step) {
    return switch (step.string("type")) {
      case "Precompiled", "Strip", "WhitespaceSplit" -> true;
      case "Replace" -> step.object("pattern").string("Regex", "").equals(" {2,}");
      case "Metaspace" -> Metaspace.of(step).equals(Metaspace.of(metaspace(true)));
      default -> false;
    };
  }

  boolean isByteLevel() {
    return !only("ByteLevel", preTokenizers).isEmpty() || !only("ByteLevel", decoders).isEmpty();
  }

  private PipelineSteps wordPiece(Config settings, AddedVocabulary added, Config frame) {
    boolean lowercase = settings.flag("do_lower_case", true);
    Config normalizer =
        step("BertNormalizer", "lowercase", lowercase)
            .with("strip_accents", settings.flag("strip_accents", lowercase))
            .with("handle_chinese_chars", settings.flag("tokenize_chinese_chars", true));
    return new PipelineSteps(
        List.of(normalizer),
        List.of(step("BertPreTokenizer")),
        model.with("unk_token", added.reference("unk").getFirst()),
        List.of(frame),
        List.of(step("WordPiece")));
  }

  private PipelineSteps byteLevel(Config settings, List<Config> frame) {
    Config bytes = step("ByteLevel", "add_prefix_space", settings.flag("add_prefix_space", false));
    return new PipelineSteps(List.of(), List.of(bytes), model, frame, List.of(bytes));
  }

  private PipelineSteps llamaWithoutPrefix() {
    return new PipelineSteps(
        List.of(),
        List.of(metaspace(false).with("split", false)),
        model,
        postProcessors,
        List.of(
            step("Replace", "pattern", Map.of("String", MARKER)).with("content", " "),
            step("ByteFallback"),
            step("Fuse")));
  }

  private PipelineSteps unigram(boolean prefix, List<Config> frame) {
    return new PipelineSteps(
        only("Precompiled", normalizers),
        List.of(step("WhitespaceSplit"), metaspace(prefix)),
        model,
        frame,
        List.of(metaspace(prefix)));
  }

  private static Config framed(String type, AddedVocabulary added, boolean prefixSpace) {
    return step(type, "add_prefix_space", prefixSpace)
        .with("cls", added.reference("cls"))
        .with("sep", added.reference("sep"));
  }

  /** Returns T5's template, which ends each text with a token and has one type id. */
  private static Config ended(int id) {
    Object end = Map.of("SpecialToken", Map.of("id", "end"));
    Object first = Map.of("Sequence", Map.of("id", "A"));
    Object second = Map.of("Sequence", Map.of("id", "B"));
    return step("TemplateProcessing", "special_tokens", Map.of("end", Map.of("ids", id)))
        .with("single", List.of(first, end))
        .with("pair", List.of(first, end, second, end));
  }

  private static Config metaspace(boolean prefix) {
    return step("Metaspace", "replacement", MARKER).with("add_prefix_space", prefix);
  }

  private static List<Config> only(String type, List<Config> steps) {
    return steps.stream().filter(step -> step.string("type").equals(type)).toList();
  }

  private static Config step(String type) {
    return Config.of("tokenizer_config.json", Map.of("type", type));
  }

  private static Config step(String type, String key, Object value) {
    return step(type).with(key, value);
  }
}
