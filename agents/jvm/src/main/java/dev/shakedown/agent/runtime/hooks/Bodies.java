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
    // A text that is parsed after the body is one of its fields, or some other service's answer.
    if (!marker && (!step.isBodyRead() || source instanceof String && !step.parsed().isEmpty())) {
      return;
    }
    try {
      Shape shape = Shape.of(target);
      Naming naming = Naming.of(mapper);
      Map<String, Object> schema = TypeSchema.of(shape, naming);
      if (marker) {
        step.hints.schema((String) source, schema);
      } else {
        step.parsed(shape.toString(), schema, naming);
      }
    } catch (RuntimeException | LinkageError expected) {
      // The type mentions a class that is not there.
    }
  }
}
