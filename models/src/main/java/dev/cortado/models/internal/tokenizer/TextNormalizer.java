package dev.cortado.models.internal.tokenizer;

/** Rewrites a text before it is split, keeping track of where each character came from. */
interface TextNormalizer {
  AlignedText apply(AlignedText text);
}
