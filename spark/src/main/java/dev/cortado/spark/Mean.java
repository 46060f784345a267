package dev.cortado.spark;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.nn.internal.Workspace;
import dev.cortado.ops.Generator;
import dev.cortado.spark.Parcel.Part;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Joins replies in the order of their partitions, so that the order of their arrival changes no
 * bit. Floats are averaged by sample count, with an absent array as 0. Integers, such as step
 * counts, are those of the partition with the most samples. The scaler is the one with the lowest
 * scale, so that no worker goes on overflowing.
 */
final class Mean {
  private final List<Reply> replies = new ArrayList<>();
  private final long samples;

  Mean(Iterable<Reply> unordered) {
    unordered.forEach(replies::add);
    replies.sort(Comparator.comparingInt(reply -> reply.partition));
    samples = replies.stream().mapToLong(reply -> reply.samples).sum();
  }

  /** Returns new arrays on the CPU. */
  Map<String, NDArray> of(Part part) {
    if (part == Part.SCALER) {
      return Collections.min(replies, Comparator.comparingDouble(Mean::scale)).arrays.unpack(part);
    }
    Reply leader = Collections.max(replies, Comparator.comparingLong(reply -> reply.largestShare));
    Map<String, NDArray> joined = new LinkedHashMap<>();
    for (Reply reply : replies) {
      for (Map.Entry<String, PackedArray> entry : reply.arrays.packed(part).entrySet()) {
        if (entry.getValue().dtype().isFloat()) {
          add(joined, entry.getKey(), entry.getValue(), (double) reply.samples / samples);
        } else if (reply.equals(leader)) {
          joined.put(entry.getKey(), entry.getValue().unpack());
        }
      }
    }
    return joined;
  }

  /** Returns the replies' figures, without arrays. */
  Reply totals() {
    return new Reply(replies, new Parcel());
  }

  /** Returns one reply that stands for all, and is narrow wherever they were. */
  Reply toReply(Generator rounding) {
    Packer narrowing = new Packer(true, rounding);
    Parcel parcel = new Parcel();
    for (Part part : Part.values()) {
      try (var _ = Workspace.open()) {
        of(part)
            .forEach(
                (name, array) -> {
                  Packer packer = cameNarrow(part, name) ? narrowing : Packer.EXACT;
                  parcel.put(part, name, packer.pack(array));
                });
      }
    }
    return new Reply(replies, parcel);
  }

  private boolean cameNarrow(Part part, String name) {
    return replies.stream()
        .map(reply -> reply.arrays.packed(part).get(name))
        .anyMatch(array -> array != null && array.dtype().equals(DType.BFLOAT16));
  }

  private static void add(Map<String, NDArray> sums, String name, PackedArray term, double share) {
    try (Scope scope = Scope.open()) {
      NDArray weighted = Models.widened(term.unpack()).mulInPlace(share);
      NDArray sum = sums.get(name);
      if (sum == null) {
        sums.put(name, scope.keep(weighted));
      } else {
        sum.addInPlace(weighted);
      }
    }
  }

  private static double scale(Reply reply) {
    PackedArray scale = reply.arrays.packed(Part.SCALER).get("scale");
    return scale == null ? 1 : scale.unpack().item();
  }
}
