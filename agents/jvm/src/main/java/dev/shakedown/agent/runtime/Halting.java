package dev.shakedown.agent.runtime;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Ends the work that is still in the app's code. */
public final class Halting {
  private static final long PAUSE_MILLIS = 2;
  private static final long GENTLE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
  private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private Halting() {}

  /** Gives the number of threads that left the app's code, which is known by its class names. */
  public static int halt(Predicate<String> isApp) throws InterruptedException {
    if (!Heuristic.HALT.isOn()) {
      return 0;
    }
    List<Worker> all = Workers.haltable();
    all.removeIf(worker -> !isInApp(worker.thread.getStackTrace(), isApp));
    List<Worker> left = new ArrayList<>(all);
    long start = System.nanoTime();
    try {
      for (long spent = 0;
          !left.isEmpty() && spent < PATIENCE_NANOS;
          spent = System.nanoTime() - start) {
        for (Worker worker : left) {
          // Another throw would cut short the finally blocks that the first one set off.
          if (spent == 0 || spent > GENTLE_NANOS) {
            doom(worker, spent == 0 ? Worker.Doom.ONCE : Worker.Doom.ALWAYS);
          } else if (worker.doom == Worker.Doom.ONCE) {
            wake(worker.thread);
          }
        }
        Thread.sleep(PAUSE_MILLIS);
        left.removeIf(worker -> !isInApp(worker.thread.getStackTrace(), isApp));
      }
    } finally {
      // A pool's thread must be free to serve the next request.
      for (Worker worker : all) {
        worker.doom = Worker.Doom.NONE;
      }
    }
    return all.size() - left.size();
  }

  private static void doom(Worker worker, Worker.Doom doom) {
    Thread thread = worker.thread;
    Thread.UncaughtExceptionHandler handler = thread.getUncaughtExceptionHandler();
    if (handler != null && !(handler instanceof Quiet)) {
      thread.setUncaughtExceptionHandler(new Quiet(handler));
    }
    worker.doom = doom;
    Workers.recall();
    wake(thread);
  }

  /** Interrupts only a thread that waits: one that is doing I/O would have its channel closed. */
  private static void wake(Thread thread) {
    Thread.State state = thread.getState();
    boolean waits = state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
    if (waits && !isInitializing(thread.getStackTrace())) {
      thread.interrupt();
    }
  }

  /** Throws in a doomed thread, unless that would leave a class broken for good. */
  static void strike(Worker worker) {
    if (isInitializing(new Throwable().getStackTrace())) {
      return;
    }
    if (worker.doom == Worker.Doom.ONCE) {
      worker.doom = Worker.Doom.NONE;
    }
    Thread.interrupted();
    throw new Halted();
  }

  private static boolean isInApp(StackTraceElement[] stack, Predicate<String> isApp) {
    return Arrays.stream(stack).anyMatch(frame -> isApp.test(frame.getClassName()));
  }

  private static boolean isInitializing(StackTraceElement[] stack) {
    return Arrays.stream(stack).anyMatch(frame -> frame.getMethodName().equals("<clinit>"));
  }

  /** Keeps the end of halted work out of the app's log. */
  private static final class Quiet implements Thread.UncaughtExceptionHandler {
    private final Thread.UncaughtExceptionHandler next;

    Quiet(Thread.UncaughtExceptionHandler next) {
      this.next = next;
    }

    @Override
    public void uncaughtException(Thread thread, Throwable thrown) {
      if (!(thrown instanceof Halted)) {
        next.uncaughtException(thread, thrown);
      }
    }
  }
}
