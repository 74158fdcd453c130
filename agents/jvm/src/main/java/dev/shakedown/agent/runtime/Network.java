package dev.shakedown.agent.runtime;

import dev.shakedown.agent.runtime.beans.Reflection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Where the JDK and Netty ask what to do. An answer of null leaves the matter to them. */
public final class Network {
  private static volatile Router router;

  private Network() {}

  /** The part of the agent that decides, which the boot loader cannot name. */
  public interface Router {
    /** The stand-in for a name, or null. */
    InetAddress lookUp(String host) throws UnknownHostException;

    /** The name of an address, or null. */
    String nameOf(InetAddress address);

    /** Where a connection goes. */
    InetSocketAddress route(InetSocketAddress remote);

    /** A mock's chain up to its authority; null for any other. */
    X509Certificate[] trust(X509Certificate[] chain);

    /** Whether mocks are on, and a connection has gone to one. */
    boolean hasReachedMock();

    /** Tells of a type that an answer is being parsed into. */
    void decoded(String name, Map<String, Object> schema);
  }

  /** Must come before any class is made to call this one. */
  public static void install(Router chosen) {
    router = chosen;
  }

  public static InetAddress[] addresses(String host) throws UnknownHostException {
    InetAddress address = address(host);
    return address == null ? null : new InetAddress[] {address};
  }

  public static List<InetAddress> addressList(String host) throws UnknownHostException {
    InetAddress[] addresses = addresses(host);
    return addresses == null ? null : new ArrayList<>(Arrays.asList(addresses));
  }

  public static InetAddress address(String host) throws UnknownHostException {
    return router.lookUp(host);
  }

  public static String name(InetAddress address) {
    return router.nameOf(address);
  }

  /** An address that is of no use is passed on, for the caller to refuse in its own way. */
  public static SocketAddress connecting(SocketAddress remote) {
    return remote instanceof InetSocketAddress && !((InetSocketAddress) remote).isUnresolved()
        ? router.route((InetSocketAddress) remote)
        : remote;
  }

  /** Netty's native transports pass the JDK by. Its others get to {@link #connecting} later. */
  public static SocketAddress connectingPipeline(Object context, SocketAddress remote) {
    Object channel = Reflection.call(context, "channel");
    Class<?> type = channel == null ? null : channel.getClass();
    for (; type != null; type = type.getSuperclass()) {
      String name = type.getName();
      if (name.endsWith(".EpollSocketChannel")
          || name.endsWith(".KQueueSocketChannel")
          || name.endsWith("UringSocketChannel")) {
        return connecting(remote);
      }
    }
    return remote;
  }

  /** The purpose is the JDK's word for what the chain is to prove. */
  public static X509Certificate[] validating(X509Certificate[] chain, String purpose) {
    return "tls server".equals(purpose) && chain != null ? router.trust(chain) : null;
  }

  public static boolean hasReachedMock() {
    Router current = router;
    return current != null && current.hasReachedMock();
  }

  public static void decoded(String name, Map<String, Object> schema) {
    router.decoded(name, schema);
  }
}
