package dev.shakedown.depot;

import java.util.regex.Pattern;

/** The texts that requests may store, which every engine gives back unchanged. */
public final class Names {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9 -]{1,40}");

  private Names() {}

  public static boolean valid(String name) {
    return NAME.matcher(name).matches();
  }
}
