package dev.sortie.e2e;

import static dev.sortie.rig.SshUser.login;
import static dev.sortie.rig.SshUser.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sortie.api.Transport;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.AccessRefused;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.SshUser;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** SSH as people have it: their configuration, keys and known hosts, against real sshd. */
@Timeout(180)
class SshIT {
  private static final String ONE = Lab.address(1);
  private static final String TWO = Lab.address(2);

  @AutoClose private static Lab lab;
  private static int lastPort = 2200;
  private SshUser user;

  @BeforeAll
  static void boot() {
    lab = new Lab(2);
  }

  @BeforeEach
  void logIn(@TempDir Path folder) throws IOException {
    user = new SshUser(folder.resolve("my home"));
  }

  @AfterEach
  void logOut() {
    user.close();
  }

  @Test
  @Quick
  void aliasesIncludeAndMatchAreFollowed() throws Exception {
    Files.copy(lab.key(), user.file("key for ubuntu"));
    user.write("config.d/lab", "Host gpu\n  HostName %s\n  Port %d\n".formatted(ONE, sshd("")));
    user.write(
        "config",
        """
        Include config.d/*
        Match host 10.77.* exec "test $SITE = lab"
          User ubuntu
          IdentityFile "~/.ssh/key for %r"
        """);
    user.variables().put("SITE", "lab");
    assertThat(run(user.reach("gpu"), "echo $USER ${SSH_CONNECTION##* }"))
        .isEqualTo("ubuntu " + lastPort);
  }

  @Test
  void brokenConfigurationIsQuoted() throws Exception {
    user.write("config", "Hots gpu\n");
    assertThatThrownBy(() -> user.reach("gpu"))
        .isInstanceOf(ClusterFailure.class)
        .hasMessageContainingAll("line 1", "hots");
  }

  @Test
  void withoutOpenSshTheDefaultsApplyAndErrorsSayTheConfigurationWasNotRead() throws Exception {
    user.variables().put("PATH", "/nowhere");
    user.write("config", "User ubuntu\n");
    Files.copy(lab.key(), user.file("id_ed25519"));
    assertThat(hostname(user.reach("ubuntu@" + ONE))).isEqualTo("node1");
    assertThat(user.file("known_hosts")).content().startsWith(ONE + " ssh-ed25519 ");
    refusal(user.reach(ONE)).hasMessageContaining("config was not read");
  }

  @Test
  void ipv6LiteralsWorkBareAndInBrackets() throws Exception {
    Needs.that(Files.exists(Path.of("/proc/net/if_inet6")), "IPv6");
    Program.start("ip", "address", "add", "fd77::1/64", "dev", "br0", "nodad").succeeds();
    lab.root(1, "ip address add fd77::11/64 dev ens5 nodad");
    assertThat(hostname(reach("fd77::11"))).isEqualTo("node1");
    assertThat(hostname(reach("ubuntu@[fd77::11]:" + sshd("")))).isEqualTo("node1");
    assertThat(hostname(user.reach("::1", login("ubuntu", lab.key(), "ubuntu@[fd77::11]:22"))))
        .isEqualTo("node1");
  }

  @Test
  void proxyCommandRunsInTheUsersShellAndEndsWithTheConnection() throws Exception {
    user.variables().put("GATE", "ubuntu@" + TWO);
    user.write(
        "config",
        """
        Host behind
          HostName localhost
          ProxyCommand ssh -F /dev/null -o UserKnownHostsFile=%s -i %s -W %%h:%%p $GATE
        """
            .formatted(lab.knownHosts(), lab.key()));
    var transport = reach("behind");
    assertThat(hostname(transport)).isEqualTo("node2");
    assertThat(proxies()).isOne();
    transport.close();
    await().until(() -> proxies() == 0);
  }

  @Test
  void failingProxyCommandIsQuoted() throws Exception {
    user.write("config", "ProxyCommand sh -c 'echo %h is not connected >&2; exit 3'\n");
    notUp(reach("i-0abc")).hasMessageContaining("ProxyCommand said: i-0abc is not connected");
  }

