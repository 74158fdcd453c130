package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.shakedown.agent.Measured;
import dev.shakedown.library.Library;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TimeTest extends Measured {
  private static final CountDownLatch INITIALIZING = new CountDownLatch(1);

  private final CountDownLatch started = new CountDownLatch(1);
  private Thread leftBehind;
  private volatile boolean stop;
  private volatile boolean cleanedUp;

  static class Slow {
    static final long VALUE = compute();

    static long compute() {
      INITIALIZING.countDown();
      long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(100);
      while (System.nanoTime() < end) {
        Thread.yield();
      }
      return 1;
    }
  }

  private Thread leaveBehind(Callable<?> work, CountDownLatch ready, String... without) {
    Thread thread = new Thread(new FutureTask<>(work));
    thread.setDaemon(true);
    leftBehind = thread;
    run(
            () -> {
              thread.start();
              return ready.await(10, TimeUnit.SECONDS);
            },
            without)
        .has("busy", "true");
    return thread;
  }

  private int halt() {
    return tester.ask("{'op':'halt'}").get("ended").asInt();
  }

  private Object spin() {
    try {
      while (!stop) {
        started.countDown();
      }
    } finally {
      cleanedUp = true;
    }
    return null;
  }

  /** A thread that is slow to end would make the next test's first step busy. */
  @AfterEach
  void stopAll() throws InterruptedException {
    stop = true;
    if (leftBehind != null) {
      leftBehind.join(2000);
    }
  }

  @Test
  void onlyTheSleepsOfRequestsAreCapped() throws Exception {
    FutureTask<Long> housekeeping = new FutureTask<>(() -> Library.timeSleep(1200));
    FutureTask<Object> minutes =
        new FutureTask<>(
            () -> {
              TimeUnit.MINUTES.sleep(5);
              return null;
            });
    long start = System.nanoTime();
    run(
        () -> {
          new Thread(housekeeping).start();
          new Thread(minutes).start();
          Thread.sleep(300_000);
          return minutes.get();
        });
    assertTrue(System.nanoTime() - start < TimeUnit.SECONDS.toNanos(20));
    assertTrue(housekeeping.get() >= 1200);
  }

  @Test
  void haltEndsALoopAndLetsItCleanUp() {
    run(() -> 1).has("busy", null);
    leaveBehind(this::spin, started);
    assertEquals(1, halt());
    assertTrue(cleanedUp);
    assertEquals(0, halt());
  }

  @Test
  void haltEndsASleeperThatCatchesEverything() {
    leaveBehind(
        () -> {
          while (!stop) {
            try {
              started.countDown();
              Thread.sleep(300_000);
            } catch (Throwable e) {
              cleanedUp = true;
            }
          }
          return null;
        },
        started,
        "sleep-cap");
    assertEquals(1, halt());
    tester.take("").has("thrown", null).has("busy", null);
  }

  @Test
  void haltSparesAStaticInitializer() {
    leaveBehind(() -> Slow.VALUE == 1 ? spin() : null, INITIALIZING);
    halt();
    assertEquals(1, Slow.VALUE);
  }

  @Test
  void haltCanBeSwitchedOff() {
    Thread thread = leaveBehind(this::spin, started, "halt");
    assertEquals(0, halt());
    assertTrue(thread.isAlive());
  }
}
