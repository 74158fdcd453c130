package dev.shakedown.agent.instrument;

import dev.shakedown.agent.app.AppCode;
import dev.shakedown.agent.runtime.Schemas;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** All units that have numbers, and the classes that had to be left alone. */
public final class Units {
  private final AppCode app;
  private final List<Unit> all = new ArrayList<>();
  private final Map<String, List<Unit>> byName = new HashMap<>();
  private final Map<String, Map<String, Object>> skipped = new LinkedHashMap<>();

  public Units(AppCode app) {
    this.app = app;
  }

  /** The class's unit: the one that it was given before, if its targets are the same. */
  synchronized Unit enrol(AppClass source) {
    List<Unit> namesakes =
        byName.computeIfAbsent(source.type.name.replace('/', '.'), name -> new ArrayList<>());
    for (Unit unit : namesakes) {
      if (unit.fits(source.plan.targets)) {
        return unit;
      }
    }
    Unit unit = new Unit(source);
    namesakes.add(unit);
    all.add(unit);
    return unit;
  }

  /** Gives numbers to the app's classes that have not been loaded. */
  public void describeUnloaded() {
    Map<String, byte[]> classes = new LinkedHashMap<>();
    app.readUnread(classes::putIfAbsent);
    classes.forEach((name, bytes) -> describe(name, bytes, classes::get));
  }

  /** Gives numbers to a class, unless it has them. */
  void describe(String name, byte[] bytes, Function<String, byte[]> classes) {
    if (isApp(name.replace('/', '.'))) {
      return;
    }
    try {
      AppClass source = new AppClass(bytes, Collections.emptyMap(), classes);
      if (source.hasCode() && source.type.name.equals(name)) {
        enrol(source);
      }
    } catch (RuntimeException e) {
      skip(name, e.toString());
    }
  }

  synchronized void skip(String name, String reason) {
    skipped.putIfAbsent(name, Schemas.of("name", name.replace('/', '.'), "reason", reason));
  }

  /** The units after the first so many. */
  public synchronized List<Unit> since(int count) {
    return new ArrayList<>(all.subList(count, all.size()));
  }

  /** The skipped classes after the first so many, as the protocol has them. */
  public synchronized List<Map<String, Object>> skippedSince(int count) {
    return count == skipped.size()
        ? Collections.emptyList()
        : new ArrayList<>(skipped.values()).subList(count, skipped.size());
  }

  /** The latest unit of a class, or null. */
  public synchronized Unit named(String name) {
    List<Unit> namesakes = byName.get(name);
    return namesakes == null || namesakes.isEmpty() ? null : namesakes.get(namesakes.size() - 1);
  }

  public boolean isApp(String name) {
    return named(name) != null;
  }

  /** The unit that has a target, or null. */
  public synchronized Unit holding(int target) {
    return all.stream().filter(unit -> unit.holds(target)).findAny().orElse(null);
  }

  public synchronized List<String> packages() {
    return app.packages(byName.keySet());
  }
}
