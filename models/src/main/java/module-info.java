/** Pretrained models: the hub, tokenizers, architectures, tasks and LoRA. */
module dev.cortado.models {
  requires transitive dev.cortado.io;
  requires dev.cortado.graph;
  requires com.fasterxml.jackson.core;
  requires com.fasterxml.jackson.jr.ob;
  requires java.net.http;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.cortado.models;
  exports dev.cortado.models.recognition;
  exports dev.cortado.models.text;
  exports dev.cortado.models.vision;

  // A compiled graph reads the fields of the networks that it runs.
  opens dev.cortado.models.recognition to
      dev.cortado.graph;
  opens dev.cortado.models.text to
      dev.cortado.graph;
  opens dev.cortado.models.internal.encoders to
      dev.cortado.graph;
  opens dev.cortado.models.internal.lora to
      dev.cortado.graph;
  opens dev.cortado.models.internal.pretrained to
      dev.cortado.graph;
  opens dev.cortado.models.internal.sentence to
      dev.cortado.graph;
  opens dev.cortado.models.internal.vision to
      dev.cortado.graph;
  opens dev.cortado.models.internal.wav2vec2 to
      dev.cortado.graph;
}
