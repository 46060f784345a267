package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One commit of a model on a hub, whose files are downloaded as they are asked for. */
public final class HubModel implements FileSource {
  private final HubSettings settings;
  private final String model;
  private final String revision;
  private final ModelCache cache;
  private final String commit;
  private volatile @Nullable FileTree tree;

  /** Whether the hub has been asked for the tree, which not every mirror has. */
  private volatile boolean listed;

  /** Whether the hub has failed, so that files which can be done without do not wait for it. */
  private volatile boolean hubFailed;

  /** Pins the commit that a revision stands for. */
  public HubModel(HubSettings settings, String model, String revision) {
    this.settings = settings;
    this.model = Names.model(model);
    this.revision = Names.revision(revision);
    cache = new ModelCache(settings.cache(), model);
    Optional<String> cached = cache.commit(this.revision);
    commit = cached.isPresent() ? follow(cached.get()) : firstCommit();
    if (tree == null) {
      tree = cache.tree(commit).orElse(null);
    }
  }

  private String firstCommit() {
    String action = "fetch " + this;
    if (settings.offline()) {
      throw notCached(action, "");
    }
    try (HubApi hub = new HubApi(settings, model, revision, false)) {
      return adopt(hub, hub.commit());
    } catch (IOException e) {
      throw failure(action, e, "");
    }
  }

