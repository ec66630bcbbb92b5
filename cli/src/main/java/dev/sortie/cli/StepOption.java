package dev.sortie.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The option that picks some of a job's steps. */
final class StepOption {
  @Option(
      names = "--step",
      paramLabel = "ID",
      description =
          "After setup, run only this step and what it cannot do without. May be repeated.")
  List<String> ids = new ArrayList<>();
}
