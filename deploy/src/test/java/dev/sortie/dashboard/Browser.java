package dev.sortie.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.Needs;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.logging.LoggingPreferences;

/** The machine's own Chromium and its driver. Elements are named by CSS selectors. */
public final class Browser implements AutoCloseable {
  private static final int DESKTOP = 1280;
  private static final int PHONE = 390;
  private static final int HEIGHT = 800;

  private final ChromeDriver driver;
  private String site = "";

  /** What it downloads goes into the folder. */
  public Browser(Path folder) {
    Needs.tools("chromium", "chromedriver");
    var logs = new LoggingPreferences();
    logs.enable(LogType.BROWSER, Level.WARNING);
    var options =
        new ChromeOptions()
            .setBinary(onPath("chromium"))
            .setExperimentalOption("prefs", Map.of("download.default_directory", folder.toString()))
            .addArguments(
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--hide-scrollbars",
                "--disable-dev-shm-usage",
                "--no-proxy-server",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    options.setCapability(ChromeOptions.LOGGING_PREFS, logs);
    // With both programs named, Selenium downloads neither.
    var service = new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver"));
    driver = new ChromeDriver(service.withTimeout(Duration.ofMinutes(2)).build(), options);
    resize(DESKTOP, HEIGHT);
  }

  /** Later paths are of this server. */
  public void logIn(String url, String token) {
    // A page that stayed open would go on polling with the login that this one ends.
    driver.get("about:blank");
    site = url;
    open("/login?next=/healthz&token=" + token);
  }

  public void open(String path) {
    driver.get(site + path);
  }

  /** With its query and fragment. */
  public String path() {
    return driver.getCurrentUrl().substring(site.length());
  }

  /** Waits for the element. */
  public WebElement find(String selector) {
    eventually(() -> driver.findElement(By.cssSelector(selector)));
    return driver.findElement(By.cssSelector(selector));
  }

  /** The visible text of each that is there now. */
  public List<String> texts(String selector) {
    String script =
        "return [...document.querySelectorAll(arguments[0])].filter(it => it.checkVisibility())"
            + ".map(it => (it.innerText ?? it.textContent).trim())";
    return ((List<?>) script(script, selector)).stream().map(Object::toString).toList();
  }

  /** Waits until the elements together have all these texts. */
  public void sees(String selector, String... parts) {
    eventually(() -> assertThat(String.join("\n", texts(selector))).as(selector).contains(parts));
  }

  /** Clicks the visible link or button with this text; in the open dialog, if there is one. */
  public void click(String label) {
    String script =
        "return [...(document.querySelector('dialog[open]') ?? document).querySelectorAll('a, button')]"
            + ".find(it => it.checkVisibility() && it.textContent.trim() === arguments[0])";
    eventually(
        () -> {
          Object found = script(script, label);
          assertThat(found).as("a link or button \"%s\"", label).isNotNull();
          ((WebElement) found).click();
        });
  }

  /** Chooses an option of a select by its value. */
  public void choose(String selector, String value) {
    find("%s option[value='%s']".formatted(selector, value)).click();
  }

  /** To whatever has the focus. */
  public void press(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  public Actions mouse() {
    return new Actions(driver);
  }

  public Object script(String code, Object... arguments) {
    return driver.executeScript(code, arguments);
  }

  public void eventually(ThrowingRunnable check) {
    await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(Long.getLong("sortie.patience", 120)))
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(check);
  }

  /**
   * The console's errors and warnings since the last call. They include whatever breaks the content
   * policy, and each request that has failed.
   */
  public List<String> complaints() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::getMessage)
        // Chromium asks for it where it shows plain text, as after a login here.
        .filter(message -> !message.contains("/favicon.ico"))
        .toList();
  }

  /** Takes the complaint about a request that was meant to fail. */
  public void expectStatus(int status) {
    assertThat(complaints()).isNotEmpty().allMatch(it -> it.contains("status of " + status));
  }

  /**
   * Checks that the page fits a phone's width. With {@code -Dsortie.screenshots=FOLDER} it also
   * saves the whole page at that width and a desktop's, light and dark.
   */
  public void screenshots(String name) {
    String folder = System.getProperty("sortie.screenshots");
    for (int width : new int[] {PHONE, DESKTOP}) {
      resize(width, HEIGHT);
      String excess = "const it = document.documentElement; return it.scrollWidth - innerWidth";
      eventually(() -> assertThat((Long) script(excess)).as("pixels too wide").isNotPositive());
      if (folder != null) {
        resize(
            width, Math.min(3000, (Long) script("return document.documentElement.scrollHeight")));
        save(Path.of(folder, "%s-%s-dark.png".formatted(name, width)), "dark");
        save(Path.of(folder, "%s-%s-light.png".formatted(name, width)), "light");
        resize(width, HEIGHT);
      }
    }
  }

  @Override
  public void close() {
    driver.quit();
  }

  private void save(Path file, String theme) {
    driver.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", theme))));
    driver.executeAsyncScript("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))");
    try {
      Files.createDirectories(file.getParent());
      Files.write(file, driver.getScreenshotAs(OutputType.BYTES));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void resize(int width, long height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  private static File onPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
        .map(folder -> new File(folder, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow();
  }
}
