package dev.shakedown.agent.network;

import dev.shakedown.agent.runtime.Network;
import dev.shakedown.agent.runtime.Reading;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Workers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** Sends each lookup and connection where the switchboard says. */
final class Routes implements Network.Router {
  /** Set while the agent itself uses the network. */
  private final ThreadLocal<Boolean> inside = new ThreadLocal<>();

  private final StandIns standIns = new StandIns();
  private final Callers callers;

  /** Null while the app is left alone. */
  private volatile Mocks current;

  Routes(Callers callers) {
    this.callers = callers;
  }

  void leadTo(Mocks mocks) {
    Mocks before = current;
    current = mocks;
    if (before != null && before != mocks) {
      before.switchboard.hangUp();
    }
  }

  /** The mocks that the calling thread is subject to, or null. */
  private Mocks forCaller() {
    Mocks mocks = current;
    return mocks == null || inside.get() != null || callers.areExempt() ? null : mocks;
  }

  @Override
  public InetAddress lookUp(String host) throws UnknownHostException {
    Mocks mocks = forCaller();
    String name = host.toLowerCase(Locale.ROOT);
    name = name.endsWith(".") ? name.substring(0, name.length() - 1) : name;
    if (mocks == null || ThisMachine.isCalled(name)) {
      return null;
    }
    Map<String, Object> answer = ask(mocks, Schemas.of("op", "lookup", "host", name));
    if (answer == null) {
      throw new UnknownHostException(host + ": Shakedown's switchboard does not answer");
    } else if (Boolean.TRUE.equals(answer.get("unknown"))) {
      throw new UnknownHostException(host + ": Name or service not known");
    }
    return isDirect(answer) ? null : standIns.of(name, host);
  }

  @Override
  public String nameOf(InetAddress address) {
    String name = standIns.nameOf(address);
    return name != null || forCaller() == null || ThisMachine.has(address)
        ? name
        : address.getHostAddress();
  }

  @Override
  public InetSocketAddress route(InetSocketAddress remote) {
    String name = standIns.nameOf(remote.getAddress());
    Mocks mocks = forCaller();
    if (mocks != null) {
      String host = name != null ? name : remote.getAddress().getHostAddress();
      Map<String, Object> answer =
          ask(mocks, Schemas.of("op", "connect", "host", host, "port", remote.getPort()));
      if (answer == null || !isDirect(answer)) {
        // Nothing listens on port 0, so each kind of socket fails there as it would for real.
        int port = Mocks.port(answer == null ? Collections.emptyMap() : answer);
        if (port != 0) {
          mocks.reached = true;
          Step.current().setReading(Reading.ANSWER);
        }
        // TLS takes the name to send and to check from the socket's address.
        return new InetSocketAddress(StandIns.loopback(remote.getHostString()), port);
      }
    }
    // The app may hold a stand-in for longer than the mocks last.
    return name == null ? remote : resolve(name, remote.getPort());
  }

  /** Unresolved if the system does not know the name. */
  private InetSocketAddress resolve(String name, int port) {
    inside.set(true);
    try {
      return new InetSocketAddress(name, port);
    } finally {
      inside.remove();
    }
  }

  @Override
  public X509Certificate[] trust(X509Certificate[] chain) {
    Mocks mocks = current;
    return mocks == null ? null : mocks.authority.complete(chain);
  }

  @Override
  public boolean hasReachedMock() {
    Mocks mocks = current;
    return mocks != null && mocks.reached;
  }

  @Override
  public void decoded(String name, Map<String, Object> schema) {
    Mocks mocks = current;
    if (mocks != null && mocks.isDue(name, Workers.lastLine())) {
      ask(mocks, Schemas.of("op", "decoded", "name", name, "schema", schema));
    }
  }

  private static boolean isDirect(Map<String, Object> answer) {
    return Boolean.TRUE.equals(answer.get("direct"));
  }

  /** The answer, or null if there is none to act on. */
  private Map<String, Object> ask(Mocks mocks, Map<String, Object> request) {
    inside.set(true);
    try {
      Map<String, Object> answer = mocks.switchboard.ask(request);
      return answer.containsKey("error") ? null : answer;
    } catch (IOException | SecurityException e) {
      return null;
    } finally {
      inside.remove();
    }
  }
}
