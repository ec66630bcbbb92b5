package dev.sortie.cli;

import dev.sortie.api.Transport;
import dev.sortie.client.CloudFailure;
import dev.sortie.client.WrongCall;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.Threads;
import dev.sortie.engine.EngineFailure;
import dev.sortie.job.Job;
import dev.sortie.reader.JobException;
import dev.sortie.run.Json;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.settings.PluginFailure;
import dev.sortie.store.StoreFailure;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code sortie} command. */
@Command(
    name = "sortie",
    description = "Runs multi-node training jobs and cluster benchmarks from one YAML file.",
    synopsisSubcommandLabel = "COMMAND",
    versionProvider = Main.Version.class)
public final class Main {
  static final int FAILED = 1;
  static final int WRONG = 2;
  static final int REGRESSED = 3;
  static final int BAD_NODES = 4;

  static final String RUN_TO_CHANGE = "The run's id, or latest for your last run.";
  static final String RUN_TO_READ = "The run's id, or its start. Default: latest, your last run.";

  private static final List<Class<?>> COMMANDS =
      List.of(
          InitCommand.class,
          RunCommand.class,
          CheckCommand.class,
          ListCommand.class,
          StatusCommand.class,
          WaitCommand.class,
          CancelCommand.class,
          RetryCommand.class,
          ExtendCommand.class,
          LogsCommand.class,
          FetchCommand.class,
          RemoveCommand.class,
          PruneCommand.class,
          ResultsCommand.class,
          CompareCommand.class,
          AcceptCommand.class,
          ReportCommand.class,
          NodesCommand.class,
          ScheduleCommand.class,
          UpCommand.class,
          ExecCommand.class,
          SshCommand.class,
          CopyCommand.class,
          ForwardCommand.class,
          DownCommand.class,
          ClustersCommand.class,
          QueueCommand.class,
          OffersCommand.class,
          CostCommand.class,
          GcCommand.class,
          DashboardCommand.class,
          ServeCommand.class,
          TokenCommand.class,
          ServerCommand.class,
          WorkerCommand.class,
          DoctorCommand.class,
          StepsCommand.class,
          ProvidersCommand.class,
          SchemaCommand.class,
          CompletionCommand.class);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  public static void main(String[] arguments) {
    Threads.POOL.execute(() -> warmUp(List.of(arguments)));
    int status = parser(arguments).execute(arguments);
    System.out.flush();
    System.exit(status);
  }

  /** Nearly every command needs this, and it takes about as long as picocli does meanwhile. */
  private static void warmUp(List<String> arguments) {
    var unused = Json.MAPPER.writerFor(Job.class);
    if (arguments.contains("--cluster")) {
      Json.MAPPER.readerFor(NamedCluster.class);
    }
    Json.MAPPER.readerFor(RunRecord.class);
  }

  /** Modelling a command takes time, so where the first word names one it is the only one known. */
  static CommandLine parser(String... arguments) {
    String first = arguments.length == 0 ? "" : arguments[0];
    var parser = new CommandLine(new Main());
    COMMANDS.stream()
        .filter(command -> command.getAnnotation(Command.class).name().equals(first))
        .findFirst()
        .<List<Class<?>>>map(List::of)
        .orElse(COMMANDS)
        .forEach(parser::addSubcommand);
    return parser.setExpandAtFiles(false).setExecutionExceptionHandler(Main::explain);
  }

  /** Only what was not foreseen gets a stack trace. */
  private static int explain(Exception failure, CommandLine command, ParseResult parsed)
      throws Exception {
    if (failure instanceof JobException || failure instanceof WrongCall) {
      System.err.println(failure.getMessage());
      return WRONG;
    }
    if (failure instanceof EngineFailure
        || failure instanceof StoreFailure
        || failure instanceof ClusterFailure
        || failure instanceof Transport.Refused
        || failure instanceof PluginFailure
        || failure instanceof CloudFailure) {
      System.err.println(failure.getMessage());
    } else if (failure instanceof IOException) {
      System.err.println(failure);
    } else {
      throw failure;
    }
    return FAILED;
  }

  /** The version that the build wrote into the jar. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"sortie " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
