package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Network;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Trees;
import dev.shakedown.agent.runtime.beans.Naming;
import dev.shakedown.agent.runtime.beans.Shape;
import dev.shakedown.agent.runtime.beans.TypeSchema;
import java.util.Map;

/**
 * Watches JSON parsers, whose target types say what a body, an answer or a text should hold. A
 * target is any library's way to name a type, or null for a tree.
 */
public final class Bodies {
  private Bodies() {}

  public static void parsing(Object mapper, Object source, Object target, String caller, int site) {
    parsingAnswer(mapper, source, target, caller, site);
    describe(mapper, source, target);
  }

  /** For a parser that says nothing of the request's body. */
  public static void parsingAnswer(
      Object mapper, Object source, Object target, String caller, int site) {
    if (Trees.isParser(caller)) {
      return;
    }
    try {
      if (Trees.isNode(source)) {
        Conversions.ofValue(mapper, source, target);
        return;
      }
      boolean converted =
          source instanceof String
              && Step.current().reading().isParsed()
              && Conversions.ofText(mapper, (String) source, target);
      if (!converted && Network.hasReachedMock()) {
        Answers.parsing(mapper, source, target);
      }
    } catch (RuntimeException | LinkageError expected) {
      // The type mentions a class that is not there.
    }
  }

  public static void converting(
      Object mapper, Object source, Object target, String caller, int site) {
    try {
      if (!Trees.isParser(caller)) {
        Conversions.ofValue(mapper, source, target);
      }
    } catch (RuntimeException | LinkageError expected) {
      // The type mentions a class that is not there.
    }
    describe(mapper, source, target);
  }

  /** A JAX-RS reader is about to read a request or an answer. */
  public static void readingEntity(Object target, int site) {
    try {
      if (Network.hasReachedMock()) {
        Answers.delegating(target);
      }
    } catch (RuntimeException | LinkageError expected) {
      // The type mentions a class that is not there.
    }
    describe(null, null, target);
  }

  /** Tells the tester the type of a marker or of the request's body. */
  private static void describe(Object mapper, Object source, Object target) {
    if (!Heuristic.BODIES.isOn()) {
      return;
    }
    Step step = Step.current();
    boolean marker = Markers.is(source);
    if (!marker && !mayBeBody(source, step)) {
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

  /** A text that is parsed after the body is one of its fields, or some other service's answer. */
  private static boolean mayBeBody(Object source, Step step) {
    return step.isBodyRead()
        && !step.reading().isAnswer()
        && !(source instanceof String && !step.parsed().isEmpty());
  }
}
