package dev.cortado.gpu.internal.selfcheck;

import dev.cortado.CortadoException;

/** A failed call of cuBLAS or cuDNN, after which our own kernel can still do the work. */
public final class LibraryRefusal extends CortadoException {
  private static final long serialVersionUID = 1;

  public LibraryRefusal(String call, String status) {
    super(call + " failed with " + status + "; expected success");
  }
}
