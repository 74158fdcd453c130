package dev.shakedown.calling;

import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URL;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.util.concurrent.ExecutionException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import redis.clients.StandIn;

/** An app that is told a way, a host and a port on each line, and prints what came of the call. */
public final class Caller {
  static final byte[] GET = "GET / HTTP/1.1\r\n\r\n".getBytes(StandardCharsets.UTF_8);

  private Caller() {}

  public static void main(String[] arguments) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    // Newer JDKs warn of what Netty does.
    System.err.close();
    System.out.println("ready");
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ");
      try {
        System.out.println(call(words[0], words[1], Integer.parseInt(words[2])));
      } catch (ExecutionException e) {
        System.out.println("later " + e.getCause().getClass().getSimpleName());
      } catch (Exception e) {
        System.out.println(e.getClass().getSimpleName());
      }
    }
  }

  private static Object call(String way, String host, int port) throws Exception {
    switch (way) {
      case "lookup":
        return InetAddress.getByName(host);
      case "self":
        return InetAddress.getLocalHost();
      case "reverse":
        return InetAddress.getByName(host).getCanonicalHostName();
      case "socket":
        return get(new Socket(host, port));
      case "channel":
        return get(SocketChannel.open(new InetSocketAddress(host, port)).socket());
      case "adaptor":
        return get(SocketChannel.open().socket(), new InetSocketAddress(host, port));
      case "async":
        AsynchronousSocketChannel channel = AsynchronousSocketChannel.open();
        channel.connect(new InetSocketAddress(host, port)).get();
        Channels.newOutputStream(channel).write(GET);
        return lastLine(Channels.newInputStream(channel));
      case "socks":
        return get(
            new Socket(new Proxy(Proxy.Type.SOCKS, new InetSocketAddress(host, port))),
            InetSocketAddress.createUnresolved("behind.test", 80));
      case "http":
      case "https":
        return lastLine(new URL(way, host, port, "/").openStream());
      case "store":
        return get(withOwnTrustStore(), new InetSocketAddress(host, port));
      case "cache":
        return get(StandIn.connect(InetAddress.getByName(host), port));
      case "subscriber":
        return StandIn.deliver(() -> get(new Socket(host, port)));
      default:
        return NettyCaller.call(way, host, port);
    }
  }

  /** A socket that checks the host's name, and trusts only one of the usual authorities. */
  private static Socket withOwnTrustStore() throws Exception {
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init((KeyStore) null);
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setCertificateEntry(
        "only", ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()[0]);
    factory.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, factory.getTrustManagers(), null);
    SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket();
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    socket.setSSLParameters(parameters);
    return socket;
  }

  private static String get(Socket socket, InetSocketAddress remote) throws Exception {
    socket.connect(remote, 300);
    return get(socket);
  }

  private static String get(Socket socket) throws Exception {
    socket.getOutputStream().write(GET);
    return lastLine(socket.getInputStream());
  }

  private static String lastLine(InputStream stream) throws Exception {
    try (BufferedReader in = new BufferedReader(new InputStreamReader(stream, "UTF-8"))) {
      return in.lines().reduce("", (earlier, later) -> later);
    }
  }
}