  @Test
  @Quick
  void chainsOfJumpHostsAreFollowedFromTheConfigurationAndTheJob() throws Exception {
    lab.root(2, "/usr/sbin/sshd -p 2100 -o AllowUsers=ubuntu@" + ONE);
    user.write(
        "config",
        """
        Host listed nested
          HostName localhost
        Host listed
          ProxyJump outer,%2$s
        Host nested
          ProxyJump inner
        Host inner
          ProxyJump outer
        Host inner %2$s
          HostName %2$s
          Port 2100
        Host outer
          HostName %1$s
        Host *
          User ubuntu
          IdentityFile %3$s
        """
            .formatted(ONE, TWO, lab.key()));
    assertThat(hostname(user.reach("listed"))).isEqualTo("node2");
    assertThat(hostname(user.reach("nested"))).isEqualTo("node2");
    assertThat(hostname(user.reach("localhost", login(null, null, ONE, TWO)))).isEqualTo("node2");
    refusal(user.reach("localhost", login(null, null, TWO)))
        .hasMessageStartingWith("the jump host " + TWO);
  }

  @Test
  void jumpHostThatForbidsForwardingDiffersFromATargetThatIsDown() throws Exception {
    String strict = "ubuntu@%s:%d".formatted(ONE, sshd("-o AllowTcpForwarding=no"));
    refusal(user.reach(TWO, login("ubuntu", lab.key(), strict)))
        .hasMessageContaining("AllowTcpForwarding");
    notUp(user.reach(TWO + ":9", login("ubuntu", lab.key(), "ubuntu@" + ONE)))
        .hasMessageContainingAll("from the jump host", "Connection refused");
  }

