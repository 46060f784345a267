package dev.cortado.io;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * Reads one kind of file of named arrays. Bad content is an IOException whose message is the
 * reason.
 */
interface ArrayReader {
  /** Tells from its first bytes whether the content is meant to be of this kind. */
  boolean recognises(Source source) throws IOException;

  /** Lists the arrays, whose names differ and whose sizes have been checked against the file. */
  List<StoredArray> list(Source source) throws IOException;

  /** Returns the arrays with any metadata. */
  default ArrayFile index(Source source) throws IOException {
    return ArrayFile.of(list(source), Map.of());
  }
}
