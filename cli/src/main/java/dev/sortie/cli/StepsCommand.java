package dev.sortie.cli;

import dev.sortie.reader.JobException;
import dev.sortie.schema.Offer;
import dev.sortie.schema.Setting;
import dev.sortie.settings.Scalars;
import dev.sortie.settings.StepTypes;
import dev.sortie.view.Table;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "steps",
    description = "List the step types, those of your plugins too, or show the settings of some.")
final class StepsCommand implements Callable<Integer> {
  @Parameters(paramLabel = "TYPE", arity = "0..*", description = "Show this type's settings.")
  List<String> names = List.of();

  @Override
  public Integer call() throws JobException {
    List<Offer> offers = Offer.all(soundTypes());
    if (names.isEmpty()) {
      var table = new Table();
      table.row("TYPE", "DOES");
      offers.forEach(offer -> table.row(offer.name(), offer.does()));
      System.out.print(table);
    } else {
      System.out.print(
          String.join("\n", names.stream().map(name -> sheet(find(offers, name))).toList()));
    }
    return 0;
  }

  static StepTypes soundTypes() throws JobException {
    StepTypes types = StepTypes.installed();
    if (!types.problems().isEmpty()) {
      throw new JobException(types.problems());
    }
    return types;
  }

  private static Offer find(List<Offer> offers, String name) {
    return offers.stream()
        .filter(offer -> offer.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new WrongCall(
                    "There is no step type %s. `sortie steps` lists them."
                        .formatted(Scalars.quote(name))));
  }

  private static String sheet(Offer offer) {
    var table = new Table();
    table.row("KEY", "TAKES", "DEFAULT", "MEANING");
    for (Setting setting : Setting.of(offer)) {
      table.row(
          setting.path(),
          setting.takes(),
          setting.required() ? "required" : setting.fallback(),
          setting.doc());
    }
    String about = (offer.does() + " " + String.join(" ", offer.traits())).strip();
    return "%s: %s\n\n%s"
        .formatted(offer.name(), about, offer.keys().isEmpty() ? "It has no settings.\n" : table);
  }
}
