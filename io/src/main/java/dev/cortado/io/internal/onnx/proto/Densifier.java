package dev.cortado.io.internal.onnx.proto;

import java.io.IOException;

/** Fills the gaps between a sparse tensor's values with zeros. */
final class Densifier implements Elements {
  private final StoredTensor tensor;
  private final long[] sizes;
  private final Elements values;
  private final Elements indices;
  private long left;
  private long position;
  private long nextIndex = -1;

  Densifier(StoredTensor tensor, long[] sizes, long count, Elements values, Elements indices)
      throws IOException {
    this.tensor = tensor;
    this.sizes = sizes;
    this.values = values;
    this.indices = indices;
    left = count;
    readIndex();
  }

  @Override
  public long next() throws IOException {
    if (position++ != nextIndex) {
      return 0;
    }
    readIndex();
    return values.next();
  }

  private void readIndex() throws IOException {
    if (left-- == 0) {
      return;
    }
    boolean inside = true;
    nextIndex = 0;
    for (long size : sizes) {
      long index = indices.next();
      inside &= index >= 0 && index < size;
      nextIndex = nextIndex * size + index;
    }
    if (!inside || nextIndex < position) {
      throw new IOException(
          "it is damaged: the indices of %s do not ascend within its shape %s"
              .formatted(tensor, tensor.shape()));
    }
  }
}
