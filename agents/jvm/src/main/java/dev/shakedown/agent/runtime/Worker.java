package dev.shakedown.agent.runtime;

/** What is known of a thread that has run the app's code. */
public final class Worker {
  /** How a thread is to be ended. */
  enum Doom {
    NONE,
    /** One throw, so that finally blocks still release what the work holds. */
    ONCE,
    /** A throw at every line, for work that catches everything. */
    ALWAYS
  }

  /** Packages that are on the stack of a thread while it serves a request. */
  private static final String[] SERVERS = {
    "org.apache.coyote.",
    "org.eclipse.jetty.io.",
    "org.eclipse.jetty.server.HttpChannel",
    "io.undertow.server.",
    "io.netty.channel.",
    "io.vertx.core.",
    "org.glassfish.grizzly.",
    "io.helidon.webserver.",
    "sun.net.httpserver."
  };

  final Thread thread;
  int lastLine = -1;
  volatile boolean server;
  volatile boolean spared;
  volatile Doom doom = Doom.NONE;
  volatile long asleepUntil = System.nanoTime();

  /** The step in which it last ran the app's code. */
  Object step;

  /** What to do if the parser that this thread has entered does not return. */
  private Runnable onFailure;

  Worker(Thread thread) {
    this.thread = thread;
  }

  /** Whether the calling thread is serving a request. Costly: it walks the stack. */
  public static boolean isServing() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      for (String prefix : SERVERS) {
        if (frame.getClassName().startsWith(prefix)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether the app started this thread on its own, so that its work belongs to no request. */
  public boolean isBackground() {
    return spared;
  }

  public void sleepsFor(long nanos) {
    asleepUntil = System.nanoTime() + nanos;
  }

  /**
   * Begins a call that may throw. Seeing the throw would take a handler and a stack map frame at
   * each call site, so it is inferred: the call has failed if the next one begins, or the step
   * ends, before {@link #succeeded}.
   */
  public void attempt(Runnable failure) {
    Runnable failed = onFailure;
    onFailure = failure;
    if (failed != null) {
      failed.run();
    }
  }

  public void succeeded() {
    onFailure = null;
  }
}
