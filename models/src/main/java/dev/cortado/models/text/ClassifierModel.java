package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.encoders.ClassifierNetwork;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelSaver;
import java.nio.file.Path;
import java.util.List;

/** What the tasks with a classifier's head share: the network, its labels and how to save it. */
record ClassifierModel(
    ClassifierNetwork layers, TextNetwork network, List<String> labels, ModelSaver saver) {
  static ClassifierModel load(
      ModelFiles files,
      Config config,
      ClassifierNetwork.Kind kind,
      boolean newHead,
      Device device,
      DType dtype,
      List<String> savedFiles) {
    ClassifierNetwork model = ClassifierNetwork.load(files, config, kind, newHead, device, dtype);
    return new ClassifierModel(
        model,
        new TextNetwork(model.namedChildren(), model.encoder(), model::forward),
        Labels.of(config),
        new ModelSaver(files, model.config(), savedFiles));
  }

  void save(String owner, Path folder) {
    saver.save(Arguments.notNull(owner, "folder", folder), network);
  }

  /** Returns the probabilities of the labels whose logits start at an offset. */
  double[] softmax(float[] logits, int offset) {
    double[] values = new double[labels.size()];
    double max = logits[offset + best(logits, offset)];
    double sum = 0;
    for (int label = 0; label < values.length; label++) {
      values[label] = Math.exp(logits[offset + label] - max);
      sum += values[label];
    }
    for (int label = 0; label < values.length; label++) {
      values[label] /= sum;
    }
    return values;
  }

  /** Returns the first label with the largest of the logits that start at an offset. */
  int best(float[] logits, int offset) {
    int best = 0;
    for (int label = 1; label < labels.size(); label++) {
      best = logits[offset + label] > logits[offset + best] ? label : best;
    }
    return best;
  }
}
