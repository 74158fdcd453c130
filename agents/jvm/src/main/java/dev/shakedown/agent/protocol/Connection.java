package dev.shakedown.agent.protocol;

import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.json.JsonWriter;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Workers;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Map;

/** One tester's socket: lines in, lines out, and nothing before a good hello. */
final class Connection implements Closeable {
  private static final int MAX_HELLO = 1 << 16;
  private static final int MAX_LINE = 1 << 22;
  private static final int HELLO_MILLIS = 10_000;

  /** Made in advance, for when nothing can be made. */
  private static final byte[] EXHAUSTED = "{\"exhausted\":true}\n".getBytes(StandardCharsets.UTF_8);

  private final Socket socket;
  private final String secret;
  private final Session session;
  private byte[] buffer = new byte[8192];
  private int filled;
  private boolean greeted;
  private boolean refused;

  Connection(Socket socket, String secret, Session session) {
    this.socket = socket;
    this.secret = secret;
    this.session = session;
  }

  void serve() {
    try {
      Workers.spare(Thread.currentThread());
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(HELLO_MILLIS);
      InputStream in = socket.getInputStream();
      OutputStream out = socket.getOutputStream();
      while (!refused) {
        int length = readLine(in);
        if (length < 0) {
          out.write(encode(Schemas.of("error", "the request is too long")));
          break;
        }
        out.write(answer(length));
      }
    } catch (IOException expected) {
      // The tester has gone, or another has taken its place.
    } catch (OutOfMemoryError e) {
      Step.markExhausted();
    } finally {
      session.leave(this);
      close();
    }
  }

  /** Fills the buffer up to a line's end and gives its place, or -1 if the line is too long. */
  private int readLine(InputStream in) throws IOException {
    for (int at = 0; at < (greeted ? MAX_LINE : MAX_HELLO); at++) {
      if (at == filled) {
        if (filled == buffer.length) {
          buffer = Arrays.copyOf(buffer, filled * 2);
        }
        int count = in.read(buffer, filled, buffer.length - filled);
        if (count < 0) {
          throw new EOFException();
        }
        filled += count;
      }
      if (buffer[at] == '\n') {
        return at;
      }
    }
    return -1;
  }

  private byte[] answer(int length) throws IOException {
    try {
      return encode(
          dispatch(JsonReader.object(new String(buffer, 0, length, StandardCharsets.UTF_8))));
    } catch (OutOfMemoryError e) {
      return EXHAUSTED;
    } catch (RuntimeException | LinkageError | InterruptedException e) {
      refused = !greeted;
      boolean foreseen = e instanceof IllegalArgumentException;
      return encode(Schemas.of("error", foreseen ? e.getMessage() : e.toString()));
    } finally {
      filled -= length + 1;
      System.arraycopy(buffer, length + 1, buffer, 0, filled);
    }
  }

  private Map<String, Object> dispatch(Map<String, Object> request)
      throws IOException, InterruptedException {
    if ("hello".equals(request.get("op"))) {
      return hello(request);
    } else if (!greeted) {
      throw new IllegalArgumentException("the first request must be hello");
    }
    return session.serve(this, request);
  }

  private Map<String, Object> hello(Map<String, Object> request) throws IOException {
    Object given = request.get("secret");
    if (!(given instanceof String)
        || !MessageDigest.isEqual(padded((String) given), padded(secret))) {
      refused = true;
      return Schemas.of("error", "wrong secret");
    }
    if (!Long.valueOf(Session.PROTOCOL).equals(request.get("protocol"))) {
      refused = true;
      return Schemas.of(
          "protocol", Session.PROTOCOL, "error", "this agent speaks protocol " + Session.PROTOCOL);
    }
    Map<String, Object> answer = session.hello(this, request);
    greeted = true;
    socket.setSoTimeout(0);
    return answer;
  }

  /** The text at a fixed length, so that the time of a comparison does not tell the secret's. */
  private byte[] padded(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    return Arrays.copyOf(bytes, Math.max(bytes.length, MAX_HELLO));
  }

  private static byte[] encode(Map<String, Object> answer) {
    return (JsonWriter.write(answer) + "\n").getBytes(StandardCharsets.UTF_8);
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException expected) {
      // It is as closed as it will get.
    }
  }
}
