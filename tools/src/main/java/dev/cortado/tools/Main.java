package dev.cortado.tools;

import dev.cortado.examples.run.BaseCommand;
import dev.cortado.examples.run.Commands;
import dev.cortado.tools.bench.BenchCommand;
import dev.cortado.tools.opperf.OpPerfCommand;
import dev.cortado.tools.run.RunCommand;
import dev.cortado.tools.run.TuneCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point of {@code ./cortado COMMAND}. The launcher starts examples and JShell itself. */
@Command(
    name = "cortado",
    customSynopsis = {
      "cortado example NAME [OPTION...]   run an example; without NAME, list them",
      "       cortado File.java [ARG...]         run a program that uses Cortado",
      "       cortado shell [FILE...]            open JShell, with Cortado imported",
      "       cortado COMMAND [OPTION...]        see cortado COMMAND --help",
      "       cortado --java-home                print the JDK that is used",
      "       cortado --class-path               print the class path, for javac",
      "       cortado --spark-jars               print the folder for spark-submit",
      ""
    },
    footer =
        "%nCORTADO_OPTS holds further flags for the JVM, and CORTADO_CLASSPATH further jars%nand folders of classes.",
    subcommands = {
      BenchCommand.class,
      DoctorCommand.class,
      InspectCommand.class,
      NgramCommand.class,
      OpPerfCommand.class,
      OperatorsCommand.class,
      RunCommand.class,
      TuneCommand.class
    })
public final class Main extends BaseCommand implements Runnable {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  Main() {}

  /** Runs a command. The exit status is 2 for a wrong command line and 1 for another failure. */
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return Commands.commandLine(new Main(), "cortado: ", false);
  }

  @Override
  public void run() {
    parser().usage(out());
  }
}
