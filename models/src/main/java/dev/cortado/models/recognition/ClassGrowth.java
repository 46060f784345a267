package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives a trained network further classes. */
final class ClassGrowth {
  private ClassGrowth() {}

  /** Throws unless every class of the old alphabet keeps its index and its text. */
  static void checkExtends(String owner, Alphabet old, Alphabet extended) {
    int classes = Arguments.notNull(owner, "extended", extended).classes();
    Arguments.require(
        classes >= old.classes()
            && extended.equals(old.extendedBy(extended.tokens().subList(old.classes(), classes))),
        owner,
        "the alphabet",
        FileErrors.quote(extended.toString()),
        "alphabet().extendedBy(texts)");
  }

  /** Returns a copy of a standard network with more classes. */
  static CtcNetwork grow(String owner, CtcNetwork old, int classes) {
    if (!(old instanceof StandardNetwork standard)) {
      throw new CortadoException(
          owner
              + ": only a standard network can be made again; make yours with more classes, and give it to CtcNetworks.withWeightsOf");
    }
    RecognizerSettings settings = new RecognizerSettings(owner, standard.settings());
    CtcNetwork grown = CtcNetworks.rebuild(settings, classes, standard.inputSize());
    grown.to(BatchLogits.dtype(old));
    grown.to(old.device());
    copyWeights(old, grown);
    return grown;
  }

  /**
   * Gives the old classes their rows, and each new one the mean of those. Its logit is then the
   * mean of theirs, which is never the largest, so the text stays the same until it is trained.
   */
  static void copyWeights(CtcNetwork old, CtcNetwork grown) {
    requireFloats(old);
    int added = grown.classes() - old.classes();
    try (var _ = Scope.open();
        var _ = Autograd.pause()) {
      Map<String, NDArray> state = new HashMap<>(old.state());
      for (Map.Entry<String, NDArray> target : grown.state().entrySet()) {
        NDArray rows = state.get(target.getKey());
        if (rows != null && hasRows(rows, old) && hasRows(target.getValue(), grown)) {
          List<NDArray> parts = new ArrayList<>(List.of(rows));
          parts.addAll(Collections.nCopies(added, rows.mean(0).unsqueeze(0)));
          state.put(target.getKey(), NDArray.concat(parts, 0));
        }
      }
      grown.load(state);
    }
  }

  /** Throws if a layer whose weights must be copied has quantized ones. */
  static void requireFloats(Layer layer) {
    if (layer.parameters().values().stream().anyMatch(Parameter::isQuantized)) {
      throw new CortadoException(
          "cannot add classes to a quantized network; call Quantization.dequantize(network) first");
    }
  }

  private static boolean hasRows(NDArray array, CtcNetwork network) {
    return array.rank() > 0 && array.size(0) == network.classes();
  }
}
