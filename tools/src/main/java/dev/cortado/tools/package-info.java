/**
 * The commands of {@code ./cortado}, built on picocli. They are not part of the library's API.
 *
 * <p>Start with {@link dev.cortado.tools.Main}, which lists them. A small command is one class
 * here, and {@code run}, {@code bench} and {@code opperf} have subpackages. To add a command, write
 * a {@code @Command} class, add it to {@code Main}'s subcommands and to docs/command-line.md, and
 * throw {@code CortadoException} for bad input.
 */
@NullMarked
package dev.cortado.tools;

import org.jspecify.annotations.NullMarked;
