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
  exports dev.cortado.models.text;
}
