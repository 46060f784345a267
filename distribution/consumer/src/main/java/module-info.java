/** A program that uses Cortado through its one coordinate. */
module com.example {
  requires dev.cortado;
}
