package dev.sortie.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.api.StepContext;
import dev.sortie.api.StepType;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

public class PluginsTest {
  private static final String LISTING = "META-INF/services/" + StepType.class.getName();

  @TempDir Path folder;

  record None() {}

  record Odd(List<Thread> threads) {}

  abstract static class Type<S extends Record> implements StepType<S> {
    private final String name;
    private final Class<S> settings;

    Type(String name, Class<S> settings) {
      this.name = name;
      this.settings = settings;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public Class<S> settings() {
      return settings;
    }

    @Override
    public void run(S settings, StepContext context) {
      throw new AssertionError("loading a type runs nothing");
    }
  }

  public static final class Sound extends Type<None> {
    public Sound() {
      super("sound", None.class);
    }
  }

  public static final class Mpi extends Type<None> {
    public Mpi() {
      super("mpi", None.class);
    }
  }

  public static final class Jupyter extends Type<None> {
    public Jupyter() {
      super("jupyter", None.class);
    }
  }

  public static final class Misnamed extends Type<None> {
    public Misnamed() {
      super("./a b", None.class);
    }
  }

  public static final class Threaded extends Type<Odd> {
    public Threaded() {
      super("threaded", Odd.class);
    }
  }

  public static final class Throwing extends Type<None> {
    public Throwing() {
      super("throwing", None.class);
      throw new IllegalStateException("no licence");
    }
  }

  @Test
  void soundPluginAddsItsTypeBesideItsLibrary() throws IOException {
    StepTypes types =
        load(plugin("a b's.jar", "Sound"), jar("library.jar", Map.of("x.txt", new byte[1])));

    assertThat(types.problems()).isEmpty();
    assertThat(types.names()).contains("sound", "mpi");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Mpi      | has a step type "mpi", and so has Sortie itself
          Jupyter  | has a step type "jupyter", and so has Sortie itself
          Sound    | has a step type "sound", and so has
          Misnamed | has a step type named "./a b"
          Threaded | has wrong settings for "threaded": a setting cannot be a java.lang.Thread
          Throwing | no licence
          Missing  | PluginsTest$Missing not found
          None     | not a subtype
          """)
  void wrongPluginIsNamedAndTheOtherTypesStay(String type, String reason) throws IOException {
    File wrong = plugin("wrong one.jar", type);

    StepTypes types = load(plugin("sound.jar", "Sound"), wrong);

    assertThat(types.problems())
        .singleElement()
        .asString()
        .startsWith(wrong + ": ")
        .contains(reason);
    assertThat(types.names()).contains("sound");
    assertThat(types.find("mpi")).containsInstanceOf(dev.sortie.steps.mpi.Mpi.class);
    var request = new JobRequest(null, "steps: [{run: x}]", Map.of(), null, null, null);
    assertThatThrownBy(() -> new JobReader(types).read(request, folder, any -> true))
        .isInstanceOf(JobException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void jarWithNoListingIsNamed() throws IOException {
    File jar = jar("bare.jar", Map.of("x.txt", new byte[1]));

    assertThat(load(jar).problems()).singleElement().asString().contains(jar.getPath(), LISTING);
  }

  @Test
  void classForANewerJavaIsNamed() throws IOException {
    byte[] header = {(byte) 0xCA, (byte) 0xFE, (byte) 0xBA, (byte) 0xBE, 0, 0, 0, 120, 0, 1, 0, 0};
    File jar = jar("new.jar", Map.of(LISTING, "Future".getBytes(UTF_8), "Future.class", header));

    assertThat(load(jar).problems())
        .singleElement()
        .asString()
        .contains(jar.getPath(), "newer Java");
  }

  @Test
  void damagedJarWorksOrIsNamed() throws IOException {
    byte[] whole = Files.readAllBytes(plugin("whole.jar", "Sound").toPath());
    var random = new Random(4);
    for (int round = 0; round < 150; round++) {
      byte[] damaged =
          Arrays.copyOf(whole, round % 3 == 0 ? 1 + random.nextInt(whole.length) : whole.length);
      damaged[random.nextInt(damaged.length)] ^= (byte) (1 << random.nextInt(8));
      File jar = Files.write(folder.resolve(round + ".jar"), damaged).toFile();

      StepTypes types = load(jar);

      assertThat(types.names()).contains("mpi");
      if (!types.names().contains("sound")) {
        assertThat(types.problems()).isNotEmpty().allMatch(it -> it.startsWith(jar + ": "));
      }
    }
  }

  private File plugin(String name, String type) throws IOException {
    return jar(name, Map.of(LISTING, (getClass().getName() + "$" + type).getBytes(UTF_8)));
  }

  private File jar(String name, Map<String, byte[]> entries) throws IOException {
    Path file = folder.resolve(name);
    try (var jar = new JarOutputStream(Files.newOutputStream(file))) {
      for (var entry : entries.entrySet()) {
        jar.putNextEntry(new JarEntry(entry.getKey()));
        jar.write(entry.getValue());
      }
    }
    return file.toFile();
  }

  private static StepTypes load(File... jars) throws IOException {
    var urls = new ArrayList<URL>();
    for (File jar : jars) {
      urls.add(jar.toURI().toURL());
    }
    try (var loader =
        new URLClassLoader(urls.toArray(URL[]::new), PluginsTest.class.getClassLoader())) {
      return Plugins.load(loader, List.of(jars));
    }
  }
}
