package dev.cortado.models;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The files of a pretrained model. */
public final class ModelFiles {
  private final Path folder;

  private ModelFiles(Path folder) {
    this.folder = folder;
  }

  /** Returns the files in a local folder. This never touches the network. */
  public static ModelFiles of(Path folder) {
    return new ModelFiles(Arguments.notNull("ModelFiles.of", "folder", folder));
  }

  /** Returns the file of this relative name, if the model has one. */
  public Optional<Path> find(String name) {
    Arguments.notNull("ModelFiles.find", "name", name);
    return Optional.of(folder.resolve(name)).filter(Files::isRegularFile);
  }

  /** Returns the file of this relative name, or throws if the model has none. */
  public Path get(String name) {
    return find(name).orElseThrow(() -> new CortadoException(this + " has no " + name));
  }

  /** Returns the model's name or folder. */
  @Override
  public String toString() {
    return folder.toString();
  }
}
