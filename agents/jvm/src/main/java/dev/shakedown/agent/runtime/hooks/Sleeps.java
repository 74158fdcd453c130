package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Run;
import dev.shakedown.agent.runtime.Worker;
import dev.shakedown.agent.runtime.Workers;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Cuts short the sleeps that hold up a request. Threads that keep house sleep as they like. */
public final class Sleeps {
  private static final Duration CAP = Duration.ofSeconds(1);

  private Sleeps() {}

  public static long millis(long millis, int site) {
    return units(millis, TimeUnit.MILLISECONDS, site);
  }

  public static Duration duration(Duration duration, int site) {
    boolean cut =
        duration != null
            && cuts(
                duration.compareTo(CAP) > 0
                    ? TimeUnit.SECONDS.toNanos(duration.getSeconds() + 1L)
                    : 0,
                site);
    return cut ? CAP : duration;
  }

  /**
   * Gives 0 for a unit such as minutes, which cannot spell the cap; the second is then slept here.
   */
  public static long units(long count, TimeUnit unit, int site) {
    if (unit == null || !cuts(unit.toNanos(count), site)) {
      return count;
    }
    long capped = unit.convert(CAP.toNanos(), TimeUnit.NANOSECONDS);
    if (capped > 0) {
      return capped;
    }
    try {
      Thread.sleep(CAP.toMillis());
      return 0;
    } catch (InterruptedException e) {
      // The app's own sleep now throws at once.
      Thread.currentThread().interrupt();
      return 1;
    }
  }

  private static boolean cuts(long nanos, int site) {
    boolean tooLong = nanos > CAP.toNanos();
    if (!Run.isActive() || site == Hook.IN_LIBRARY && !(tooLong && Worker.isServing())) {
      return false;
    }
    Worker worker = Workers.current();
    boolean cut = tooLong && Heuristic.SLEEP_CAP.isOn() && !worker.isBackground();
    worker.sleepsFor(cut ? CAP.toNanos() : Math.min(nanos, Long.MAX_VALUE / 2));
    return cut;
  }
}
