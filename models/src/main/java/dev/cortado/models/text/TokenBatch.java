package dev.cortado.models.text;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import java.util.Arrays;
import java.util.List;

/**
 * Encodings padded to one length, as int64 arrays of shape (N, L) on the CPU. They belong to the
 * scope that was open when the batch was made.
 */
public final class TokenBatch {
  private final List<Encoding> encodings;
  private final NDArray ids;
  private final NDArray mask;
  private final NDArray typeIds;

  TokenBatch(List<Encoding> encodings, int length, int padId, boolean left) {
    this.encodings = List.copyOf(encodings);
    long count = (long) encodings.size() * length;
    if (count > Integer.MAX_VALUE - 8) {
      throw new CortadoException(
          "a batch of %d texts of %d tokens is too large; use smaller batches"
              .formatted(encodings.size(), length));
    }
    long[] allIds = new long[(int) count];
    long[] allMasks = new long[allIds.length];
    long[] allTypes = new long[allIds.length];
    Arrays.fill(allIds, padId);
    for (int row = 0; row < encodings.size(); row++) {
      int[] rowIds = this.encodings.get(row).ids();
      int[] rowTypes = this.encodings.get(row).typeIds();
      int at = row * length + (left ? length - rowIds.length : 0);
      for (int i = 0; i < rowIds.length; i++) {
        allIds[at + i] = rowIds[i];
        allMasks[at + i] = 1;
        allTypes[at + i] = rowTypes[i];
      }
    }
    long[] shape = {encodings.size(), length};
    ids = NDArray.of(allIds, shape);
    mask = NDArray.of(allMasks, shape);
    typeIds = NDArray.of(allTypes, shape);
  }

  /** Returns the ids, with the padding token after or before each text. */
  public NDArray ids() {
    return ids;
  }

  /** Returns 1 for each token and 0 for padding. */
  public NDArray mask() {
    return mask;
  }

  /** Returns the type ids, which are 0 for padding. */
  public NDArray typeIds() {
    return typeIds;
  }

  /** Returns each row's encoding, without padding. */
  public List<Encoding> encodings() {
    return encodings;
  }
}
