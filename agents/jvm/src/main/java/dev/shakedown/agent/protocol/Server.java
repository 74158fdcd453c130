package dev.shakedown.agent.protocol;

import dev.shakedown.agent.database.Databases;
import dev.shakedown.agent.instrument.Units;
import dev.shakedown.agent.network.Outside;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Listens on loopback, and gives each connection a thread. */
public final class Server {
  private static final int BACKLOG = 16;
  private static final int MAX_CONNECTIONS = 16;
  private static final long RETRY_MILLIS = 100;

  private final Settings settings;
  private final Session session;
  private final Semaphore seats = new Semaphore(MAX_CONNECTIONS);

  public Server(Settings settings, Units units, Databases databases, Outside outside) {
    this.settings = settings;
    this.session = new Session(units, databases, outside);
  }

  /** Opens the port and announces it. */
  public void listen() throws IOException {
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    ServerSocket listener;
    try {
      listener = new ServerSocket(settings.port, BACKLOG, loopback);
    } catch (IOException e) {
      throw new IOException("port " + settings.port + ": " + e.getMessage(), e);
    }
    try {
      announce(listener.getLocalPort());
    } catch (IOException e) {
      listener.close();
      throw e;
    }
    spawn("shakedown-listener", () -> accept(listener));
  }

  private void announce(int port) throws IOException {
    if (settings.announce != null) {
      // Moved into place, so that nobody reads half of it.
      String pid = processId();
      Path draft = Files.createDirectories(settings.announce).resolve("." + pid);
      Files.write(draft, Integer.toString(port).getBytes(StandardCharsets.UTF_8));
      Files.move(draft, settings.announce.resolve(pid), StandardCopyOption.ATOMIC_MOVE);
    }
  }

  private static String processId() {
    try {
      Class<?> handle = Class.forName("java.lang.ProcessHandle");
      return handle.getMethod("pid").invoke(handle.getMethod("current").invoke(null)).toString();
    } catch (ReflectiveOperationException e) {
      return ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
    }
  }

  private void accept(ServerSocket listener) {
    while (true) {
      seats.acquireUninterruptibly();
      try {
        Connection connection = new Connection(listener.accept(), settings.secret, session);
        spawn(
            "shakedown-connection",
            () -> {
              try {
                connection.serve();
              } finally {
                seats.release();
              }
            });
      } catch (IOException | OutOfMemoryError e) {
        // Descriptors or memory have run out, and may come back.
        seats.release();
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RETRY_MILLIS));
      }
    }
  }

  private static void spawn(String name, Runnable work) {
    // Outside the app's thread group, whose threads a launcher may wait for or interrupt.
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    Thread thread = new Thread(group, work, name);
    thread.setDaemon(true);
    thread.setContextClassLoader(null);
    thread.start();
  }
}
