package dev.shakedown.agent.runtime;

/** What instrumented code calls to say where it is. */
public final class Probes {
  private static final double ENTERED = 0.5;

  private Probes() {}

  /** A function of the unit began. */
  public static void unit(int target) {
    Workers.checkIn();
    Targets.cover(target);
  }

  /** A line began. This is also where halted work ends. */
  public static void line(int target) {
    Workers.checkIn().lastLine = target;
    Targets.cover(target);
  }

  public static void calling(int target) {
    Targets.reach(target, ENTERED);
  }

  public static void returned(int target) {
    Targets.cover(target);
  }

  /** An exception is leaving a function of the app, or the app has caught it. */
  public static void thrown(Throwable thrown) {
    if (thrown instanceof OutOfMemoryError) {
      Step.markExhausted();
    }
    if (Run.isActive() && !(thrown instanceof Halted)) {
      Worker worker = Workers.current();
      if (!worker.isBackground()) {
        Step.current().threw(thrown, worker.lastLine);
      }
    }
  }
}
