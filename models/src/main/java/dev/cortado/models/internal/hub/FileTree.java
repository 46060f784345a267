package dev.cortado.models.internal.hub;

import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.io.internal.file.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Every file of a commit, in the form that Python's client keeps in {@code trees/COMMIT.json}. With
 * it, a file's absence is known without the network.
 */
final class FileTree {
  static final int MAX_JSON_BYTES = 16 << 20;

  private static final int FORMAT_VERSION = 1;
  private static final JSON MAPPER =
      JSON.builder(Json.builder(StreamReadConstraints.builder().maxNestingDepth(64)).build())
          .build();

  private final NavigableMap<String, Map<?, ?>> files = new TreeMap<>();
  private final List<String> folders = new ArrayList<>();

  static @Nullable Object parseJson(byte[] json) throws HubException {
    try {
      return MAPPER.anyFrom(json);
    } catch (IOException _) {
      throw HubException.malformed("the hub's answer is not JSON");
    }
  }

  /** Reads the cache's form, or returns nothing if it is damaged or of another version. */
  static Optional<FileTree> fromCache(byte[] json) throws IOException {
    if (!(parseJson(json) instanceof Map<?, ?> root
        && Objects.equals(root.get("format_version"), FORMAT_VERSION)
        && root.get("files") instanceof Map<?, ?> files)) {
      return Optional.empty();
    }
    FileTree tree = new FileTree();
    for (Map.Entry<?, ?> file : files.entrySet()) {
      if (!(file.getValue() instanceof Map<?, ?> entry && tree.add(file.getKey(), entry))) {
        return Optional.empty();
      }
    }
    return Optional.of(tree);
  }

  /**
   * Adds a page of the hub's listing. Returns false if it is of no use, as when a gated model hides
   * its hashes.
   */
  boolean addPage(@Nullable Object page) {
    if (!(page instanceof List<?> items)) {
      return false;
    }
    for (Object item : items) {
      if (!(item instanceof Map<?, ?> listed)) {
        return false;
      }
      if ("directory".equals(listed.get("type"))) {
        folders.add(listed.get("path") + "/");
        continue;
      }
      Map<String, @Nullable Object> entry = new LinkedHashMap<>();
      entry.put("size", listed.get("size"));
      entry.put("blob_id", listed.get("oid"));
      if (listed.get("lfs") instanceof Map<?, ?> lfs) {
        entry.put("lfs_sha256", lfs.get("oid"));
        entry.put("lfs_size", lfs.get("size"));
      }
      if (listed.get("xetHash") instanceof String xetHash) {
        entry.put("xet_hash", xetHash);
      }
      if (!add(listed.get("path"), entry)) {
        return false;
      }
    }
    return true;
  }

  private boolean add(@Nullable Object name, Map<?, ?> entry) {
    if (name instanceof String text && blob(entry).isPresent()) {
      files.put(text, entry);
      return true;
    }
    return false;
  }

  /** Git has no empty folders, so one means that a mirror did not list recursively. */
  boolean isWhole() {
    for (String folder : folders) {
      String first = files.ceilingKey(folder);
      if (first == null || !first.startsWith(folder)) {
        return false;
      }
    }
    return !files.isEmpty();
  }

  /** Returns the names, which have not been checked. */
  Set<String> names() {
    return files.keySet();
  }

  Optional<Blob> find(String name) {
    return Optional.ofNullable(files.get(name)).flatMap(FileTree::blob);
  }

  private static Optional<Blob> blob(Map<?, ?> entry) {
    return entry.get("lfs_size") != null
        ? Blob.of(entry.get("lfs_sha256"), entry.get("lfs_size"))
        : Blob.of(entry.get("blob_id"), entry.get("size"));
  }

  byte[] toJson() throws IOException {
    return MAPPER.asBytes(new TreeMap<>(Map.of("format_version", FORMAT_VERSION, "files", files)));
  }
}
