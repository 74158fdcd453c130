package dev.shakedown.agent.runtime;

import dev.shakedown.agent.runtime.beans.Naming;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All but the targets that is gathered between two takes. Bounded, since no take may come. */
public final class Step {
  private static final int MAX_ITEMS = 200;
  private static final int MAX_CHECKED = 32;
  private static final int MAX_ORIGINS = 64;

  private static volatile Step current = new Step();

  /** Static, since it is set when nothing can be allocated. */
  private static volatile boolean exhausted;

  public final Hints hints = new Hints();

  private final Set<List<String>> read = new LinkedHashSet<>();
  private final Set<Map<String, Object>> checked = new LinkedHashSet<>();
  private final Map<String, Object> parsed = new LinkedHashMap<>();
  private final Map<Object, Object> origins = new IdentityHashMap<>(4);
  private Naming naming = Naming.AS_IS;
  private volatile Reading reading = Reading.NOTHING;
  private boolean bodyRead;
  private boolean decoySeen;
  private Throwable thrown;
  private int thrownAfter;

  public static Step current() {
    return current;
  }

  /** Begins a step, and gives the one that ended. */
  public static Step next() {
    Step ended = current;
    current = new Step();
    return ended;
  }

  public static void markExhausted() {
    exhausted = true;
  }

  /** Whether memory ran out since this was last asked. */
  public static boolean takeExhausted() {
    boolean was = exhausted;
    if (was) {
      exhausted = false;
    }
    return was;
  }

  /** Notes a look-up in the request. */
  public synchronized void read(String place, String name) {
    // Spring tries each missing parameter again with brackets.
    boolean retry =
        name.endsWith("[]")
            && read.contains(Arrays.asList(place, name.substring(0, name.length() - 2)));
    if (read.size() < MAX_ITEMS && !retry) {
      read.add(Arrays.asList(place, name));
    }
  }

  public synchronized List<List<String>> read() {
    return new ArrayList<>(read);
  }

  public void markBodyRead() {
    bodyRead = true;
    reading = Reading.BODY;
  }

  public void setReading(Reading latest) {
    reading = latest;
  }

  public Reading reading() {
    return reading;
  }

  public boolean isBodyRead() {
    return bodyRead;
  }

  /** From here on, it pays to search libraries' maps for decoys. */
  public void markDecoySeen() {
    decoySeen = true;
  }

  public boolean isDecoySeen() {
    return decoySeen;
  }

  /** Notes the verdict on a validated object. */
  public synchronized void checked(Map<String, Object> verdict) {
    if (checked.size() < MAX_CHECKED) {
      checked.add(verdict);
    }
  }

  public synchronized List<Map<String, Object>> checked() {
    return new ArrayList<>(checked);
  }

  /** Notes a type that the body was parsed into. */
  public synchronized void parsed(String name, Object schema, Naming spelling) {
    naming = spelling;
    if (parsed.size() < MAX_ITEMS) {
      parsed.put(name, schema);
    }
  }

  public synchronized Map<String, Object> parsed() {
    return new LinkedHashMap<>(parsed);
  }

  /** How the body spells the names of fields. */
  public synchronized Naming naming() {
    return naming;
  }

  /** Remembers what a value was made from. */
  public synchronized void setOrigin(Object value, Object origin) {
    if (origins.size() < MAX_ORIGINS) {
      origins.put(value, origin);
    }
  }

  public synchronized Object origin(Object value) {
    return origins.get(value);
  }

  /** An exception passes many functions; the first sighting is nearest to its source. */
  synchronized void threw(Throwable exception, int lastLine) {
    if (exception != thrown) {
      thrown = exception;
      thrownAfter = lastLine;
    }
  }

  public synchronized Throwable thrown() {
    return thrown;
  }

  /** The line target that ran last before {@link #thrown} was first seen, or -1. */
  public synchronized int thrownAfter() {
    return thrownAfter;
  }
}
