package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.beans.Naming;
import dev.shakedown.agent.runtime.beans.Shape;
import dev.shakedown.agent.runtime.beans.TypeSchema;
import java.util.Map;

/** Watches JSON parsers, whose target types say what a body or a text should hold. */
public final class Bodies {
  private Bodies() {}

  /** The target is any library's way to name a type, or null for a tree. */
  public static void parsing(Object mapper, Object source, Object target, int site) {
    if (!Heuristic.BODIES.isOn()) {
      return;
    }
    Step step = Step.current();
    boolean marker = Markers.is(source);
    if (!marker && !step.isBodyRead()) {
      return;
    }
    try {
      Shape shape = Shape.of(target);
      Map<String, Object> schema = TypeSchema.of(shape, Naming.of(mapper));
      if (marker) {
        step.hints.schema((String) source, schema);
      } else {
        step.parsed(shape.toString(), schema);
      }
    } catch (RuntimeException | LinkageError expected) {
      // The type mentions a class that is not there.
    }
  }
}
