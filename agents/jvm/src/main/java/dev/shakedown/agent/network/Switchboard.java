package dev.shakedown.agent.network;

import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.json.JsonWriter;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** The kept connection to the tester's switchboard: one line out, one line back. */
final class Switchboard {
  private static final long PATIENCE = TimeUnit.SECONDS.toNanos(10);
  private static final int MAX_LINE = 1 << 16;

  private final int port;

  /** Not a monitor, which would pin a virtual thread to its carrier while it waits. */
  private final Lock turn = new ReentrantLock();

  private volatile Socket socket;
  private InputStream in;

  Switchboard(int port) {
    this.port = port;
  }

  Map<String, Object> ask(Map<String, Object> request) throws IOException {
    byte[] line = (JsonWriter.write(request) + "\n").getBytes(StandardCharsets.UTF_8);
    long deadline = System.nanoTime() + PATIENCE;
    turn.lock();
    try {
      if (socket != null) {
        try {
          return exchange(line, deadline);
        } catch (EOFException | SocketException expected) {
          // The other end may have closed it while it was idle.
        }
      }
      return exchange(line, deadline);
    } finally {
      turn.unlock();
    }
  }

  private Map<String, Object> exchange(byte[] line, long deadline) throws IOException {
    boolean inStep = false;
    try {
      if (socket == null) {
        socket = new Socket(Proxy.NO_PROXY);
        socket.setTcpNoDelay(true);
        socket.connect(new InetSocketAddress(StandIns.loopback(null), port), millisTo(deadline));
        in = new BufferedInputStream(socket.getInputStream());
      }
      socket.setSoTimeout(millisTo(deadline));
      socket.getOutputStream().write(line);
      Map<String, Object> answer = JsonReader.object(readLine());
      inStep = true;
      return answer;
    } catch (IllegalArgumentException e) {
      throw new IOException("the switchboard's answer is not JSON", e);
    } finally {
      // A late answer would be taken for that of the next request.
      if (!inStep) {
        hangUp();
        socket = null;
      }
    }
  }

  private static int millisTo(long deadline) throws SocketTimeoutException {
    long millis = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime());
    if (millis <= 0) {
      throw new SocketTimeoutException("the switchboard does not answer");
    }
    return (int) millis;
  }

  private String readLine() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0 || line.size() == MAX_LINE) {
        throw new EOFException("the switchboard's answer has no end");
      }
      line.write(next);
    }
    return new String(line.toByteArray(), StandardCharsets.UTF_8);
  }

  /** Closes the connection without waiting for a turn. A later request opens another. */
  void hangUp() {
    Socket open = socket;
    try {
      if (open != null) {
        open.close();
      }
    } catch (IOException expected) {
      // It is as closed as it will get.
    }
  }
}
