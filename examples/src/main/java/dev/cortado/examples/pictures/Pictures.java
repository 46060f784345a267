package dev.cortado.examples.pictures;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.ops.Pooling;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Small gray pictures with their classes.
 *
 * @param pixels uint8 (count, 1, SIDE, SIDE)
 * @param labels int32 (count)
 */
public record Pictures(NDArray pixels, NDArray labels) {
  /** The height and the width of every picture. */
  public static final int SIDE = 28;

  /** The value of a white pixel. */
  public static final int WHITE = 255;

  /** Stretches shades in [0, 1] of shape (count, height, width) to such pixels. */
  static NDArray toPixels(NDArray shades) {
    try (Scope scope = Scope.open()) {
      NDArray square = Pooling.adaptiveAverage(shades.unsqueeze(1), SIDE, SIDE);
      return scope.keep(square.mul(WHITE).round().to(DType.UINT8));
    }
  }

  /** Returns the number of pictures. */
  public int size() {
    return Math.toIntExact(labels.size());
  }

  /** Returns a loader that shuffles them for each epoch. */
  public DataLoader<Pictures> loader(int batchSize, long seed) {
    List<Integer> all = IntStream.range(0, size()).boxed().toList();
    return DataLoader.builder(all, some -> pick(some.stream().mapToInt(Integer::intValue)))
        .batchSize(batchSize)
        .shuffle(seed)
        .releaseBatches(true)
        .build();
  }

  /** Returns the pixels and the labels, on a device. */
  public List<NDArray> on(Device device) {
    return List.of(pixels.to(device), labels.to(device));
  }

  Pictures pick(IntStream positions) {
    NDArray indices = NDArray.of(positions.toArray());
    return new Pictures(pixels.take(0, indices), labels.take(0, indices));
  }
}
