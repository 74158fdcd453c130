package dev.shakedown.agent.database;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Notes on a driver's objects, which neither keep them alive nor call their methods. */
public final class WeakIdentityMap<V> {
  private final Map<Object, V> entries = new ConcurrentHashMap<>();
  private final ReferenceQueue<Object> gone = new ReferenceQueue<>();

  public V get(Object key) {
    return entries.get(new Probe(key));
  }

  public void put(Object key, V value) {
    for (Object stale = gone.poll(); stale != null; stale = gone.poll()) {
      entries.remove(stale);
    }
    entries.put(new Key(key, gone), value);
  }

  public V remove(Object key) {
    return entries.isEmpty() ? null : entries.remove(new Probe(key));
  }

  private static final class Key extends WeakReference<Object> {
    private final int hash;

    Key(Object referent, ReferenceQueue<Object> queue) {
      super(referent, queue);
      hash = System.identityHashCode(referent);
    }

    @Override
    public boolean equals(Object other) {
      return other == this || other instanceof Key && get() != null && get() == ((Key) other).get();
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** Finds a key, without the cost of a weak reference. */
  private static final class Probe {
    private final Object referent;

    Probe(Object referent) {
      this.referent = referent;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Key && ((Key) other).get() == referent;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(referent);
    }
  }
}
