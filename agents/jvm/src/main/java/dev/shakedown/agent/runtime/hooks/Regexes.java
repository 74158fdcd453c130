package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Targets;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Watches the tests of regular expressions. */
public final class Regexes {
  private static final Field MATCHER_TEXT = matcherText();
  private static final int[] FLAGS = {
    Pattern.CASE_INSENSITIVE, Pattern.DOTALL, Pattern.MULTILINE, Pattern.COMMENTS
  };
  private static final String FLAG_LETTERS = "ismx";

  private Regexes() {}

  private static Field matcherText() {
    try {
      Field field = Matcher.class.getDeclaredField("text");
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException | RuntimeException e) {
      return null;
    }
  }

  /** The pattern is a text, a Matcher or Kotlin's Regex; the input is a text or a Matcher. */
  public static void matching(Object source, Object input, boolean whole, int site) {
    String text = Heuristic.REGEX.isOnAt(site) ? text(input) : null;
    Pattern pattern = Markers.is(text) ? pattern(source) : null;
    // Routers try each part of a path on other routes' names, which they quote.
    if (pattern == null || site == Hook.IN_LIBRARY && pattern.pattern().contains("\\Q")) {
      return;
    }
    if (!(whole ? pattern.matcher(text).matches() : pattern.matcher(text).find())) {
      Step.current().hints.schema(text, schema(pattern.pattern(), pattern.flags(), whole));
    }
  }

  public static void matched(boolean result, Object source, Object input, boolean whole, int site) {
    if (!Outcomes.affordsTrue(result, site, Heuristic.REGEX)) {
      return;
    }
    String text = text(input);
    Pattern pattern = pattern(source);
    if (text == null || pattern == null) {
      Targets.reach(site, Scores.FLAT);
    } else {
      double edits = Math.max(1, Automaton.edits(pattern.pattern(), pattern.flags(), text, whole));
      Targets.reach(site, 1 / (1 + edits), text, schema(pattern.pattern(), pattern.flags(), whole));
    }
  }

  private static String text(Object input) {
    try {
      return Values.text(
          input instanceof Matcher && MATCHER_TEXT != null ? MATCHER_TEXT.get(input) : input);
    } catch (IllegalAccessException e) {
      return null;
    }
  }

  private static Pattern pattern(Object source) {
    try {
      if (source instanceof String) {
        return Pattern.compile((String) source);
      }
      return source instanceof Matcher
          ? ((Matcher) source).pattern()
          : (Pattern) Reflection.call(source, "toPattern");
    } catch (IllegalArgumentException e) {
      // The call itself will say what is wrong with it.
      return null;
    }
  }

  /** The schema of the texts that a pattern matches. */
  public static Map<String, Object> schema(String regex, int flags, boolean whole) {
    StringBuilder letters = new StringBuilder();
    for (int i = 0; i < FLAGS.length; i++) {
      if ((flags & FLAGS[i]) != 0) {
        letters.append(FLAG_LETTERS.charAt(i));
      }
    }
    String prefix = letters.length() == 0 ? "" : "(?" + letters + ")";
    String body =
        (flags & Pattern.LITERAL) == 0
            ? regex
            : regex.replaceAll("[\\\\^$.|?*+()\\[\\]{}]", "\\\\$0");
    // A pattern's own leading flags are among those that it reports.
    body = body.startsWith(prefix) ? body.substring(prefix.length()) : body;
    return Schemas.of("pattern", prefix + (whole ? "^(?:" + body + ")$" : body));
  }
}
