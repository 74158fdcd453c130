package redis.clients;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.Callable;

/** Has the package of a cache's client. */
public final class StandIn {
  private StandIn() {}

  public static Socket connect(InetAddress address, int port) throws IOException {
    return new Socket(address, port);
  }

  public static <T> T deliver(Callable<T> subscriber) throws Exception {
    return subscriber.call();
  }
}
