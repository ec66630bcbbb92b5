package dev.sortie.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.api.Capability;
import dev.sortie.api.LocalFiles;
import dev.sortie.api.Provider;
import dev.sortie.api.ProviderContext;
import dev.sortie.api.ProviderType;
import dev.sortie.api.SecretName;
import dev.sortie.api.StepContext;
import dev.sortie.api.StepType;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.ClusterKeys;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.reader.Key;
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
import java.util.Optional;
import java.util.Random;
import java.util.Set;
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

  public static final class Share extends Type<None> {
    public Share() {
      super("share", None.class);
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

  record Counted(int count) {}

  record Inner(List<LocalFiles> files) {}

  record WithFiles(Optional<Inner> inner) {}

  record WithSecret(@SecretName String token) {}

  abstract static class Place<S extends Record> implements ProviderType<S> {
    private final String name;
    private final Class<S> settings;

    Place(String name, Class<S> settings) {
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
    public Set<Capability> capabilities(S settings) {
      return Set.of();
    }

    @Override
    public Provider open(S settings, ProviderContext context) {
      throw new AssertionError("loading a provider opens nothing");
    }
  }

  public static final class SoundPlace extends Place<None> {
    public SoundPlace() {
      super("sound", None.class);
    }
  }

  public static final class Ssh extends Place<None> {
    public Ssh() {
      super("ssh", None.class);
    }
  }

  public static final class Capital extends Place<None> {
    public Capital() {
      super("Cloud", None.class);
    }
  }

  public static final class ThreadedPlace extends Place<Odd> {
    public ThreadedPlace() {
      super("a", Odd.class);
    }
  }

  public static final class Counting extends Place<Counted> {
    public Counting() {
      super("a", Counted.class);
    }
  }

  public static final class Uploading extends Place<WithFiles> {
    public Uploading() {
      super("a", WithFiles.class);
    }
  }

  public static final class Secretive extends Place<WithSecret> {
    public Secretive() {
      super("a", WithSecret.class);
    }
  }

  @Test
  void jarWithOnlyAProviderIsAPlugin() throws IOException {
    File jar = provider("place.jar", "SoundPlace");

    assertThat(load(jar).problems()).isEmpty();
    assertThat(load(jar, plugin("step of that name.jar", "Sound")).problems()).isEmpty();
    assertThat(providers(jar).names())
        .containsExactly("local", "ssh", "ec2", "slurm", "kubernetes", "sound");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Ssh           | has a provider "ssh", and so has Sortie itself
          SoundPlace    | has a provider "sound", and so has
          Capital       | has a provider named "Cloud"
          ThreadedPlace | a setting cannot be a java.lang.Thread
          Counting      | "count" is a key of every cluster
          Uploading     | cannot be LocalFiles
          Secretive     | cannot be a @SecretName
          Missing       | PluginsTest$Missing not found
          Sound         | not a subtype
          """)
  void wrongProviderIsNamedAndTheOthersStay(String type, String reason) throws IOException {
    File sound = provider("sound.jar", "SoundPlace");
    File wrong = provider("wrong one.jar", type);

    assertThat(load(sound, wrong).problems())
        .singleElement()
        .asString()
        .startsWith(wrong + ": ")
        .contains(reason);
    assertThat(providers(wrong, sound).names())
        .containsExactly("local", "ssh", "ec2", "slurm", "kubernetes", "sound");
  }

  @Test
  void keysOfEveryClusterAreReserved() {
    assertThat(ProviderTypes.RESERVED_KEYS)
        .containsAll(ClusterKeys.ANY.stream().map(Key::name).toList());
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
  void pluginOutranksANewerBuiltInTypeButNotAnotherPlugin() throws IOException {
    StepTypes types = load(plugin("share.jar", "Share"));

    assertThat(types.problems()).isEmpty();
    assertThat(types.find("share")).containsInstanceOf(Share.class);
    assertThat(load(plugin("one.jar", "Share"), plugin("two.jar", "Share")).problems())
        .singleElement()
        .asString()
        .contains("two.jar", "one.jar");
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

  private File provider(String name, String type) throws IOException {
    String listing = "META-INF/services/" + ProviderType.class.getName();
    return jar(name, Map.of(listing, (getClass().getName() + "$" + type).getBytes(UTF_8)));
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
    try (var loader = loader(jars)) {
      return Plugins.load(loader, List.of(jars));
    }
  }

  private static ProviderTypes providers(File... jars) throws IOException {
    try (var loader = loader(jars)) {
      return Plugins.providers(loader);
    }
  }

  private static URLClassLoader loader(File... jars) throws IOException {
    var urls = new ArrayList<URL>();
    for (File jar : jars) {
      urls.add(jar.toURI().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), PluginsTest.class.getClassLoader());
  }
}
