package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.arrays.ArrayFormat;
import dev.cortado.io.internal.arrays.ArrayFormats;
import dev.cortado.io.internal.arrays.StoredState;
import dev.cortado.io.internal.checkpoint.CheckpointHeader;
import dev.cortado.io.internal.checkpoint.OpenArrayFile;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.nn.Layer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;

/**
 * Reads and writes files of named arrays: safetensors, NumPy's .npy and .npz, MXNet's .params, and,
 * for reading only, PyTorch's .pt and IDX. Reading detects the format from the content, and writing
 * takes it from the extension. Files may be of any size, and no code in them is ever run.
 *
 * {@snippet :
 * ArrayFiles.write(Path.of("model.safetensors"), model.state());
 * ArrayFiles.load(Path.of("model.safetensors"), model);
 * }
 */
public final class ArrayFiles {

  private ArrayFiles() {}

  /**
   * Returns a file's arrays, on the CPU, in a new map in file order. Arrays without names are
   * called {@code arr_0}, {@code arr_1} and so on. Values in int16 and uint16 are read as int32,
   * and those in uint32 and uint64 as int64. A checkpoint is checked against its checksums.
   */
  public static Map<String, NDArray> read(Path path) {
    return ByteSource.read("arrays", path, ArrayFiles::decodeArrays);
  }

  /** Like {@link #read(Path)}, from a stream that is read to its end and left open. */
  public static Map<String, NDArray> read(InputStream stream) {
    return ByteSource.read("arrays", stream, ArrayFiles::decodeArrays);
  }

  /** Like {@link #read(Path)}, from a file's bytes. */
  public static Map<String, NDArray> read(byte[] bytes) {
    return ByteSource.read("arrays", bytes, ArrayFiles::decodeArrays);
  }

  /**
   * Loads a file's arrays into a model, as {@code model.load(read(path))} does, but without holding
   * them in memory: the file is checked, and then streamed into the parameters. From a checkpoint
   * it loads the part "model".
   *
   * @throws CortadoException if the file is damaged or does not fit, in which case nothing has
   *     changed
   */
  public static void load(Path path, Layer model) {
    Arguments.notNull("ArrayFiles.load", "model", model);
    var _ = ByteSource.read("weights", path, source -> loadWeights(source, model));
  }

  /** Like {@link #load(Path, Layer)}, from a stream that is read to its end and left open. */
  public static void load(InputStream stream, Layer model) {
    Arguments.notNull("ArrayFiles.load", "model", model);
    var _ = ByteSource.read("weights", stream, source -> loadWeights(source, model));
  }

  /** Like {@link #load(Path, Layer)}, from a file's bytes. */
  public static void load(byte[] bytes, Layer model) {
    Arguments.notNull("ArrayFiles.load", "model", model);
    var _ = ByteSource.read("weights", bytes, source -> loadWeights(source, model));
  }

  /** Returns a file's metadata, if any, without reading the arrays. */
  public static Map<String, String> metadata(Path path) {
    return ByteSource.read("metadata", path, ArrayFiles::decodeMetadata);
  }

  /** Like {@link #metadata(Path)}, from a stream that is read to its end and left open. */
  public static Map<String, String> metadata(InputStream stream) {
    return ByteSource.read("metadata", stream, ArrayFiles::decodeMetadata);
  }

  /** Like {@link #metadata(Path)}, from a file's bytes. */
  public static Map<String, String> metadata(byte[] bytes) {
    return ByteSource.read("metadata", bytes, ArrayFiles::decodeMetadata);
  }

  /** Like {@link #write(Path, Map, Map)}, with no metadata. */
  public static void write(Path path, Map<String, NDArray> arrays) {
    write(path, arrays, Map.of());
  }

  /**
   * Writes arrays, in the map's order, and metadata to a file whose name ends in {@code
   * .safetensors}, {@code .npz}, {@code .npy} (one array, whose name is dropped) or {@code
   * .params}. Only safetensors holds metadata and bfloat16. The file is replaced atomically, so a
   * failed write leaves the old one intact.
   */
  public static void write(Path path, Map<String, NDArray> arrays, Map<String, String> metadata) {
    Arguments.notNull("ArrayFiles.write", "path", path);
    Arguments.notNull("ArrayFiles.write", "arrays", arrays);
    Arguments.notNull("ArrayFiles.write", "metadata", metadata);
    try {
      ArrayFormat format = ArrayFormats.forWriting(path, arrays, metadata);
      if (CheckpointHeader.marksCheckpoint(metadata)) {
        throw new IOException(
            "the metadata has keys that are reserved for checkpoints; CheckpointFiles.metadata returns only your own");
      }

      AtomicFile.write(path, out -> format.write(out, arrays, metadata));
    } catch (IOException e) {
      throw FileErrors.cannot("write arrays to " + path, e);
    }
  }

  private static Map<String, NDArray> decodeArrays(ByteSource source) throws IOException {
    return OpenArrayFile.open(source).all().readAll();
  }

  private static Map<String, String> decodeMetadata(ByteSource source) throws IOException {
    return OpenArrayFile.open(source).metadata();
  }

  private static Layer loadWeights(ByteSource source, Layer model) throws IOException {
    StoredState state = OpenArrayFile.open(source).weights();
    try {
      model.checkLoad(state);
    } catch (CortadoException e) {
      throw new IOException("it does not fit the model: " + e.getMessage(), e);
    }
    state.verify();
    model.load(state);
    return model;
  }
}
