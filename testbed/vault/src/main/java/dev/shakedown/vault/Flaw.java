package dev.shakedown.vault;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** The planted faults. */
enum Flaw {
  SHORT_ITEM,
  NO_HEIRS,
  WEIGHTLESS_BULLION;

  /** Reads "all", "none", or names such as "no-heirs" with commas between them. */
  static Set<Flaw> parse(String setting) {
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
