package dev.shakedown.agent.instrument;

import java.util.Arrays;
import java.util.List;

/** The description of one target. */
final class Target {
  static final int NO_GROUP = -1;

  final String kind;
  final int line;
  final int group;
  final String label;

  Target(String kind, int line, int group, String label) {
    this.kind = kind;
    this.line = line;
    this.group = group;
    this.label = label;
  }

  List<Object> describe() {
    return group == NO_GROUP ? Arrays.asList(kind, line) : Arrays.asList(kind, line, group, label);
  }
}
