package dev.shakedown.agent.network;

import dev.shakedown.agent.instrument.NetworkTransformer;
import dev.shakedown.agent.runtime.Network;
import java.lang.instrument.Instrumentation;
import java.util.Collection;
import java.util.function.Predicate;

/** Decides which mocks hold at any time. The JDK stays as it is until there are some. */
public final class Outside {
  private static final String HEURISTIC = "mocks";

  private final Instrumentation instrumentation;
  private final Routes routes;
  private final boolean allowed;

  /** Those of the settings, which hold between runs too; or null. */
  private final Mocks standing;

  private boolean hooked;

  /** The mocks, which may be null, and {@code without} are those of the settings. */
  public Outside(
      Instrumentation instrumentation,
      Predicate<String> isApp,
      Mocks mocks,
      Collection<?> without) {
    this.instrumentation = instrumentation;
    routes = new Routes(new Callers(isApp));
    allowed = !without.contains(HEURISTIC);
    standing = allowed ? mocks : null;
    if (standing != null) {
      hook();
    }
  }

  private synchronized void hook() {
    if (!hooked) {
      hooked = true;
      Network.install(routes);
      NetworkTransformer.install(instrumentation);
    }
  }

  /** Follows the settings, as before and after a run. */
  public void standBy() {
    routes.leadTo(standing);
  }

  /** Follows a hello, whose mocks may be null. */
  public void begin(Mocks own, Collection<?> without) {
    Mocks mocks = own == null ? standing : own;
    if (mocks == null || !allowed || without.contains(HEURISTIC)) {
      routes.leadTo(null);
    } else {
      hook();
      mocks.forgetDecodings();
      routes.leadTo(mocks);
    }
  }
}
