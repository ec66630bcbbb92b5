package dev.sortie.cluster.ssh;

import java.security.KeyPair;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.auth.pubkey.UserAuthPublicKey;
import org.apache.sshd.client.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.client.keyverifier.RejectAllServerKeyVerifier;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.NamedResource;
import org.apache.sshd.common.cipher.BuiltinCiphers;
import org.apache.sshd.common.cipher.Cipher;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.kex.BuiltinDHFactories;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.SessionListener;
import org.apache.sshd.common.signature.BuiltinSignatures;
import org.apache.sshd.core.CoreModuleProperties;
import org.slf4j.LoggerFactory;

/** The one SSH client of this process. It holds nothing that belongs to a user or a host. */
final class Mina {
  static final SshClient CLIENT = start();

  private Mina() {}

  static void warmUp() {
    try {
      KeyPair pair = KeyUtils.generateKeyPair(KeyPairProvider.SSH_ED25519, 256);
      var signature = BuiltinSignatures.ed25519.create();
      signature.initSigner(null, pair.getPrivate());
      signature.sign(null);
      BuiltinDHFactories.curve25519.create().getE();
      // Java uses the processor's AES only in code that has been called often, and large packets
      // are few.
      Cipher sender = BuiltinCiphers.aes128gcm.create();
      Cipher receiver = BuiltinCiphers.aes128gcm.create();
      sender.init(Cipher.Mode.Encrypt, new byte[16], new byte[12]);
      receiver.init(Cipher.Mode.Decrypt, new byte[16], new byte[12]);
      var packet = new byte[4 + 64 + sender.getAuthenticationTagSize()];
      for (int i = 0; i < 20_000; i++) {
        sender.updateWithAAD(packet, 0, 4, 64);
        receiver.updateWithAAD(packet, 0, 4, 64);
      }
    } catch (Exception e) {
      LoggerFactory.getLogger(Mina.class)
          .warn("SSH's cryptography does not work: {}", e.toString());
    }
  }

  private static SshClient start() {
    var client = SshClient.setUpDefaultClient();
    // Each about halves the time that MINA's first choice takes: for a handshake, for an upload.
    client.setKeyExchangeFactories(first("curve25519-sha256", client.getKeyExchangeFactories()));
    client.setCipherFactories(first("aes128-gcm@openssh.com", client.getCipherFactories()));
    client.setServerKeyVerifier(RejectAllServerKeyVerifier.INSTANCE);
    // Only Pulse decides that a connection is dead: silence and a slow reader are not faults.
    CoreModuleProperties.IDLE_TIMEOUT.set(client, Duration.ZERO);
    CoreModuleProperties.WAIT_FOR_SPACE_TIMEOUT.set(client, Duration.ofDays(365));
    client.addSessionListener(
        new SessionListener() {
          @Override
          public void sessionCreated(Session session) {
            Handshake.of(session).prepare((ClientSession) session);
          }
        });
    // A session takes these from the client before any listener could give it its own.
    client.setUserAuthFactories(
        List.of(
            new UserAuthPublicKeyFactory() {
              @Override
              public UserAuthPublicKey createUserAuth(ClientSession session) {
                return Handshake.of(session).login();
              }
            }));
    client.start();
    return client;
  }

  private static <T extends NamedResource> List<T> first(String name, List<T> choices) {
    return choices.stream()
        .sorted(Comparator.comparing(choice -> !choice.getName().equals(name)))
        .toList();
  }
}
