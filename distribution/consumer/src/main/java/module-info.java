/** A program that uses Cortado through its one coordinate. */
module com.example {
  requires dev.cortado;

  // Lets a compiled function's Java state be checked, without which it runs eagerly.
  opens com.example to
      dev.cortado.graph;
}
