package dev.sortie.upload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.api.StepFailure;
import dev.sortie.cluster.local.LocalProvider;
import dev.sortie.command.Caller;
import dev.sortie.command.Link;
import dev.sortie.command.NodeFiles;
import dev.sortie.command.Workspace;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Machine;
import dev.sortie.store.Store;
import dev.sortie.store.internal.TransferMeter;
import dev.sortie.upload.internal.UploadOrder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Uploads into a real folder, through the node's own scripts. */
class MirrorTest {
  private final List<String> warnings = new ArrayList<>();
  @TempDir Path folder;
  @AutoClose private Link link;
  private NodeFiles node;
  private Store store;
  private Path project;
  private Path work;
  private Path dataset;

  @BeforeEach
  void prepare() throws Exception {
    var machine = new Machine("local", "127.0.0.1", "127.0.0.1", "", null);
    link = new Link(new LocalProvider(1, System.getenv()).transport(machine));
    Caller caller = Caller.inPassing(link, 0);
    var place = new Workspace.Place("key", 0, 0, "", false);
    ClusterNode prepared = Workspace.prepare(caller, place, machine, folder + "/run", "");
    node = new NodeFiles(caller, "key", prepared);
    store = new Store(folder.resolve("store"));
    project = folder.resolve("project");
    work = Path.of(prepared.workDirectory());
    dataset = folder.resolve("dataset");
    write(dataset, "a", "precious");
  }

  @Test
  void workFolderIsTheUploadAfterAnyChangeOfFilesLinksAndFolders() throws Exception {
    var random = new Random(16);
    for (int round = 0; round < 15; round++) {
      fill(project, random, 0);
      mirror();
      assertThat(tree(work)).as("round %s", round).isEqualTo(tree(project));
      PathUtils.deleteDirectory(project);
    }
    assertThat(tree(dataset)).isEqualTo(Map.of("a", "precious"));
    assertThat(warnings).isEmpty();
  }

  @Test
  void whatCommandsWroteStays() throws Exception {
    for (String name : List.of("model/__init__.py", "model.pt", "train.py")) {
      write(project, name, "sent");
    }
    mirror();
    write(work, "model/cache", "made");
    write(work, "model.pt", "trained");
    PathUtils.deleteDirectory(project);
    write(project, "model.py", "sent");

    assertThat(mirror()).isEqualTo(new Snapshot.Mirrored(1, 2));
    assertThat(tree(work)).containsOnlyKeys("model", "model/cache", "model.pt", "model.py");
    assertThat(warnings).singleElement().asString().endsWith("has changed it: model.pt");
  }

  @Test
  void nothingIsRemovedThroughALinkThatACommandMade() throws Exception {
    write(project, "data/a", "precious");
    mirror();
    PathUtils.deleteDirectory(work.resolve("data"));
    Files.createSymbolicLink(work.resolve("data"), dataset);
    PathUtils.deleteDirectory(project.resolve("data"));

    mirror();

    assertThat(work.resolve("data/a")).hasContent("precious");
  }

  @Test
  void linkInTheWayIsReplacedInTheWorkFolderAndRefusedElsewhere() throws Exception {
    write(project, "data/a", "mine");
    Path elsewhere = Files.createDirectory(folder.resolve("elsewhere"));
    Files.createSymbolicLink(work.resolve("data"), dataset);
    Files.createSymbolicLink(elsewhere.resolve("data"), dataset);

    assertThatThrownBy(() -> snapshot().send(store, node, elsewhere.toString(), true))
        .hasMessageContaining("elsewhere/data is a symbolic link");
    assertThatThrownBy(() -> snapshot().send(store, node, ".", false))
        .hasMessageContaining("never writes through");
    mirror();

    assertThat(tree(work)).containsEntry("data/a", "mine");
    assertThat(dataset.resolve("a")).hasContent("precious");
    assertThat(warnings).singleElement().asString().contains("symbolic link data");
  }

  private Snapshot snapshot() throws IOException {
    return Snapshot.take(store, project, folder, List.of("."));
  }

  private Snapshot.Mirrored mirror() throws IOException, StepFailure {
    var order =
        new UploadOrder(store, ".", true, true, false, null, warnings::add, TransferMeter.silent());
    return snapshot().sendTo(List.of(node), order).get(0);
  }

  private void fill(Path place, Random random, int depth) throws IOException {
    Files.createDirectories(place);
    for (String name : List.of("a", "-b c", "[*]")) {
      switch (random.nextInt(depth < 2 ? 5 : 3)) {
        case 0 -> write(place, name, "version " + random.nextInt(2));
        case 1 -> Files.createSymbolicLink(place.resolve(name), dataset);
        case 2 -> {}
        default -> fill(place.resolve(name), random, depth + 1);
      }
    }
  }

  private static void write(Path root, String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.writeString(root.resolve(name), text);
  }

  private static Map<String, String> tree(Path root) throws IOException {
    var tree = new TreeMap<String, String>();
    try (var paths = Files.walk(root)) {
      for (Path path : paths.skip(1).toList()) {
        tree.put(
            root.relativize(path).toString(),
            Files.isSymbolicLink(path)
                ? "link"
                : Files.isDirectory(path) ? "folder" : Files.readString(path));
      }
    }
    return tree;
  }
}
