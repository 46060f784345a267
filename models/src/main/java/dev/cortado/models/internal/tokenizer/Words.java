package dev.cortado.models.internal.tokenizer;

/** A text and the ranges of it, none empty, that a model tokenizes one by one. */
record Words(AlignedText text, Spans spans) {}
