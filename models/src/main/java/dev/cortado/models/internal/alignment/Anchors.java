package dev.cortado.models.internal.alignment;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The places where a text and what the network heard surely meet: the longest chain of runs of
 * labels that each has exactly once (Moreno et al. 1998).
 */
final class Anchors {
  /** The labels of a run: about two words. */
  private static final int LENGTH = 10;

  private static final int REPEATED = -1;

  /** The first and last labels of a run in the text, and the frames in which they start. */
  record Anchor(int label, int frame, int lastLabel, int lastFrame) {}

  private Anchors() {}

  /** Returns the anchors in order, given each frame's most likely class. */
  static List<Anchor> find(int[] labels, int[] best, int blank) {
    int[] frames =
        IntStream.range(0, best.length)
            .filter(t -> best[t] != blank && (t == 0 || best[t] != best[t - 1]))
            .toArray();
    int[] heard = Arrays.stream(frames).map(t -> best[t]).toArray();
    Map<Long, Integer> inText = places(labels);
    Map<Long, Integer> inSpeech = places(heard);
    List<Anchor> matches = new ArrayList<>();
    for (int i = 0; i + LENGTH <= heard.length; i++) {
      long run = hash(heard, i);
      int label = inText.getOrDefault(run, REPEATED);
      if (label != REPEATED && inSpeech.getOrDefault(run, REPEATED) == i) {
        matches.add(new Anchor(label, frames[i], label + LENGTH - 1, frames[i + LENGTH - 1]));
      }
    }
    return longestChain(matches);
  }

  private static Map<Long, Integer> places(int[] labels) {
    Map<Long, Integer> places = new HashMap<>();
    for (int i = 0; i + LENGTH <= labels.length; i++) {
      places.merge(hash(labels, i), i, (_, _) -> REPEATED);
    }
    return places;
  }

  private static long hash(int[] labels, int from) {
    long hash = 0;
    for (int i = from; i < from + LENGTH; i++) {
      hash = hash * 1_000_003 + labels[i];
    }
    return hash;
  }

  /** Returns the longest subsequence whose labels increase, by patience sorting. */
  private static List<Anchor> longestChain(List<Anchor> matches) {
    int[] endLabels = new int[matches.size()];
    int[] ends = new int[matches.size()];
    int[] before = new int[matches.size()];
    int longest = 0;
    for (int i = 0; i < matches.size(); i++) {
      // No two matches have the same label, so this never finds one.
      int place = -1 - Arrays.binarySearch(endLabels, 0, longest, matches.get(i).label);
      endLabels[place] = matches.get(i).label;
      ends[place] = i;
      before[i] = place == 0 ? -1 : ends[place - 1];
      longest = Math.max(longest, place + 1);
    }
    List<Anchor> chain = new ArrayList<>();
    for (int i = longest == 0 ? -1 : ends[longest - 1]; i >= 0; i = before[i]) {
      chain.add(matches.get(i));
    }
    Collections.reverse(chain);
    return chain;
  }
}
