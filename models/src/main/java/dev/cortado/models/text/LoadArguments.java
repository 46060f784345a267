package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.internal.check.Arguments;
import dev.cortado.models.ModelFiles;

/** Checks what every task is loaded with, before anything is downloaded or read. */
final class LoadArguments {
  private LoadArguments() {}

  static void check(String owner, ModelFiles files, Device device, DType dtype) {
    Arguments.notNull(owner, "files", files);
    Arguments.notNull(owner, "device", device);
    Arguments.notNull(owner, "dtype", dtype);
    Arguments.require(dtype.isFloat(), owner, "dtype", dtype, "a float type");
  }
}
