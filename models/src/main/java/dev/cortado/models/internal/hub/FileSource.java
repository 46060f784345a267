package dev.cortado.models.internal.hub;

import java.nio.file.Path;
import java.util.Optional;

/** Where a model's files come from. Names have passed {@link Names#file}. */
public sealed interface FileSource permits LocalFolder, HubModel {
  /**
   * Returns a file, or nothing if the model has none.
   *
   * @param required whether the caller needs this very file, and no other can stand in for it
   */
  Optional<Path> find(String name, boolean required);

  /** Returns the hash of the commit that the files belong to, if they come from a hub. */
  Optional<String> commit();
}
