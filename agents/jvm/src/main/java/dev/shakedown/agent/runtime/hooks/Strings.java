package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Run;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Targets;
import java.util.Locale;

/** Watches the tests of String, and Kotlin's versions of them. */
public final class Strings {
  private static final double PER_MISSING = 65535;
  private static final int MAX_WINDOWS = 1000;

  private Strings() {}

  public static void comparing(Object a, Object b, int site) {
    if (Markers.mayBe(a) || Markers.mayBe(b)) {
      Values.compared(a, b, Heuristic.STRINGS, site);
    }
  }

  public static void equal(boolean result, Object a, Object b, boolean anyCase, int site) {
    if (Outcomes.wantsTrue(result, site, Heuristic.STRINGS) && areTexts(a, b, site)) {
      String left = Values.text(a);
      String right = Values.text(b);
      Targets.reach(
          site, Scores.of(Scores.gap(fold(left, anyCase), fold(right, anyCase))), left, right);
    }
  }

  public static void startsWith(
      boolean result, Object a, Object b, boolean anyCase, boolean constant, int site) {
    if (Outcomes.wantsTrue(result, site, Heuristic.STRINGS) && areTexts(a, b, site)) {
      String text = Values.text(a);
      String part = Values.text(b);
      offer(site, sliceScore(text, part, 0, anyCase), text, part, constant, 0, 0);
    }
  }

  public static void startsAt(boolean result, Object a, Object b, int offset, int site) {
    if (Outcomes.wantsTrue(result, site, Heuristic.STRINGS) && areTexts(a, b, site)) {
      if (offset < 0 || offset > MAX_WINDOWS) {
        Targets.reach(site, 0);
        return;
      }
      String text = Values.text(a);
      String part = Values.text(b);
      StringBuilder better = new StringBuilder(text);
      while (better.length() < offset) {
        better.append('a');
      }
      better.replace(offset, offset + part.length(), part);
      Targets.reach(site, sliceScore(text, part, offset, false), text, better.toString());
    }
  }

  public static void endsWith(
      boolean result, Object a, Object b, boolean anyCase, boolean constant, int site) {
    if (Outcomes.wantsTrue(result, site, Heuristic.STRINGS) && areTexts(a, b, site)) {
      String text = Values.text(a);
      String part = Values.text(b);
      int offset = Math.max(0, text.length() - part.length());
      offer(
          site,
          sliceScore(text, part, offset, anyCase),
          text,
          part,
          constant,
          offset,
          text.length());
    }
  }

  public static void contains(
      boolean result, Object a, Object b, boolean anyCase, boolean constant, int site) {
    if (!Outcomes.affordsTrue(result, site, Heuristic.STRINGS) || !areTexts(a, b, site)) {
      return;
    }
    String text = Values.text(a);
    String part = Values.text(b);
    String haystack = fold(text, anyCase);
    String needle = fold(part, anyCase);
    double least = Scores.gap(haystack, needle);
    int best = 0;
    for (int i = 0; i <= Math.min(haystack.length() - needle.length(), MAX_WINDOWS); i++) {
      double gap = Scores.gap(haystack, i, needle, needle.length());
      if (gap < least) {
        least = gap;
        best = Math.min(i, text.length());
      }
    }
    double score = haystack.length() <= needle.length() ? Scores.of(least) : 1 / (1 + least);
    offer(site, score, text, part, constant, best, text.length(), text.length() / 2, 0);
  }

  public static void isEmpty(boolean result, String text, int site) {
    if (Outcomes.wantsOther(result, site, Heuristic.STRINGS)) {
      if (result) {
        Targets.reach(site + 1, Scores.FLAT, text, "a");
      } else {
        Targets.reach(site, 1.0 / (1 + text.length()), text, "");
      }
    }
  }

  private static boolean areTexts(Object a, Object b, int site) {
    boolean texts = Values.text(a) != null && Values.text(b) != null;
    if (!texts) {
      Targets.reach(site, a == null || b == null ? Scores.NOTHING : Scores.FLAT);
    }
    return texts;
  }

  private static String fold(String text, boolean anyCase) {
    return anyCase ? text.toLowerCase(Locale.ROOT) : text;
  }

  private static double sliceScore(String text, String part, int offset, boolean anyCase) {
    int missing = offset + part.length() - text.length();
    if (missing > 0) {
      return 1 / (1 + PER_MISSING * (part.length() + missing));
    }
    String slice = text.substring(offset, offset + part.length());
    return Scores.of(Scores.gap(fold(slice, anyCase), fold(part, anyCase)));
  }

  /**
   * Offers a text that passes. Writing over the text keeps its length, and inserting keeps what it
   * holds; an earlier test may need either, so they take turns. So does the part, unless it is a
   * literal: it may be the side that came from the request.
   */
  private static void offer(
      int site,
      double score,
      String text,
      String part,
      boolean constant,
      int over,
      int... inserts) {
    if (!Targets.improves(site, score)) {
      return;
    }
    boolean eitherSide = !constant && !Markers.is(text);
    int turn = Run.turn(inserts.length + (eitherSide ? 2 : 1));
    if (turn > inserts.length || Markers.is(part) && !Markers.is(text)) {
      Targets.reach(site, score, part, text);
    } else {
      int start = turn == 0 ? over : inserts[turn - 1];
      int end = turn == 0 ? Math.min(text.length(), start + part.length()) : start;
      Targets.reach(site, score, text, text.substring(0, start) + part + text.substring(end));
    }
  }
}
