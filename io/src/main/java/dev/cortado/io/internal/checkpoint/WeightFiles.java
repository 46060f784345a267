package dev.cortado.io.internal.checkpoint;

import dev.cortado.io.internal.arrays.ShardIndex;
import dev.cortado.io.internal.arrays.StoredArray;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.commons.io.IOUtils;

/** The open files that hold one model's weights: an array file, a checkpoint, or many shards. */
public final class WeightFiles implements AutoCloseable {
  /** An array, and the file that it is in. */
  public record Weight(StoredArray array, Path file) {}

  private final Path path;
  private final List<ByteSource> sources = new ArrayList<>();
  private final Map<String, Weight> weights = new LinkedHashMap<>();
  private volatile boolean closed;

  private WeightFiles(Path path) {
    this.path = path;
  }

  /** Opens every file and reads its header. The function finds a shard by its name. */
  public static WeightFiles open(Path path, Function<String, Path> shards) {
    WeightFiles files = new WeightFiles(path);
    try {
      files.index(shards);
      return files;
    } catch (RuntimeException | Error e) {
      files.close();
      throw e;
    }
  }

  public Path path() {
    return path;
  }

  public Map<String, Weight> weights() {
    return Collections.unmodifiableMap(weights);
  }

  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    // Nothing was written, so a failure to close loses nothing.
    sources.forEach(IOUtils::closeQuietly);
  }

  private void index(Function<String, Path> shards) {
    try {
      ByteSource source = keepOpen(path);
      if (ShardIndex.recognises(source)) {
        addShards(source.decode(ShardIndex::read), shards);
      } else {
        arraysOf(source).forEach((name, array) -> weights.put(name, new Weight(array, path)));
      }
    } catch (IOException e) {
      throw FileErrors.cannot("read weights from " + path, e);
    }
  }

  private void addShards(Map<String, String> shardOf, Function<String, Path> shards)
      throws IOException {
    Map<String, String> foundIn = new HashMap<>();
    for (String shard : new TreeSet<>(shardOf.values())) {
      Path file = shards.apply(shard);
      for (Map.Entry<String, StoredArray> named : arraysOfShard(file).entrySet()) {
        String name = named.getKey();
        // An array that the index omits is kept, so that it cannot be overlooked.
        if (shardOf.getOrDefault(name, shard).equals(shard)) {
          if (foundIn.put(name, shard) != null) {
            throw new IOException("two shards have " + StoredArray.describe(name));
          }
          weights.put(name, new Weight(named.getValue(), file));
        }
      }
    }
    for (Map.Entry<String, String> listed : shardOf.entrySet()) {
      if (!foundIn.containsKey(listed.getKey())) {
        throw new IOException(
            "it lists %s in %s, which has no such array; the files are not of one model"
                .formatted(
                    StoredArray.describe(listed.getKey()), FileErrors.quote(listed.getValue())));
      }
    }
  }

  private Map<String, StoredArray> arraysOfShard(Path file) {
    try {
      return arraysOf(keepOpen(file));
    } catch (IOException e) {
      throw FileErrors.cannot("read weights from the shard " + file, e);
    }
  }

  private ByteSource keepOpen(Path file) throws IOException {
    sources.add(ByteSource.open(file));
    return sources.getLast();
  }

  private static Map<String, StoredArray> arraysOf(ByteSource source) throws IOException {
    return source.decode(open -> OpenArrayFile.open(open).weights().arrays());
  }
}
