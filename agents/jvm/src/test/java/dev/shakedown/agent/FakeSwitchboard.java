package dev.shakedown.agent;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ServerSocketFactory;

/** A switchboard that answers from a table, and the mocks behind it. All are on loopback. */
public final class FakeSwitchboard implements Closeable {
  /** By a request's op and host, as in "lookup a.test". Any other gets an empty object. */
  public final Map<String, String> answers = new ConcurrentHashMap<>();

  public final int port;

  private final BlockingQueue<JsonNode> requests = new LinkedBlockingQueue<>();
  private final List<Closeable> listeners = new CopyOnWriteArrayList<>();
  private final List<Closeable> connections = new CopyOnWriteArrayList<>();

  private interface Service {
    void serve(BufferedReader in, Socket socket) throws IOException;
  }

  public FakeSwitchboard() throws IOException {
    port = listen(ServerSocketFactory.getDefault(), this::answer);
  }

  private void answer(BufferedReader in, Socket socket) throws IOException {
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      JsonNode request = Tester.json(line);
      requests.add(request);
      String key = request.get("op").asText() + " " + request.path("host").asText();
      write(socket, answers.getOrDefault(key, "{}").replace('\'', '"') + "\n");
    }
  }

  /** Leads a host to a new mock, whose answer to any HTTP request is the host. Gives its port. */
  public int mock(String host, ServerSocketFactory sockets) throws IOException {
    String head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: " + host.length();
    int mock =
        listen(
            sockets,
            (in, socket) -> {
              if (in.lines().anyMatch(String::isEmpty)) {
                write(socket, head + "\r\n\r\n" + host);
              }
            });
    answers.put("connect " + host, "{'port':" + mock + "}");
    return mock;
  }

  /** The requests since this was last asked. */
  public List<JsonNode> asked() {
    List<JsonNode> asked = new ArrayList<>();
    requests.drainTo(asked);
    return asked;
  }

  private static void write(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(StandardCharsets.UTF_8));
  }

  private int listen(ServerSocketFactory sockets, Service service) throws IOException {
    ServerSocket listener = sockets.createServerSocket(0, 16, InetAddress.getByName("127.0.0.1"));
    listeners.add(listener);
    Thread thread =
        new Thread(
            () -> {
              while (!listener.isClosed()) {
                accept(listener, service);
              }
            });
    thread.setDaemon(true);
    thread.start();
    return listener.getLocalPort();
  }

  private void accept(ServerSocket listener, Service service) {
    try (Socket socket = listener.accept()) {
      connections.add(socket);
      socket.setTcpNoDelay(true);
      if (!listener.isClosed()) {
        service.serve(
            new BufferedReader(
                new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8)),
            socket);
      }
    } catch (IOException | UncheckedIOException expected) {
      // The client has refused the certificate, or the test is over.
    }
  }

  /** Ends the connections, and goes on listening. */
  public void hangUp() throws IOException {
    for (Closeable connection : connections) {
      connection.close();
    }
  }

  @Override
  public void close() throws IOException {
    for (Closeable listener : listeners) {
      listener.close();
    }
    hangUp();
  }
}