  /** Returns the revision's present commit if the hub tells it quickly, and else the cached one. */
  private String follow(String cached) {
    if (Names.isSha1(revision)
        || settings.offline()
        || !cache.isWritable()
        || cache.wasCheckedWithin(revision, settings.checkInterval)) {
      return cached;
    }
    try (HubApi hub = new HubApi(settings, model, revision, true)) {
      String latest = hub.commit();
      return latest.equals(cached) ? cached : adopt(hub, latest);
    } catch (IOException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw failure("fetch " + this, e, "");
      }
      fallBack(e);
      return cached;
    } finally {
      // A failure counts too: behind a firewall that drops packets, each check takes its timeout.
      cache.markChecked(revision);
    }
  }

  /** Makes a commit the revision's own, with all of its files that earlier commits have brought. */
  private String adopt(HubApi hub, String latest) throws IOException {
    if (Names.isSha1(revision) && !latest.equals(revision)) {
      throw HubException.malformed("the hub answers with another commit");
    }
    FileTree files = cache.tree(latest).orElse(null);
    if (files == null) {
      files = hub.tree(latest).orElse(null);
      if (files != null) {
        cache.setTree(latest, files);
      }
    }
    if (files != null) {
      for (String name : files.names()) {
        Blob blob = files.find(name).orElseThrow();
        if (Names.isFile(name) && cache.has(blob)) {
          cache.link(latest, name, blob);
        }
      }
    }
    cache.setCommit(revision, latest);
    tree = files;
    listed = true;
    return latest;
  }

  @Override
  public Optional<Path> find(String name, boolean required) {
    if (isCached(name)) {
      return Optional.of(cache.snapshot(commit).resolve(name));
    }
    if (isAbsent(name)) {
      return absent(name);
    }
    Optional<Blob> blob = listedBlob(name);
    String action = "fetch " + name + " of " + this;
    boolean dispensable = !required && mayLack(name);
    // Once the hub has answered, it is asked patiently, and its failure is an error.
    boolean quick = dispensable && !listed;
    try {
      if (blob.isPresent() && cache.has(blob.get()) && cache.isWritable()) {
        return Optional.of(cache.link(commit, name, blob.get()));
      }
      if (dispensable && (settings.offline() || hubFailed || !cache.isWritable())) {
        return Optional.empty();
      }
      if (settings.offline()) {
        throw notCached(action, name);
      }
      return fetch(name, quick);
    } catch (IOException e) {
      // Ask the rules again, since the hub may have told meanwhile that the file exists.
      if (quick && mayLack(name) && !Thread.currentThread().isInterrupted()) {
        fallBack(e);
        return Optional.empty();
      }
      throw failure(action, e, name);
    }
  }

  private Optional<Path> fetch(String name, boolean quick) throws IOException {
    try (HubApi hub = new HubApi(settings, model, revision, quick)) {
      FileTree files = treeFrom(hub);
      Optional<Blob> blob = files == null ? hub.describe(commit, name) : files.find(name);
      if (blob.isEmpty()) {
        return absent(name);
      }
      if (!cache.has(blob.get())) {
        if (quick && !listed) {
          // A download is patient, so first see that there is a network.
          var _ = hub.commit();
        }
        download(hub, name, blob.get());
      }
      return Optional.of(cache.link(commit, name, blob.get()));
    }
  }

  private @Nullable FileTree treeFrom(HubApi hub) throws IOException {
    if (tree == null && !listed) {
      FileTree files = hub.tree(commit).orElse(null);
      if (files != null) {
        tree = files;
        if (cache.isWritable()) {
          cache.setTree(commit, files);
        }
      }
      listed = true;
    }
    return tree;
  }

  private void download(HubApi hub, String name, Blob blob) throws IOException {
    if (ModelCache.size(cache.path(blob)) >= 0 && !cache.has(blob)) {
      warn("The cached " + name + " of " + this + " has the wrong size; downloading it again");
    }
    ProgressListener listener = settings.progress();
    try {
      new Download(
              blob,
              offset -> hub.open(commit, name, offset),
              new Retries(settings.backoff),
              bytes -> listener.update(model, name, bytes, blob.size()))
          .into(cache);
    } catch (IOException e) {
      listener.failed();
      throw e;
    }
  }

  /** Leaves a marker even if the tree tells the same, since older Python clients read only that. */
  private Optional<Path> absent(String name) {
    cache.markAbsent(commit, name);
    return Optional.empty();
  }

  /** Checks the size if it is known, which finds a copy of the cache that was cut short. */
  private boolean isCached(String name) {
    long size = ModelCache.size(cache.snapshot(commit).resolve(name));
    return size >= 0 && listedBlob(name).map(blob -> blob.size() == size).orElse(true);
  }

  private boolean isAbsent(String name) {
    return tree == null ? cache.isMarkedAbsent(commit, name) : listedBlob(name).isEmpty();
  }

  private Optional<Blob> listedBlob(String name) {
    return Optional.ofNullable(tree).flatMap(files -> files.find(name));
  }

  private boolean mayLack(String name) {
    boolean exists =
        listedBlob(name).isPresent()
            || Files.exists(cache.snapshot(commit).resolve(name), LinkOption.NOFOLLOW_LINKS);
    return new OfflineRules(
            other ->
                Optional.of(cache.snapshot(commit).resolve(other)).filter(_ -> isCached(other)),
            this::isAbsent,
            tree != null || cache.hasMarks(commit))
        .mayLack(name, exists);
  }

  private CortadoException notCached(String action, String file) {
    if (file.equals(OfflineRules.MODULES)
        && listedBlob(file).isEmpty()
        && isCached("config.json")) {
      return new CortadoException(
          FileErrors.printable(
              "cannot %s offline: the cache does not say whether the model has this file, which sets its pooling; %s, or, if it has none, load the folder %s"
                  .formatted(action, settings.offlineRemedy(), cache.snapshot(commit))));
    }
    boolean damaged = !file.isEmpty() && Files.exists(cache.snapshot(commit).resolve(file));
    return new CortadoException(
        FileErrors.printable(
            "cannot %s offline: it is %s the cache %s; %s%s"
                .formatted(
                    action,
                    damaged ? "damaged in" : "not in",
                    cache.root(),
                    settings.offlineRemedy(),
                    otherCommit(file))));
  }

  private CortadoException failure(String action, IOException cause, String file) {
    String reason;
    if (Thread.currentThread().isInterrupted()) {
      reason = "the thread was interrupted";
    } else if (cause instanceof HubException) {
      reason = cause.getMessage() + otherCommit(file);
    } else {
      String problem = FileErrors.reason(cause);
      boolean full = problem.contains("space") || problem.contains("quota");
      reason =
          "the cache %s cannot be written (%s); %sset HF_HUB_CACHE to another folder"
              .formatted(cache.root(), problem, full ? "free some space, or " : "");
    }
    return new CortadoException(FileErrors.printable("cannot " + action + ": " + reason), cause);
  }

  /** Points to the model as it was before an update that did not finish. */
  private String otherCommit(String file) {
    return cache
        .commitWith(file.isEmpty() ? "config.json" : file)
        .filter(other -> !other.equals(commit))
        .map(other -> ", or use the cached revision " + other)
        .orElse("");
  }

  /** Goes on with the cache. Having no network is ordinary, but a refusal needs attention. */
  private void fallBack(IOException cause) {
    hubFailed = true;
    if (!(cause instanceof HubException failure) || failure.kind == HubException.Kind.PERMANENT) {
      warn("Using the cached " + this + ", which cannot be updated: " + FileErrors.reason(cause));
    }
  }

  private static void warn(String message) {
    // Not a constant, so that a load from the cache does not start the logging framework.
    LoggerFactory.getLogger(HubModel.class).warn("{}", FileErrors.printable(message));
  }

  @Override
  public Optional<String> commit() {
    return Optional.of(commit);
  }

  @Override
  public String toString() {
    return revision.equals("main") ? model : model + "@" + revision;
  }
}
