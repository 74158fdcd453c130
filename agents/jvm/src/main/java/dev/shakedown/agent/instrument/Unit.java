package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Targets;
import java.util.List;
import java.util.stream.Collectors;

/** A class of the app whose targets have their numbers. */
public final class Unit {
  public final String name;
  public final String file;
  public final int first;

  private final List<Target> targets;
  private final byte[] bytes;
  private Sites sites;

  Unit(AppClass source) {
    name = source.type.name.replace('/', '.');
    file = source.file();
    targets = source.plan.targets;
    bytes = source.bytes;
    first = Targets.reserve(targets.size());
  }

  /** Whether another copy of the class can use these numbers. Labels differ under JaCoCo. */
  boolean fits(List<Target> others) {
    boolean same = others.size() == targets.size();
    for (int i = 0; same && i < targets.size(); i++) {
      same =
          targets.get(i).kind.equals(others.get(i).kind)
              && targets.get(i).line == others.get(i).line;
    }
    return same;
  }

  boolean holds(int target) {
    return target >= first && target < first + targets.size();
  }

  /** The targets, as the protocol has them. */
  public List<List<Object>> describeTargets() {
    return targets.stream().map(Target::describe).collect(Collectors.toList());
  }

  public int lineOf(int target) {
    return targets.get(target - first).line;
  }

  /** Whether a stack frame at this line is in written code. A class may have no lines at all. */
  public boolean hasLine(int line) {
    boolean numbered = false;
    for (Target target : targets) {
      if (target.line == line) {
        return true;
      }
      numbered |= target.line > 0;
    }
    return !numbered;
  }

  /** The lasting name of a line. The method may be null if it is not known. */
  public synchronized Sites.Site site(String method, int line) {
    if (sites == null) {
      sites = new Sites(bytes);
    }
    return sites.at(method, line);
  }
}