  @Test
  void jumpHostThatLeadsToItselfIsRefused() throws Exception {
    user.write("config", "Host a\n ProxyJump b\nHost b\n ProxyJump a\n");
    refusal(reach("a")).hasMessageContaining("ProxyJump that applies to itself");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-t ed25519",
        "-t rsa -b 2048",
        "-t rsa -b 2048 -m PEM",
        "-t rsa -b 2048 -m PKCS8",
        "-t ecdsa",
        "-t ecdsa -b 521 -m PEM"
      })
  void keysOfEveryKindWorkFromAFileAndFromTheAgent(String kind) throws Exception {
    Path key = authorized(user.newKey("100% $my.pem", kind.split(" ")));
    Files.delete(Path.of(key + ".pub"));
    assertThat(hostname(user.reach(ONE, login("ubuntu", key)))).isEqualTo("node1");
    user.addToAgent(key);
    assertThat(hostname(user.reach("ubuntu@" + ONE))).isEqualTo("node1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-t ed25519", "-t rsa -b 2048 -m PEM"})
  void keyThatWasSavedOnWindowsWorks(String kind) throws Exception {
    Path key = authorized(user.newKey("key", kind.split(" ")));
    Files.writeString(key, "\uFEFF" + Files.readString(key).strip().replace("\n", "\r\n"));
    assertThat(hostname(user.reach(ONE, login("ubuntu", key)))).isEqualTo("node1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"RFC4716", "PEM"})
  void keyWithAPassphraseNeedsTheAgent(String format) throws Exception {
    Path plain = authorized(user.newKey("plain", "-t", "ecdsa"));
    Path locked = Files.copy(plain, user.file("locked"), StandardCopyOption.COPY_ATTRIBUTES);
    Program.start("ssh-keygen", "-p", "-m", format, "-N", "a passphrase", "-f", locked.toString())
        .succeeds();
    refusal(user.reach(ONE, login("ubuntu", locked))).hasMessageContaining("ssh-add " + locked);
    user.addToAgent(plain);
    assertThat(hostname(user.reach(ONE, login("ubuntu", locked)))).isEqualTo("node1");
  }

  @Test
  void crowdedAgentIsNarrowedByIdentitiesOnlyOrByKey() throws Exception {
    for (int i = 0; i < 7; i++) {
      user.addToAgent(user.newKey("other" + i));
    }
    user.write("config", "User ubuntu\nIdentityFile " + lab.key());
    refusal(user.reach(ONE)).hasMessageContaining("IdentitiesOnly");
    assertThat(hostname(reach(ONE))).isEqualTo("node1");
    user.addToAgent(lab.key());
    user.write("config", "User ubuntu\nIdentitiesOnly yes\nIdentityFile " + lab.key() + ".pub");
    assertThat(hostname(user.reach(ONE))).isEqualTo("node1");
  }

  @Test
  void agentThatIsGoneDoesNotStandInTheWay() throws Exception {
    user.variables().put("SSH_AUTH_SOCK", user.file("gone").toString());
    assertThat(hostname(reach(ONE))).isEqualTo("node1");
    refusal(user.reach("ubuntu@" + ONE))
        .hasMessageContainingAll("no key to offer", "does not answer");
  }

  @Test
  void certificatesWorkForUsersAndHosts() throws Exception {
    Path authority = user.newKey("authority");
    Path key = user.newKey("key");
    Path hostKey = user.newKey("host");
    SshUser.certify(authority, key, "-1h:+1h");
    Program.start(
            "ssh-keygen", "-s", authority.toString(), "-I", "it", "-h", "-n", ONE, hostKey + ".pub")
        .succeeds();
    for (String name : new String[] {"authority.pub", "host", "host-cert.pub"}) {
      lab.root(
          1,
          "umask 77; echo '%s' >/etc/ssh/%s"
              .formatted(Files.readString(user.file(name)).strip(), name));
    }
    String host =
        ONE
            + ":"
            + sshd(
                "-h /etc/ssh/host -c /etc/ssh/host-cert.pub -o TrustedUserCAKeys=/etc/ssh/authority.pub");
    user.write("config", "StrictHostKeyChecking yes\n");
    user.write("known_hosts", "@cert-authority * " + Files.readString(user.file("authority.pub")));
    assertThat(hostname(user.reach(host, login("ubuntu", key)))).isEqualTo("node1");
    user.addToAgent(key);
    assertThat(hostname(user.reach("ubuntu@" + host))).isEqualTo("node1");
    user.write("known_hosts", "@cert-authority * " + Files.readString(user.file("key.pub")));
    refusal(user.reach("ubuntu@" + host)).hasMessageContaining("is not known");
  }

  /** The files are those left beside the certificate; a key that is there has a passphrase. */
  @ParameterizedTest
  @CsvSource({
    "ed25519, CertificateFile ~/.ssh/key-cert.pub, ''",
    "rsa, CertificateFile ~/.ssh/key-cert.pub, ''",
    "ecdsa, IdentityFile ~/.ssh/key, ''",
    "ed25519, IdentityFile ~/.ssh/key;IdentitiesOnly yes, key key.pub",
    "ed25519, IdentityFile ~/.ssh/key.pub;IdentitiesOnly yes, key.pub",
    "ed25519, IdentityFile ~/.ssh/key-cert.pub;IdentitiesOnly yes, ''"
  })
  void certificateOnDiskIsSignedForByItsKeyInTheAgent(String type, String config, String files)
      throws Exception {
    Path authority = user.newKey("authority");
    Path key = user.newKey("key", "-t", type);
    lab.root(
        1,
        "echo 'cert-authority %s' >>~ubuntu/.ssh/authorized_keys"
            .formatted(Files.readString(user.file("authority.pub")).strip()));
    user.addToAgent(key);
    SshUser.certify(authority, key, "-1h:+1h");
    Program.start("ssh-keygen", "-p", "-a1", "-N", "a passphrase", "-f", key.toString()).succeeds();
    for (String name : List.of("key", "key.pub")) {
      if (!List.of(files.split(" ", -1)).contains(name)) {
        Files.delete(user.file(name));
      }
    }
    user.write("config", config.replace(';', '\n'));
    assertThat(hostname(user.reach("ubuntu@" + ONE))).isEqualTo("node1");
  }

  @Test
  void wrongKeyOrUserIsRefusedByName() throws Exception {
    Path wrong = user.newKey("wrong");
    refusal(user.reach(ONE, login("ubuntu", wrong)))
        .hasMessage(
            "%s refused the login as \"ubuntu\" with %s. Check `user` and `key`.", ONE, wrong);
    refusal(reach("nobody-here@" + ONE)).hasMessageContaining("as \"nobody-here\"");
  }

  @Test
  void loginThatStartsNoBashIsRefusedWithWhatItSaid() throws Exception {
    Path key = user.newKey("key");
    // As Ubuntu's cloud images turn root away.
    lab.root(
        1,
        "echo 'command=\"echo Please login as the user ubuntu.; exit 142\" %s' >>~ubuntu/.ssh/authorized_keys"
            .formatted(Files.readString(user.file("key.pub"))));
    refusal(user.reach(ONE, login("ubuntu", key)))
        .hasMessageContainingAll("exit status 142", "It said: Please login as the user ubuntu.");
    refusal(reach(ONE + ":" + sshd("-o SetEnv=PATH=/nowhere")))
        .hasMessageContainingAll("did not start bash", "bash: command not found");
    refusal(reach(ONE + ":" + sshd("-o ForceCommand=dash")))
        .hasMessageContaining("starts another shell");
  }

  @Test
  void agentThatWillNotSignIsARefusal() throws Exception {
    // This agent may not ask for the confirmation.
    user.addToAgent(lab.key(), "-c");
    refusal(user.reach("ubuntu@" + ONE)).hasMessageContaining("would not sign");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PubkeyAuthentication=no", "AuthenticationMethods=publickey,password"})
  void hostThatWantsAPasswordIsRefusedSayingSo(String option) throws Exception {
    refusal(reach(ONE + ":" + sshd("-o PasswordAuthentication=yes -o " + option)))
        .hasMessageContaining("answers no prompt for a password");
  }

  @Test
  void hostWithOnlyObsoleteAlgorithmsIsRefused() throws Exception {
    refusal(reach(ONE + ":" + sshd("-o KexAlgorithms=diffie-hellman-group1-sha1")))
        .hasMessageContaining("no matching key exchange method");
  }

  @Test
  void portThatAcceptsAndSaysNothingIsNotUpYet() throws Exception {
    user.write("config", "ConnectTimeout 1\n");
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      notUp(reach("127.0.0.1:" + silent.getLocalPort()))
          .hasMessageContaining("said nothing for 1 s");
    }
  }

  @Test
  void serverThatIsNotSshdIsQuoted() throws Exception {
    user.write("config", "ProxyCommand printf 'HTTP/1.1 400 Bad Request\\r\\n\\r\\n'\n");
    notUp(reach("web")).hasMessageContaining("it said \"HTTP/1.1 400 Bad Request\"");
  }

  @Test
  void keyThatIsKnownForPort22IsGoodForAnother() throws Exception {
    user.write("config", "StrictHostKeyChecking yes\n");
    String host = ONE + ":" + sshd("");
    refusal(reach(host)).hasMessageContaining("StrictHostKeyChecking is on");
    Files.copy(lab.knownHosts(), user.file("known_hosts"));
    assertThat(hostname(reach(host))).isEqualTo("node1");
  }

  @Test
  void relativePathsStartInTheShellsFolder() throws Exception {
    user.variables().put("PWD", lab.key().getParent().toString());
    user.write("config", "Match exec \"test -f key\"\n User ubuntu\n IdentityFile key\n");
    assertThat(hostname(user.reach(ONE))).isEqualTo("node1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"no", "yes"})
  @Quick
  void newHostKeyIsRecordedSoThatSshAcceptsIt(String hashed) throws Exception {
    user.write("config", "HashKnownHosts " + hashed);
    user.write("known_hosts", "# no final newline");
    int port = sshd("");
    assertThat(hostname(reach(ONE + ":" + port))).isEqualTo("node1");
    assertThat(hostname(reach(ONE + ":" + port))).isEqualTo("node1");
    assertThat(Files.readAllLines(user.file("known_hosts")))
        .hasSize(2)
        .last()
        .asString()
        .startsWith(hashed.equals("yes") ? "|1|" : "[");
    Program.start(
            "ssh",
            "-F",
            "/dev/null",
            "-o",
            "StrictHostKeyChecking=yes",
            "-o",
            "UserKnownHostsFile=\"" + user.file("known_hosts") + "\"",
            "-i",
            lab.key().toString(),
            "-p",
            Integer.toString(port),
            "ubuntu@" + ONE,
            "true")
        .succeeds();
  }

  @Test
  void changedHostKeyIsRefusedUntilTheRemedyIsRun() throws Exception {
    user.newKey("old");
    user.write("config", "StrictHostKeyChecking no\n");
    Path file = user.write("known_hosts", ONE + " " + Files.readString(user.file("old.pub")));
    Program.start("ssh-keygen", "-H", "-f", file.toString()).succeeds();
    String before = Files.readString(file);
    String message =
        refusal(reach(ONE))
            .hasMessageContainingAll("has changed", file + ":1", "StrictHostKeyChecking no")
            .actual()
            .getMessage();
    assertThat(file).hasContent(before);
    Program.start("sh", "-c", message.substring(message.indexOf("ssh-keygen"))).succeeds();
    assertThat(hostname(reach(ONE))).isEqualTo("node1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rsa", "ecdsa", "ed25519"})
  void serverIsAskedForTheTypeOfKeyThatIsKnown(String type) throws Exception {
    lab.root(
        1,
        "for t in rsa ecdsa; do [ -f /etc/ssh/$t ] || ssh-keygen -q -N '' -t $t -f /etc/ssh/$t; done");
    String key = lab.root(1, "cat /etc/ssh/" + type.replace("ed25519", "lab_host_key") + ".pub");
    user.write("config", "HostKeyAlias trainer\nStrictHostKeyChecking yes\n");
    user.write("known_hosts", "trainer " + key);
    assertThat(hostname(reach(ONE + ":" + sshd("-h /etc/ssh/rsa -h /etc/ssh/ecdsa"))))
        .isEqualTo("node1");
  }

  @Test
  void revokedHostKeyIsRefused() throws Exception {
    user.write("known_hosts", "@revoked " + Files.readString(lab.knownHosts()));
    refusal(reach(ONE)).hasMessageContaining("is revoked");
  }

  @Test
  void knownHostsMayBeSwitchedOffAsForSsh() throws Exception {
    user.write("known_hosts", "@revoked " + Files.readString(lab.knownHosts()));
    user.write("config", "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n");
    assertThat(hostname(reach(ONE))).isEqualTo("node1");
  }

  /** Starts one more sshd on node 1 and returns its port. */
  private static int sshd(String options) {
    int port = ++lastPort;
    lab.root(
        1,
        "/usr/sbin/sshd -p %d %s; until ss -Hltn 'sport = %1$d' | grep -q .; do :; done"
            .formatted(port, options));
    return port;
  }

  private static Path authorized(Path key) throws IOException {
    lab.root(
        1,
        "echo '%s' >>/home/ubuntu/.ssh/authorized_keys"
            .formatted(Files.readString(Path.of(key + ".pub"))));
    return key;
  }

  private Transport reach(String host) throws ClusterFailure {
    return user.reach(host, login("ubuntu", lab.key()));
  }

  private static String hostname(Transport transport) throws IOException {
    return run(transport, "hostname");
  }

  private static long proxies() {
    return ProcessHandle.current()
        .children()
        .filter(child -> child.info().commandLine().orElse("").contains(" -W "))
        .count();
  }

  private static AbstractThrowableAssert<?, ? extends Throwable> refusal(Transport transport) {
    return assertThatThrownBy(transport::open).isInstanceOf(AccessRefused.class);
  }

  private static AbstractThrowableAssert<?, ? extends Throwable> notUp(Transport transport) {
    return assertThatThrownBy(transport::open).isExactlyInstanceOf(IOException.class);
  }
}
