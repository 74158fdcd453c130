package dev.shakedown.agent.runtime;

/**
 * What the instrumented methods of database drivers call. The watchers are elsewhere, since the
 * boot loader cannot see java.sql.
 */
public final class Drivers {
  /** What a method does. */
  public enum Event {
    CONNECT(true),
    /** A data source gives a connection for a pool or a transaction manager. */
    CONNECT_POOLED(true),
    PREPARE(true),
    /** The driver makes a statement for its own ends. */
    HOUSEKEEP(true),
    BIND(false),
    BIND_NULL(false),
    ADD_BATCH(false),
    CLEAR_BATCH(false),
    EXECUTE(false),
    EXECUTE_BATCH(false),
    GET_RESULT(false),
    FETCH(false),
    MONGO_SETTINGS(true),
    MONGO_DATABASE(true),
    MONGO_FACTORY(true),
    MONGO_ENTITY(true),
    MONGO_COLLECTION(true);

    /** What it makes may be used in a later run, so it counts even while none is on. */
    private final boolean lasting;

    private Watcher watcher;

    Event(boolean lasting) {
      this.lasting = lasting;
    }
  }

  /** Sees the calls of some events. What it throws is dropped. */
  public interface Watcher {
    /** Whether to see the call's end too. */
    boolean began(Call call) throws Exception;

    void ended(Call call) throws Exception;
  }

  /** One call of a driver's method. */
  public static final class Call {
    public final Event event;
    public final Object receiver;
    public final Object[] arguments;
    public Object result;
    public Throwable thrown;

    /** The watcher's own. */
    public Object note;

    /** Set by a watcher to hide the calls that this one makes. */
    public boolean mutes;

    private final boolean[] muted;

    Call(Event event, Object receiver, Object[] arguments, boolean[] muted) {
      this.event = event;
      this.receiver = receiver;
      this.arguments = arguments;
      this.muted = muted;
    }
  }

  private static final ThreadLocal<boolean[]> MUTED = ThreadLocal.withInitial(() -> new boolean[1]);

  private Drivers() {}

  public static void watch(Event event, Watcher watcher) {
    event.watcher = watcher;
  }

  /** Hides or shows what this thread does with drivers, and says whether it was hidden. */
  public static boolean mute(boolean on) {
    boolean[] muted = MUTED.get();
    boolean was = muted[0];
    muted[0] = on;
    return was;
  }

  public static boolean isMuted() {
    return MUTED.get()[0];
  }

  /** A method began. The result is to be passed on at its end, and may be null. */
  public static Call enter(Event event, Object receiver, Object[] arguments) {
    if (!event.lasting && !Heuristic.DATABASE.isOn()) {
      return null;
    }
    try {
      boolean[] muted = MUTED.get();
      Call call = muted[0] ? null : new Call(event, receiver, arguments, muted);
      if (call == null || !event.watcher.began(call)) {
        return null;
      }
      muted[0] = call.mutes;
      return call;
    } catch (Exception | LinkageError | VirtualMachineError e) {
      return null;
    }
  }

  /** A method returned or threw. */
  public static void leave(Call call, Object result, Throwable thrown) {
    if (call == null) {
      return;
    }
    call.result = result;
    call.thrown = thrown;
    call.muted[0] = true;
    try {
      call.event.watcher.ended(call);
    } catch (Exception | LinkageError | VirtualMachineError expected) {
      // The app must not suffer for being watched.
    } finally {
      call.muted[0] = false;
    }
  }
}
