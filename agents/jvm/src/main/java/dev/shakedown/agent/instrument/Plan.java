package dev.shakedown.agent.instrument;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntConsumer;
import org.objectweb.asm.tree.MethodNode;

/**
 * A class's targets, and the edits that would measure them. The edits wait for the number of the
 * first target, which depends on whether the class has been described before.
 */
final class Plan {
  /** How much a probe tells for its size. A method that grows too large sheds the last first. */
  enum Rank {
    LINES,
    DECISIONS,
    CALLS
  }

  final List<Target> targets = new ArrayList<>();

  /** Gives the bytes of a neighbouring class by its name, or null. */
  final Function<String, byte[]> classes;

  private final Map<Integer, Integer> lines = new HashMap<>();
  private final Map<String, Rank> limits;
  private final List<IntConsumer> edits = new ArrayList<>();
  private int groups;

  /** The limits are by a method's name and descriptor. */
  Plan(Map<String, Rank> limits, Function<String, byte[]> classes) {
    this.classes = classes;
    this.limits = limits;
    targets.add(new Target("unit", 0, Target.NO_GROUP, null));
  }

  /** The index of a line's target, which all methods on that line share. */
  int line(int line) {
    return lines.computeIfAbsent(line, key -> add("line", line));
  }

  int add(String kind, int line) {
    targets.add(new Target(kind, line, Target.NO_GROUP, null));
    return targets.size() - 1;
  }

  /** Adds the targets of one decision, and gives the index of the first. */
  int decision(String kind, int line, List<String> labels) {
    int first = targets.size();
    for (String label : labels) {
      targets.add(new Target(kind, line, groups, label));
    }
    groups++;
    return first;
  }

  /** Keeps an edit, which will be given the number of the target at this index. */
  void edit(MethodNode method, Rank rank, int index, IntConsumer edit) {
    Rank limit = limits.isEmpty() ? null : limits.get(method.name + method.desc);
    if (limit == null || rank.compareTo(limit) <= 0) {
      edits.add(first -> edit.accept(first + index));
    }
  }

  void apply(int first) {
    for (IntConsumer edit : edits) {
      edit.accept(first);
    }
  }
}
