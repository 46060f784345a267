package dev.cortado.graph.internal.capture;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The captures of one function, in an LRU cache by signature. */
final class VariantCache {
  static final String LEAKED_ARRAY = "the function kept an array that it made";

  /** This many signatures are captured at their first call, and kept whatever their size. */
  private static final int FREE_SIGNATURES = 64;

  private static final int MAX_SIGNATURES = 1024;

  /** More are kept while all fit in a small share of the heap, at about 1.5 kB for a kernel. */
  private static final long MAX_KERNELS =
      Math.min(Runtime.getRuntime().maxMemory() / 32, 64L << 20) / 1500;

  private static final int MAX_VARIANTS_PER_SIGNATURE = 4;

  /** A function may create state lazily in its first calls, but not replace it on every call. */
  private static final int MAX_LEAKING_CAPTURES = 3;

  /** The variants of one signature, latest first, and the outputs that last received gradients. */
  private static final class Family {
    final List<Variant> variants = new ArrayList<>();
    BitSet seeded = new BitSet();
    int leakingCaptures;
    long lastUse;
  }

  private final LinkedHashMap<CallSignature, Family> families =
      new LinkedHashMap<>(16, 0.75f, true);
  private final BiConsumer<Variant, String> listener;
  private final AdmissionPolicy admission = new AdmissionPolicy();
  private long clock;
  private boolean full;
  private @Nullable Variant latest;
  private long captures;

  VariantCache(BiConsumer<Variant, String> listener) {
    this.listener = listener;
  }

  /** Returns a variant that can be replayed for a call, or null. */
  synchronized @Nullable Variant find(CallSignature signature, List<NDArray> inputs) {
    Family family = families.get(signature);
    clock++;
    if (family == null) {
      return null;
    }
    family.lastUse = clock;
    for (Variant variant : family.variants) {
      if (whyUnusable(variant, family, inputs) == null) {
        return variant;
      }
    }
    return null;
  }

  private static @Nullable String whyUnusable(
      Variant variant, Family family, List<NDArray> inputs) {
    return variant.backward == null || variant.seeded().equals(family.seeded)
        ? variant.whyUnusable(inputs)
        : "gradients came to other outputs than before";
  }

  /** Tells whether a call that has no usable variant is worth capturing. */
  synchronized boolean admits(CallSignature signature) {
    return families.size() < FREE_SIGNATURES
        || families.containsKey(signature)
        || admission.admits(signature, clock, full ? families.firstEntry().getValue().lastUse : -1);
  }

  /** Counts a capture that is about to start, and returns the reason for it. */
  synchronized String beginCapture(CallSignature signature, List<NDArray> inputs) {
    Family family = families.get(signature);
    if (family != null && family.leakingCaptures >= MAX_LEAKING_CAPTURES) {
      family.leakingCaptures = 0;
      throw new CortadoException(
          "Graph: cannot capture a function that keeps a new array from each call, since a replay runs none of its Java code; return the array and pass it back in, or assign() to an array that it closes over");
    }
    captures++;
    if (family != null && !family.variants.isEmpty()) {
      return Objects.requireNonNullElse(
          whyUnusable(family.variants.getFirst(), family, inputs),
          "another thread was capturing too");
    }
    return family != null
        ? "no capture for this call had been finished"
        : families.isEmpty()
            ? "the first call"
            : signature.changesFrom(families.lastEntry().getKey());
  }

  /** Counts a call that ran eagerly in place of a capture. */
  synchronized void countEagerCall(String reason) {
    captures++;
    if (latest != null) {
      listener.accept(latest, reason);
    }
  }

  /** Records which outputs a backward pass started from, as a prediction for the next call. */
  synchronized void expectSeeds(CallSignature signature, BitSet seeded) {
    Family family = families.get(signature);
    if (family != null) {
      family.seeded = seeded;
    }
  }

  synchronized void add(CallSignature signature, Variant variant, String reason) {
    latest = variant;
    listener.accept(variant, reason);
    // A stale variant would keep alive the arrays that it closed over.
    families.values().forEach(family -> family.variants.removeIf(each -> each.whyStale() != null));
    Family family = families.computeIfAbsent(signature, _ -> new Family());
    family.leakingCaptures =
        LEAKED_ARRAY.equals(variant.whyStale()) ? family.leakingCaptures + 1 : 0;
    family.seeded = variant.seeded();
    // Many calls may have been captured before any had its backward pass.
    family.variants.removeIf(
        each ->
            each.backward != null
                && each.seeded().equals(family.seeded)
                && variant.javaState.differenceFrom(each.javaState) == null);
    family.variants.addFirst(variant);
    if (family.variants.size() > MAX_VARIANTS_PER_SIGNATURE) {
      family.variants.removeLast();
    }
    family.lastUse = clock;
    full = false;
    while (isOverfull(signature)) {
      families.pollFirstEntry();
      full = true;
    }
  }

  /** A capture on a GPU also holds CUDA graphs, whose memory is not counted. */
  private boolean isOverfull(CallSignature latestSignature) {
    return families.size() > FREE_SIGNATURES
        && (families.size() > MAX_SIGNATURES
            || latestSignature.inputs().stream().anyMatch(in -> !in.device().equals(Device.cpu()))
            || families.values().stream()
                    .flatMap(family -> family.variants.stream())
                    .mapToLong(Variant::capturedKernels)
                    .sum()
                > MAX_KERNELS);
  }

  synchronized long captures() {
    return captures;
  }
}
