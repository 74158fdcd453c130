package dev.shakedown.agent.runtime.hooks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;

/** A pattern as a graph of states, on which the edits from a text to a match can be counted. */
final class Automaton {
  private static final int MAX_STATES = 2000;
  private static final int MAX_WORK = 20_000;
  private static final int MAX_CACHED = 256;
  private static final int FAR = 1 << 24;
  private static final Map<List<Object>, Optional<Automaton>> CACHE = new ConcurrentHashMap<>();

  /** For each state, the character that leads to the next state; null where none does. */
  private final List<IntPredicate> steps = new ArrayList<>();

  /** For each state, those that it reaches for free. */
  private final List<List<Integer>> jumps = new ArrayList<>();

  /** Builds states after the last one, and ends on a new last one. */
  interface Fragment {
    void build(Automaton automaton);
  }

  /** The fewest insertions, deletions and changes that make the text match; 1 if not known. */
  static int edits(String regex, int flags, String text, boolean whole) {
    if (CACHE.size() > MAX_CACHED) {
      CACHE.clear();
    }
    Optional<Automaton> automaton =
        CACHE.computeIfAbsent(Arrays.asList(regex, flags), key -> compile(regex, flags));
    return automaton.isPresent() ? automaton.get().edits(text, whole) : 1;
  }

  private static Optional<Automaton> compile(String regex, int flags) {
    try {
      Automaton automaton = new Automaton();
      automaton.add();
      new RegexParser(regex, flags).parse().build(automaton);
      return Optional.of(automaton);
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      return Optional.empty();
    }
  }

  int last() {
    return steps.size() - 1;
  }

  /** Adds a state that nothing leads to yet. */
  int add() {
    if (steps.size() >= MAX_STATES) {
      throw new IllegalArgumentException("too many states");
    }
    steps.add(null);
    jumps.add(new ArrayList<>(0));
    return last();
  }

  /** Adds a state that follows another for free. */
  int follow(int from) {
    jump(from, add());
    return last();
  }

  void jump(int from, int to) {
    jumps.get(from).add(to);
  }

  void step(IntPredicate accepts) {
    steps.set(last(), accepts);
    add();
  }

  private int edits(String text, boolean whole) {
    int[] costs = new int[steps.size()];
    Arrays.fill(costs, FAR);
    costs[0] = 0;
    relax(costs);
    int least = costs[last()];
    int length = Math.min(text.length(), MAX_WORK / costs.length);
    for (int i = 0; i < length; i++) {
      for (int state = last(); state >= 0; state--) {
        costs[state]++;
        if (state > 0 && steps.get(state - 1) != null) {
          costs[state] =
              Math.min(
                  costs[state],
                  costs[state - 1] + (steps.get(state - 1).test(text.charAt(i)) ? 0 : 1));
        }
      }
      costs[0] = whole ? costs[0] : 0;
      relax(costs);
      least = Math.min(least, costs[last()]);
    }
    return whole ? costs[last()] + text.length() - length : least;
  }

  /** Spreads costs by insertions and free jumps. A cheapest path goes back at most once. */
  private void relax(int[] costs) {
    for (int pass = 0; pass < 2; pass++) {
      for (int state = 0; state < costs.length; state++) {
        if (steps.get(state) != null) {
          costs[state + 1] = Math.min(costs[state + 1], costs[state] + 1);
        }
        for (int to : jumps.get(state)) {
          costs[to] = Math.min(costs[to], costs[state]);
        }
      }
    }
  }
}
