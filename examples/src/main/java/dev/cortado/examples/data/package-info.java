/**
 * Finds a data set's files. {@code ClassFolders} splits a tree of images into {@code CorpusFiles},
 * and the options classes configure how text is parsed.
 */
@NullMarked
package dev.cortado.examples.data;

import org.jspecify.annotations.NullMarked;
