package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Network;
import dev.shakedown.agent.runtime.Trees;
import dev.shakedown.agent.runtime.beans.Naming;
import dev.shakedown.agent.runtime.beans.Shape;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;

/** Watches Gson's type adapters, which Retrofit parses with. An adapter does not tell its type. */
public final class Adapters {
  private static final Map<Object, Object[]> KNOWN =
      Collections.synchronizedMap(new WeakHashMap<>());

  private Adapters() {}

  public static void made(Object adapter, Object gson, Object type, String caller, int site) {
    try {
      if (!Trees.isParser(caller) && !KNOWN.containsKey(adapter)) {
        // Not the Gson itself, which would keep the adapter alive.
        KNOWN.put(adapter, new Object[] {Naming.of(gson), Shape.of(type)});
      }
    } catch (RuntimeException | LinkageError expected) {
      // The type mentions a class that is not there.
    }
  }

  public static void reading(Object adapter, Object source, String caller, int site) {
    Object[] known =
        Network.hasReachedMock() && !Trees.isParser(caller) ? KNOWN.get(adapter) : null;
    if (known != null) {
      Bodies.parsingAnswer(known[0], source, known[1], caller, site);
    }
  }
}
