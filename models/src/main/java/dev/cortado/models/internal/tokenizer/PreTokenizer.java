package dev.cortado.models.internal.tokenizer;

/** Splits words further, and may respell them. No token crosses a word's bounds. */
interface PreTokenizer {
  Words apply(Words words);
}
