package dev.shakedown.agent.network;

import java.util.HashMap;
import java.util.Map;

/** One tester's mocks, as the settings or a hello name them. */
public final class Mocks {
  private static final int MAX_PORT = 65535;
  private static final int ALWAYS_TOLD = 20;
  private static final int THEN_ONE_IN = 50;

  final Switchboard switchboard;
  final Authority authority;

  /** Whether a connection has gone to one of them. */
  volatile boolean reached;

  private final Map<String, Long> decodings = new HashMap<>();

  private Mocks(int port, String authority) {
    this.switchboard = new Switchboard(port);
    this.authority = new Authority(authority);
  }

  /** Reads the member {@code mocks} of an object; null if it has none. */
  public static Mocks in(Map<String, Object> object) {
    Object json = object.get("mocks");
    if (json == null) {
      return null;
    }
    int port = json instanceof Map ? port((Map<?, ?>) json) : 0;
    if (port == 0) {
      throw new IllegalArgumentException("`mocks` must have a `port` from 1 to " + MAX_PORT);
    }
    Object authority = ((Map<?, ?>) json).get("authority");
    if (authority != null && !(authority instanceof String)) {
      throw new IllegalArgumentException("`authority` must be a certificate in PEM");
    }
    return new Mocks(port, authority == null ? "" : (String) authority);
  }

  /** The member {@code port}, or 0 if it is none. */
  static int port(Map<?, ?> object) {
    Object port = object.get("port");
    return port instanceof Long && (Long) port > 0 && (Long) port <= MAX_PORT
        ? ((Long) port).intValue()
        : 0;
  }

  /** Counts a parse into a type on a line, and says whether the switchboard is to hear of it. */
  synchronized boolean isDue(String type, int line) {
    long count = decodings.merge(line + " " + type, 1L, Long::sum);
    return count <= ALWAYS_TOLD || (count - ALWAYS_TOLD) % THEN_ONE_IN == 0;
  }

  /** Each run has to learn the types anew. */
  synchronized void forgetDecodings() {
    decodings.clear();
  }
}
