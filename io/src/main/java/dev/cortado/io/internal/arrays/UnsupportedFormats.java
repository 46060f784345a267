package dev.cortado.io.internal.arrays;

import dev.cortado.io.internal.file.ByteSource;
import java.io.IOException;

/** Recognises formats that are often mistaken for array files, to explain how to convert them. */
public final class UnsupportedFormats {
  private static final int NEWEST_PICKLE = 5;
  private static final int TAR_MAGIC_AT = 257;

  private UnsupportedFormats() {}

  /** Throws if the content is in one of these formats. */
  public static void reject(ByteSource source) throws IOException {
    if (source.has(TAR_MAGIC_AT, "ustar")) {
      throw new IOException(
          "it is a tar archive; unpack it, or if it is from PyTorch 0.1, load and save it with a later PyTorch");
    }
    if (source.has(0, "GGUF")) {
      throw new IOException("it is a GGUF file; use the same model's safetensors weights");
    }
    if (source.has(4, "ORTM")) {
      throw new IOException(
          "it is in ONNX Runtime's own .ort format; use the .onnx file that it was made from");
    }
    if (source.has(4, "TFL3")) {
      throw new IOException("it is a TensorFlow Lite model; convert it to ONNX");
    }
    rejectPlaceholder(source);
    for (char protocol = 2; protocol <= NEWEST_PICKLE; protocol++) {
      if (source.has(0, "\u0080" + protocol)) {
        throw new IOException(
            "it is a Python pickle that torch.save did not write, which can run code and is never read;"
                + " in Python, save its arrays with numpy.savez");
      }
    }
    if (source.has(0, "\u0089HDF")) {
      throw new IOException("it is an HDF5 file; in Python, save its arrays with numpy.savez");
    }
  }

  /** Throws if a download has left something else in the place of a file. */
  public static void rejectPlaceholder(ByteSource source) throws IOException {
    if (source.has(0, "<!DOCTYPE html")
        || source.has(0, "<!doctype html")
        || source.has(0, "<html")) {
      throw new IOException("it is a web page; download the file itself, not the page about it");
    }
    if (source.has(0, "version https://git-lfs")) {
      throw new IOException("it is a Git LFS pointer; fetch the file itself with git lfs pull");
    }
  }
}
