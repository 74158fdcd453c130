package dev.shakedown.depot;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** The planted faults. */
public enum Flaw {
  SEARCH_INJECTION,
  EMPTY_SHELF;

  /** Reads "all", "none", or names such as "empty-shelf" with commas between them. */
  public static Set<Flaw> parse(String setting) {
    if ("all".equals(setting)) {
      return EnumSet.allOf(Flaw.class);
    }
    Set<Flaw> flaws = EnumSet.noneOf(Flaw.class);
    if (!"none".equals(setting)) {
      for (String name : setting.split(",")) {
        flaws.add(valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_')));
      }
    }
    return flaws;
  }
}
