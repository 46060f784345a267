/**
 * Text, tables and manifests. Start with {@link TableDecoder}. It gets the text from {@link
 * TextDecoder} and parses it into a {@link Grid} of {@link Row}s: JSON with {@link JsonRows}, and
 * CSV with {@link TableLayout}, which detects the separator, the {@link Quoting} and the header.
 * {@link TableNumbers} and {@link ManifestColumns} read a grid. Ambiguous content is never guessed
 * at: an {@link AmbiguityException} names the {@link TextSetting} that would decide it. {@link
 * ConllDecoder} reads the sentences of a CoNLL file, which is no grid.
 *
 * <p>To add a format:
 *
 * <ol>
 *   <li>Write a parser like {@link JsonRows}, which fills a {@link RowStore} and returns a grid.
 *   <li>Select it by its content in {@link TableDecoder}.
 *   <li>Add a sample to the tests' {@code MutationSamples}, and describe it in docs/data.md.
 * </ol>
 */
@NullMarked
package dev.cortado.io.internal.table;

import org.jspecify.annotations.NullMarked;
