package dev.shakedown.agent.runtime;

import java.util.Collection;
import java.util.Locale;

/** The families of heuristics that a run can do without. All are off while no tester is there. */
public enum Heuristic {
  BRANCHES,
  STRINGS,
  SWITCHES,
  REFERENCES,
  REFLECTION,
  EQUALITY,
  REGEX,
  NUMBERS,
  DATES,
  COLLECTIONS,
  MAPS,
  ENUMS,
  IDENTIFIERS,
  VALIDATION,
  PARAMETERS,
  BODIES,
  UNTYPED_MAPS,
  SLEEP_CAP,
  HALT,
  DATABASE,
  MOCKS;

  private boolean on;

  /** Turns on all but the named ones. */
  public static void enableAllBut(Collection<?> names) {
    for (Heuristic each : values()) {
      each.on = !names.contains(each.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    }
  }

  static void disableAll() {
    for (Heuristic each : values()) {
      each.on = false;
    }
  }

  public boolean isOn() {
    return on;
  }

  /** Whether it applies at a call site, which may itself depend on references or reflection. */
  public boolean isOnAt(int site) {
    Object route = on && site >= 0 ? Targets.note(site) : null;
    return route == null ? on : ((Heuristic) route).on;
  }
}
