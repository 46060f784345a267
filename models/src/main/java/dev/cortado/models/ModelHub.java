package dev.cortado.models;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.hub.HubModel;
import dev.cortado.models.internal.hub.HubSettings;
import dev.cortado.models.internal.hub.Names;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A hub and its cache, for a program that sets them itself. What the builder leaves unset comes
 * from the environment, as for {@link ModelFiles#fetch(String)}.
 *
 * <pre>{@code
 * ModelHub hub = ModelHub.builder().cache(Path.of("/var/cache/models")).token(token).build();
 * ModelFiles files = hub.fetch("sentence-transformers/all-MiniLM-L6-v2");
 * }</pre>
 *
 * <p>It is immutable, and keeps no thread or connection between calls.
 */
public final class ModelHub {
  private final HubSettings settings;

  private ModelHub(HubSettings settings) {
    this.settings = settings;
  }

  /** Starts from the settings of the environment. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the main branch of a model, such as "openai-community/gpt2". */
  public ModelFiles fetch(String name) {
    return fetch(name, "main");
  }

  /** Returns a model at a branch, a tag or a commit's full hash. */
  public ModelFiles fetch(String name, String revision) {
    Arguments.notNull("ModelHub.fetch", "name", name);
    Arguments.notNull("ModelHub.fetch", "revision", revision);
    return new ModelFiles(new HubModel(settings, name, revision));
  }

  /**
   * Returns an existing folder, or else a model on this hub, as {@link ModelFiles#resolve} does.
   */
  public ModelFiles resolve(String model) {
    Arguments.notNull("ModelHub.resolve", "model", model);
    Optional<Path> existing = existing(model);
    if (existing.isPresent()) {
      return ModelFiles.of(existing.get());
    }
    int at = model.indexOf('@');
    String name = at < 0 ? model : model.substring(0, at);
    if (!Names.isModel(name)) {
      throw noFolder(model, ", nor is that a name on the hub, such as openai-community/gpt2");
    }
    if (at >= 0) {
      return fetch(name, model.substring(at + 1));
    }
    // A mistyped "out/model" must not load a stranger's model of that name.
    int slash = name.indexOf('/');
    if (slash > 0 && existing(name.substring(0, slash)).filter(Files::isDirectory).isPresent()) {
      throw noFolder(model, "; for the hub's model of that name, write " + name + "@main");
    }
    return fetch(name);
  }

  private static Optional<Path> existing(String path) {
    try {
      return path.isEmpty() ? Optional.empty() : Optional.of(Path.of(path)).filter(Files::exists);
    } catch (InvalidPathException _) {
      return Optional.empty();
    }
  }

  private static CortadoException noFolder(String model, String rest) {
    return new CortadoException(
        FileErrors.printable("there is no folder " + FileErrors.quote(model) + rest));
  }

  /** The settings of a hub. Each takes the place of an environment variable. */
  public static final class Builder {
    private static final String OWNER = "ModelHub.Builder";

    private final HubSettings settings = new HubSettings(System.getenv());

    private Builder() {}

    /** Sets the cache's folder, in place of {@code HF_HUB_CACHE}. */
    public Builder cache(Path folder) {
      settings.cache = Arguments.notNull(OWNER, "folder", folder);
      return this;
    }

    /**
     * Sets the hub's address, in place of {@code HF_ENDPOINT}. If it is another host than the
     * environment's, it does not get the environment's token.
     */
    public Builder endpoint(String address) {
      Arguments.notNull(OWNER, "address", address);
      settings.endpoint = HubSettings.parseEndpoint(OWNER + ": the endpoint", address);
      return this;
    }

    /** Sets the access token, in place of {@code HF_TOKEN}. An empty one means none. */
    public Builder token(String token) {
      Arguments.notNull(OWNER, "token", token);
      settings.token = HubSettings.parseToken(OWNER + ": the value", token);
      return this;
    }

    /** Sets whether to use the cache alone, in place of {@code HF_HUB_OFFLINE}. */
    public Builder offline(boolean offline) {
      settings.offline = offline;
      return this;
    }

    /**
     * Sets how long a cached branch or tag is used before the hub is asked whether it has moved: 10
     * minutes by default. Zero asks at every fetch.
     */
    public Builder checkInterval(Duration interval) {
      if (Arguments.notNull(OWNER, "interval", interval).isNegative()) {
        throw Arguments.invalid(OWNER, "interval", interval, "zero or more");
      }
      settings.checkInterval = interval;
      return this;
    }

    /**
     * Reports downloads to a listener, in place of standard error. It is called often, on the
     * thread that asked for the file. If it throws, the download stops, and can be resumed.
     */
    public Builder progress(Consumer<Progress> listener) {
      Arguments.notNull(OWNER, "listener", listener);
      settings.progress =
          (model, file, bytes, size) -> listener.accept(new Progress(model, file, bytes, size));
      return this;
    }

    /** Returns the hub. This touches neither the network nor the disk. */
    public ModelHub build() {
      return new ModelHub(settings.copy());
    }
  }

  /** How far the download of one file has come. */
  public static final class Progress {
    private final String model;
    private final String file;
    private final long bytes;
    private final long size;

    private Progress(String model, String file, long bytes, long size) {
      this.model = model;
      this.file = file;
      this.bytes = bytes;
      this.size = size;
    }

    /** Returns the model's name. */
    public String model() {
      return model;
    }

    /** Returns the file's name within the model. */
    public String file() {
      return file;
    }

    /** Returns the bytes on disk, which equal {@link #size} only once the file is verified. */
    public long bytes() {
      return bytes;
    }

    /** Returns the file's size in bytes. */
    public long size() {
      return size;
    }

    @Override
    public String toString() {
      return model + "/" + file + ": " + bytes + " of " + size + " bytes";
    }
  }
}
