package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.hooks.Automaton.Fragment;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the structure of a valid Java pattern. What one character may be is left to Java's own
 * engine. Anchors and look-arounds count as always met; the rest throws IllegalArgumentException.
 */
final class RegexParser {
  private static final int ASCII = 128;
  private static final Fragment NOTHING = automaton -> {};
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\(?:[pPxN]\\{[^}]*}|[pPc].|x..|u....|0[0-7]{1,3}|[^1-9k])", Pattern.DOTALL);
  private static final Pattern COUNT = Pattern.compile("(?:([*+?])|\\{(\\d+)(,?)(\\d*)})[?+]?");
  private static final Pattern GROUP =
      Pattern.compile("\\((?:\\?(?:(<?[=!])|<\\w+>|>|([a-zA-Z-]*)([:)])))?");

  private final String regex;
  private int flags;
  private int at;

  RegexParser(String regex, int flags) {
    if ((flags & (Pattern.COMMENTS | Pattern.LITERAL)) != 0) {
      throw new IllegalArgumentException("unsupported flags");
    }
    this.regex = regex;
    this.flags = flags;
  }

  /** Reads alternatives up to the end of the pattern or of the group. */
  Fragment parse() {
    List<Fragment> choices = new ArrayList<>();
    choices.add(sequence());
    while (regex.startsWith("|", at)) {
      at++;
      choices.add(sequence());
    }
    return choices.size() == 1
        ? choices.get(0)
        : automaton -> {
          int start = automaton.last();
          List<Integer> ends = new ArrayList<>();
          for (Fragment choice : choices) {
            automaton.follow(start);
            choice.build(automaton);
            ends.add(automaton.last());
          }
          int end = automaton.add();
          ends.forEach(each -> automaton.jump(each, end));
        };
  }

  private Fragment sequence() {
    List<Fragment> parts = new ArrayList<>();
    while (at < regex.length() && "|)".indexOf(regex.charAt(at)) < 0) {
      parts.add(repeated(atom()));
    }
    return join(parts);
  }

  private static Fragment join(List<Fragment> parts) {
    return automaton -> parts.forEach(part -> part.build(automaton));
  }

  private Fragment repeated(Fragment atom) {
    Matcher count = take(COUNT);
    if (count == null) {
      return atom;
    }
    String sign = count.group(1);
    int min = sign == null ? Integer.parseInt(count.group(2)) : sign.equals("+") ? 1 : 0;
    boolean endless =
        sign == null ? !count.group(3).isEmpty() && count.group(4).isEmpty() : !sign.equals("?");
    int max =
        endless
            ? min + 1
            : sign != null ? 1 : count.group(4).isEmpty() ? min : Integer.parseInt(count.group(4));
    return automaton -> {
      for (int i = 0; i < max; i++) {
        int before = automaton.last();
        int start = automaton.follow(before);
        atom.build(automaton);
        if (i >= min) {
          if (endless) {
            automaton.jump(automaton.last(), start);
          }
          automaton.jump(before, automaton.follow(automaton.last()));
        }
      }
    };
  }

  private Fragment atom() {
    int start = at;
    char c = regex.charAt(at);
    if (c == '(') {
      return group();
    } else if (regex.startsWith("\\Q", at)) {
      return quoted();
    } else if (c == '[') {
      skipClass();
    } else if (c != '\\') {
      at++;
    } else if (take(ESCAPE) == null) {
      throw new IllegalArgumentException("a back reference");
    }
    String atom = regex.substring(start, at);
    boolean anchor = c == '^' || c == '$' || c == '\\' && "bBAGZz".indexOf(atom.charAt(1)) >= 0;
    return anchor ? NOTHING : character(atom);
  }

  private Fragment group() {
    Matcher opening = take(GROUP);
    int outerFlags = flags;
    String letters = opening.group(2) == null ? "" : opening.group(2).split("-", -1)[0];
    flags |=
        (letters.contains("i") ? Pattern.CASE_INSENSITIVE : 0)
            | (letters.contains("s") ? Pattern.DOTALL : 0);
    if (")".equals(opening.group(3))) {
      return NOTHING;
    }
    Fragment inner = parse();
    at++;
    flags = outerFlags;
    return opening.group(1) == null ? inner : NOTHING;
  }

  private Fragment quoted() {
    int end = regex.indexOf("\\E", at);
    List<Fragment> parts = new ArrayList<>();
    for (at += 2; at < (end < 0 ? regex.length() : end); at++) {
      parts.add(character(Pattern.quote(regex.substring(at, at + 1))));
    }
    at += end < 0 ? 0 : 2;
    return join(parts);
  }

  private void skipClass() {
    at += regex.startsWith("[^", at) ? 2 : 1;
    // A bracket that comes first stands for itself.
    do {
      if (regex.charAt(at) == '[') {
        skipClass();
      } else {
        at += regex.charAt(at) == '\\' ? 2 : 1;
      }
    } while (regex.charAt(at) != ']');
    at++;
  }

  private Fragment character(String atom) {
    Pattern pattern = Pattern.compile(atom, flags);
    boolean[] ascii = new boolean[ASCII];
    for (char c = 0; c < ASCII; c++) {
      ascii[c] = pattern.matcher(String.valueOf(c)).matches();
    }
    return automaton ->
        automaton.step(
            c -> c < ASCII ? ascii[c] : pattern.matcher(String.valueOf((char) c)).matches());
  }

  private Matcher take(Pattern token) {
    Matcher matcher = token.matcher(regex).region(at, regex.length());
    if (!matcher.lookingAt()) {
      return null;
    }
    at = matcher.end();
    return matcher;
  }
}
