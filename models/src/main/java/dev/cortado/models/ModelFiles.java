package dev.cortado.models;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.hub.FileSource;
import dev.cortado.models.internal.hub.LocalFolder;
import dev.cortado.models.internal.hub.Names;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The files of a pretrained model, in a folder or on the Hugging Face hub. Give them to a task:
 *
 * <pre>{@code
 * Embedder embedder = Embedder.load(ModelFiles.fetch("sentence-transformers/all-MiniLM-L6-v2"));
 * }</pre>
 *
 * <p>The files of a model on the hub all belong to one commit. Each is downloaded when it is first
 * asked for, into the cache that Python's client uses. The static methods here take their settings
 * from the environment; {@link ModelHub} lets a program choose them. Safe for many threads.
 */
public final class ModelFiles {
  private final FileSource source;

  ModelFiles(FileSource source) {
    this.source = source;
  }

  /** Returns the files in a local folder. This never touches the network. */
  public static ModelFiles of(Path folder) {
    return new ModelFiles(new LocalFolder(Arguments.notNull("ModelFiles.of", "folder", folder)));
  }

  /** Returns the main branch of a model on the hub, such as "openai-community/gpt2". */
  public static ModelFiles fetch(String name) {
    return fetch(name, "main");
  }

  /**
   * Returns a model on the hub at a branch, a tag or a commit's full hash. A cached model works
   * with no network.
   */
  public static ModelFiles fetch(String name, String revision) {
    Arguments.notNull("ModelFiles.fetch", "name", name);
    Arguments.notNull("ModelFiles.fetch", "revision", revision);
    return ModelHub.builder().build().fetch(name, revision);
  }

  /**
   * Returns the model that a user named: an existing folder, or else a name on the hub with an
   * optional {@code @revision}. What looks like a path is never sent to the hub.
   */
  public static ModelFiles resolve(String model) {
    Arguments.notNull("ModelFiles.resolve", "model", model);
    return ModelHub.builder().build().resolve(model);
  }

  /**
   * Returns the file of this relative name, such as "1_Pooling/config.json", if the model has one.
   * If the hub cannot be reached and the file is not cached, this throws, unless the cached files
   * stand in for it, as the same weights in another format do, or show that there is none.
   */
  public Optional<Path> find(String name) {
    return source.find(Names.file(Arguments.notNull("ModelFiles.find", "name", name)), false);
  }

  /** Returns the file of this relative name, or throws if the model has none. */
  public Path get(String name) {
    return source
        .find(Names.file(Arguments.notNull("ModelFiles.get", "name", name)), true)
        .orElseThrow(
            () ->
                new CortadoException(
                    FileErrors.printable(
                        "%s has no %s; check that it is a whole model in the format of transformers"
                            .formatted(this, name))));
  }

  /**
   * Returns the commit of a model on the hub. As a revision, it gives these same files at any later
   * time. A folder has none.
   */
  public Optional<String> commit() {
    return source.commit();
  }

  /** Returns the model's name or folder. */
  @Override
  public String toString() {
    return source.toString();
  }
}
