package dev.cortado.models.internal.lora;

import dev.cortado.nn.Layer;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Remembers which layers came from a model's files, and which were added to them at random, so that
 * LoRA freezes only the former. It follows a layer into whatever model a user builds around it.
 */
public final class Origins {
  private static final Set<Layer> LOADED = weakSet();
  private static final Set<Layer> NEW_HEADS = weakSet();

  /** The heads of the adapters that are attached now. */
  static final Set<Layer> LORA_HEADS = weakSet();

  private Origins() {}

  /** Records that a network was loaded, apart from any new heads within it. */
  public static void markLoaded(Layer network) {
    LOADED.add(network);
    // A task may register the children under a parent of its own.
    LOADED.addAll(network.namedChildren().values());
  }

  /** Records that a layer of a loaded network is random, and returns it. */
  public static <L extends Layer> L markNewHead(L layer) {
    NEW_HEADS.add(layer);
    return layer;
  }

  static boolean isLoaded(Layer layer) {
    return LOADED.contains(layer);
  }

  static boolean isNewHead(Layer layer) {
    return NEW_HEADS.contains(layer);
  }

  /** Returns whether a layer is a new head, or one that LoRA trains in full. */
  public static boolean isHeadToTrain(Layer layer) {
    return isNewHead(layer) || LORA_HEADS.contains(layer);
  }

  private static Set<Layer> weakSet() {
    return Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  }
}
