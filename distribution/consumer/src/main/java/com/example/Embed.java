package com.example;

import dev.cortado.NDArray;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.text.Embedder;
import java.util.List;
import java.util.Locale;

/** Embeds two sentences with a pretrained model, which is downloaded on the first run. */
public final class Embed {
  private Embed() {}

  /** Prints the size of a vector, and the cosine similarity of the sentences. */
  public static void main(String[] args) {
    Embedder embedder = Embedder.load(ModelFiles.fetch("sentence-transformers/all-MiniLM-L6-v2"));
    NDArray vectors = embedder.embed(List.of("A cat.", "A dog."));
    double similarity = vectors.get(0).dot(vectors.get(1)).item();
    IO.println(String.format(Locale.ROOT, "%d %.3f", embedder.dimension(), similarity));
  }
}
