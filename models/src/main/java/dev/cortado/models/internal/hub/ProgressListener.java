package dev.cortado.models.internal.hub;

/** Follows downloads, on the threads that run them. */
public interface ProgressListener {
  /** Reports how many bytes are on disk. They equal the size only once the file is verified. */
  void update(String model, String file, long bytes, long size);

  /** Reports that a download stopped short of its size. */
  default void failed() {}
}
