package dev.shakedown.agent.runtime;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Keeps track of the threads that run the app's code. */
public final class Workers {
  private static final int SLOTS = 256;

  /**
   * A further slot for the latest arrival. Most steps have one thread, which then needs no hash.
   */
  private static final int LATEST = SLOTS;

  private static final int MAX_IN_STEP = 1024;
  private static final ThreadLocal<Worker> OWN = new ThreadLocal<>();

  /** By thread, since pools such as the common one wipe thread-local values between tasks. */
  private static final Map<Thread, Worker> KNOWN = new IdentityHashMap<>();

  /**
   * The threads that have checked in during this step, by hash. Replacing the array sends each one
   * through the slow path again; being volatile, it is read afresh even in a compiled loop.
   */
  private static volatile Worker[] present = new Worker[SLOTS + 1];

  private static List<Worker> inStep = new ArrayList<>();
  private static int sweepAt = SLOTS;
  private static boolean greeted;
  private static boolean serverSeen;

  private Workers() {}

  /** What the threads did in a step. */
  public static final class Summary {
    /** A line target, or -1. */
    public final int lastLine;

    public final boolean busy;

    Summary(int lastLine, boolean busy) {
      this.lastLine = lastLine;
      this.busy = busy;
    }
  }

  /** The calling thread's record, unless it is to be halted: then this throws. */
  static Worker checkIn() {
    Worker worker = present[LATEST];
    return worker != null && worker.thread == Thread.currentThread() ? worker : lookUp();
  }

  private static Worker lookUp() {
    Thread thread = Thread.currentThread();
    Worker worker = present[slot(thread)];
    return worker != null && worker.thread == thread ? worker : arrive(thread);
  }

  private static int slot(Thread thread) {
    return System.identityHashCode(thread) & (SLOTS - 1);
  }

  private static Worker arrive(Thread thread) {
    // Read first, so that a doom that comes after the check below also replaces this array.
    Worker[] table = present;
    Worker worker = current();
    if (worker.doom != Worker.Doom.NONE) {
      Halting.strike(worker);
      return worker;
    }
    if (worker.step != inStep) {
      join(worker);
    }
    table[slot(thread)] = worker;
    table[LATEST] = worker;
    return worker;
  }

  private static synchronized void join(Worker worker) {
    worker.step = inStep;
    worker.lastLine = -1;
    if (inStep.size() < MAX_IN_STEP) {
      inStep.add(worker);
    }
  }

  /** The line target that ran last in this step on this thread, or else in the app; or -1. */
  public static synchronized int lastLine() {
    Worker own = OWN.get();
    if (own != null && own.step == inStep && own.lastLine >= 0) {
      return own.lastLine;
    }
    Worker latest = present[LATEST];
    return latest == null ? -1 : latest.lastLine;
  }

  /** The calling thread's record. */
  public static Worker current() {
    Worker worker = OWN.get();
    if (worker == null) {
      worker = enrol(Thread.currentThread(), Worker.isServing());
      OWN.set(worker);
    }
    return worker;
  }

  private static synchronized Worker enrol(Thread thread, boolean serving) {
    Worker worker = KNOWN.get(thread);
    if (worker == null) {
      if (KNOWN.size() >= sweepAt) {
        sweep();
      }
      worker = new Worker(thread);
      worker.server = serving;
      worker.spared = !greeted && !serving;
      serverSeen |= serving;
      KNOWN.put(thread, worker);
    }
    return worker;
  }

  private static void sweep() {
    KNOWN.keySet().removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
    sweepAt = Math.max(SLOTS, KNOWN.size() * 2);
  }

  /** Declares that a thread's work never belongs to a request. */
  public static void spare(Thread thread) {
    enrol(thread, false).spared = true;
  }

  static synchronized void begin() {
    greeted = true;
    inStep = new ArrayList<>();
    recall();
  }

  /** Makes every thread check in anew at its next line. */
  static void recall() {
    present = new Worker[SLOTS + 1];
  }

  static synchronized List<Worker> haltable() {
    sweep();
    List<Worker> workers = new ArrayList<>(KNOWN.values());
    workers.removeIf(Worker::isBackground);
    return workers;
  }

  private static synchronized List<Worker> nextStep() {
    List<Worker> ended = inStep;
    inStep = new ArrayList<>();
    recall();
    return ended;
  }

  /** Ends the step, and with it the calls that never returned. */
  public static Summary endStep() {
    Worker chief = null;
    int count = 0;
    boolean asleep = false;
    for (Worker worker : nextStep()) {
      worker.attempt(null);
      if (!worker.isBackground()) {
        count++;
        asleep |= worker.asleepUntil - System.nanoTime() > 0;
        if (worker.lastLine >= 0 && (chief == null || worker.server || !chief.server)) {
          chief = worker;
        }
      }
    }
    boolean stray = chief != null && !chief.server && serverSeen;
    return new Summary(chief == null ? -1 : chief.lastLine, count > 1 || stray || asleep);
  }
}
