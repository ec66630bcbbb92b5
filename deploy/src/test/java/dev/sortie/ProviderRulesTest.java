package dev.sortie;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.sortie.settings.ProviderTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Sortie knows a provider by its capabilities, never by its name. */
class ProviderRulesTest {
  private static final JavaClasses SORTIE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.sortie");

  private static final String SETTINGS =
      "dev\\.sortie\\.job\\.(Machines\\$(Local|Ssh|Slurm|Kubernetes|Ec2|Release|Connect|Login)|Pool|Surroundings).*";
  private static final String EC2_RECORDS =
      "dev\\.sortie\\.(run\\.(Claim|Blueprint|Placement|Placed)|rules\\.Capacity)(\\$.*)?";

  /** The exceptions are released types that runs of format 1 still need. */
  @Test
  void workflowsNameNoProvider() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "dev.sortie.workflow", "dev.sortie.workflow.internal", "dev.sortie.rules")
        .and()
        .haveNameNotMatching(".*\\.(ClusterActivities|KeeperActivities|Capacity)")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(SETTINGS + "|" + EC2_RECORDS)
        .check(SORTIE);
  }

  @Test
  void workflowsSpellNoProvidersName() throws IOException {
    var names =
        ProviderTypes.installed().all().stream().map(type -> '"' + type.name() + '"').toList();
    try (var files = Files.walk(Path.of("../workflows/src/main/java/dev/sortie/workflow"))) {
      assertThat(files.filter(Files::isRegularFile))
          .isNotEmpty()
          .allSatisfy(file -> assertThat(file).content().doesNotContain(names));
    }
  }

  /**
   * The session and the two adapters have the activities of format 1, and the client's two classes
   * have gc and offers. The server's {@code JobNeeds} must see each setting that a runner needs
   * leave for.
   */
  @Test
  void onlyAProviderAndItsReaderKnowItsClasses() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "dev.sortie.cluster..",
            "dev.sortie.timer",
            "dev.sortie.reader",
            "dev.sortie.job",
            "dev.sortie.workflow.frozen")
        .and()
        .haveNameNotMatching(
            ".*\\.(Capacity|Session|ClusterAdapter|KeeperAdapter|ProviderSpecifics|OffersClient|ClassArchiveWarmup|InProcessWorker|JobNeeds)")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            SETTINGS + "|dev\\.sortie\\.cluster\\.(local|ssh|slurm|kubernetes|ec2)\\..*")
        .check(SORTIE);
  }
}
