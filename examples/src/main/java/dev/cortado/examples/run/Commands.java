package dev.cortado.examples.run;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.TextOptions;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;

/** Runs a picocli command so that bad input gives one line, and no stack trace. */
public final class Commands {
  private Commands() {}

  /** Runs the command, and ends the JVM with its exit status. */
  public static void runAndExit(Object command, String... args) {
    // In the C locale, System.out would print a transcript's letters as question marks.
    PrintWriter stdout = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
    PrintWriter stderr = new PrintWriter(System.err, true, StandardCharsets.UTF_8);
    System.exit(run(command, stdout, stderr, args));
  }

  /** Runs the command and returns 0, or 1 for bad input, or 2 for a wrong command line. */
  public static int run(Object command, PrintWriter stdout, PrintWriter stderr, String... args) {
    CommandLine commandLine =
        new CommandLine(command)
            .setOut(stdout)
            .setErr(stderr)
            .setExpandAtFiles(false)
            .setParameterExceptionHandler(
                (error, _) -> fail(stderr, error.getMessage() + " (see --help)", ExitCode.USAGE))
            .setExecutionExceptionHandler(
                (error, _, _) -> {
                  if (error instanceof CortadoException refusal) {
                    return fail(stderr, TextOptions.messageOf(refusal), ExitCode.SOFTWARE);
                  }
                  throw error;
                });
    try {
      return commandLine.execute(args);
    } catch (OutOfMemoryError error) {
      return fail(stderr, "out of memory: " + error.getMessage(), ExitCode.SOFTWARE);
    } finally {
      releaseFolders(commandLine);
    }
  }

  private static void releaseFolders(CommandLine command) {
    for (Object mixin : command.getMixins().values()) {
      if (mixin instanceof RunOptions options) {
        options.releaseFolder();
      }
    }
    command.getSubcommands().values().forEach(Commands::releaseFolders);
  }

  /** Keeps line breaks and terminal escapes in a file's name from acting when it is printed. */
  public static String printable(String text) {
    return text.replaceAll("\\p{Cc}", " ");
  }

  private static int fail(PrintWriter stderr, String message, int status) {
    stderr.println("error: " + printable(message));
    return status;
  }
}
