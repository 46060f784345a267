package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import java.util.Arrays;
import java.util.List;

/**
 * A network that gives each frame of a sequence a logit for every class of an alphabet, to be
 * trained with the CTC loss. Its input has <i>steps</i>: spectra, pixel columns or samples. Its
 * output has one <i>frame</i> for every {@link #stride()} of them.
 *
 * {@snippet :
 * final class Small extends CtcNetwork {
 *   final Lstm lstm = child("lstm", Lstm.builder(40, 64).bidirectional(true).build());
 *   final Linear head = child("head", new Linear(128, classes()));
 *
 *   Small(int classes) {
 *     super(classes, 1);
 *   }
 *
 *   public NDArray forward(NDArray features, NDArray lengths) {
 *     return head.forward(lstm.forward(features, lengths).output());
 *   }
 * }
 * }
 */
public abstract class CtcNetwork extends Layer {
  private static final String NAME = "CtcNetwork";

  private final int classes;
  private final int stride;

  /** Creates a network of so many classes, the blank included, and steps for each frame. */
  protected CtcNetwork(int classes, int stride) {
    this.classes = (int) Arguments.atLeast(NAME, "classes", classes, 1);
    this.stride = (int) Arguments.atLeast(NAME, "stride", stride, 1);
  }

  /**
   * Maps features (steps, N, size), padded with zeros, to logits (frames, N, classes). A sequence's
   * logits should not depend on its padding.
   *
   * @param lengths the steps of each sequence: integers (N), on the CPU
   */
  public abstract NDArray forward(NDArray features, NDArray lengths);

  /** Returns the number of classes, the blank included. */
  public final int classes() {
    return classes;
  }

  /** Returns the number of steps from one frame to the next. */
  public final int stride() {
    return stride;
  }

  /** Returns the frames that a sequence gives: by default its steps over the stride, rounded up. */
  public long frameCount(long steps) {
    return Math.ceilDiv(steps, stride);
  }

  /** Returns the {@link #frameCount} of each length, as int64 (N) on the CPU, for the CTC loss. */
  public final NDArray frameCounts(NDArray lengths) {
    Arguments.notNull(NAME + ".frameCounts", "lengths", lengths);
    return NDArray.of(Arrays.stream(lengths.toLongArray()).map(this::frameCount).toArray());
  }

  /** Returns the device of the first parameter, where features must be, or else the CPU. */
  public final Device device() {
    return parameters().values().stream()
        .findFirst()
        .map(Parameter::data)
        .map(NDArray::device)
        .orElse(Device.cpu());
  }

  /** Tells whether the network has {@link #forwardChunk}. By default it does not. */
  public boolean isStreaming() {
    return false;
  }

  /**
   * Maps the next features (steps, 1, size) of one sequence to the logits (frames, 1, classes) that
   * {@link #forward} would give them. Every chunk but the last has a multiple of the stride.
   *
   * @param state empty for the first chunk. The network replaces its contents with the arrays that
   *     it needs for the next, and the caller keeps those alive.
   */
  public NDArray forwardChunk(NDArray features, List<NDArray> state) {
    Arguments.notNull(NAME + ".forwardChunk", "features", features);
    Arguments.noNulls(NAME + ".forwardChunk", "state", state);
    throw new CortadoException(
        getClass().getSimpleName()
            + " needs a whole sequence; to stream, a network overrides isStreaming and forwardChunk");
  }

  /** Throws unless this network has the alphabet's classes, and takes steps of this size. */
  final void requireFits(String owner, Alphabet alphabet, String sizeName, int size) {
    Arguments.require(
        classes() == alphabet.classes(),
        owner,
        "the network's number of classes",
        classes(),
        alphabet.classes() + ", as in the alphabet");
    if (this instanceof StandardNetwork standard) {
      String expected = standard.inputSize() + ", which the network was made for";
      Arguments.require(standard.inputSize() == size, owner, sizeName, size, expected);
    }
  }
}
