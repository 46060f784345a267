package dev.cortado.graph.internal.capture;

import java.util.LinkedHashMap;

/**
 * Decides which new signatures are captured once a graph has many. Capturing each and evicting the
 * oldest would recapture forever where lengths keep changing, which is slower than eager calls.
 */
final class AdmissionPolicy {
  /** A capture costs about as much as this many replays save. */
  private static final int CALLS = 8;

  private static final int MAX_CANDIDATES = 4096;

  private static final class Candidate {
    long since;
    int calls;
  }

  private final LinkedHashMap<CallSignature, Candidate> candidates =
      new LinkedHashMap<>(16, 0.75f, true);

  /**
   * Counts a call, and tells whether to capture it. That takes several calls, during which the
   * capture that it would evict has not been used.
   *
   * @param victimUsed when that capture was last used, or -1 if there is room
   */
  boolean admits(CallSignature signature, long now, long victimUsed) {
    Candidate candidate = candidates.computeIfAbsent(signature, _ -> new Candidate());
    if (candidates.size() > MAX_CANDIDATES) {
      candidates.pollFirstEntry();
    }
    if (candidate.calls == 0 || victimUsed > candidate.since) {
      candidate.since = now;
      candidate.calls = 0;
    }
    return ++candidate.calls >= CALLS && candidates.remove(signature) != null;
  }
}
