package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Trees;

/**
 * Watches as what the nodes of a JSON tree are used. The keys that an object lacks need no hook
 * here: each library looks them up in a map.
 */
public final class Nodes {
  private Nodes() {}

  public static void using(Object node, String type, String caller, int site) {
    if (isWatched(caller)) {
      hint(node, type);
    }
  }

  public static void usingMember(Object node, String name, String type, String caller, int site) {
    usingChild(node, name, type, caller);
  }

  public static void usingItem(Object node, int index, String type, String caller, int site) {
    usingChild(node, index, type, caller);
  }

  private static void usingChild(Object node, Object key, String type, String caller) {
    try {
      if (isWatched(caller)) {
        hint(Trees.child(node, key), type);
      }
    } catch (RuntimeException expected) {
      // Another thread has changed it.
    }
  }

  private static boolean isWatched(String caller) {
    return Heuristic.MOCKS.isOn() && Heuristic.UNTYPED_MAPS.isOn() && !Trees.isParser(caller);
  }

  private static void hint(Object node, String type) {
    String marker = Trees.marker(node);
    if (marker != null) {
      Step.current().hints.schema(marker, Schemas.type(type));
    }
  }
}
