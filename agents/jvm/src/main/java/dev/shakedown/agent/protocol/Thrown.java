package dev.shakedown.agent.protocol;

import dev.shakedown.agent.instrument.Sites;
import dev.shakedown.agent.instrument.Unit;
import dev.shakedown.agent.instrument.Units;
import dev.shakedown.agent.runtime.Halted;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Says what a step's last exception was, and where in the app it came from. */
final class Thrown {
  private static final int MAX_CAUSES = 32;

  private Thrown() {}

  /** The protocol's {@code thrown}, or null. */
  static Map<String, Object> describe(Step step, Units units) {
    if (step.thrown() == null) {
      return null;
    }
    List<Throwable> chain = rootFirst(step.thrown());
    Throwable root = chain.get(0);
    if (root instanceof Halted) {
      return null;
    } else if (root instanceof OutOfMemoryError) {
      Step.markExhausted();
    }
    Map<String, Object> thrown = Schemas.of("type", root.getClass().getName());
    String message = message(root);
    if (message != null) {
      thrown.put("message", Operands.fit(message));
    }
    for (Throwable link : chain) {
      for (StackTraceElement frame : link.getStackTrace()) {
        Unit unit = units.named(frame.getClassName());
        if (unit != null && unit.hasLine(frame.getLineNumber())) {
          return place(thrown, unit, frame.getMethodName(), frame.getLineNumber());
        }
      }
    }
    // Compiled code throws some exceptions without a stack trace.
    Unit unit = units.holding(step.thrownAfter());
    return unit == null ? thrown : place(thrown, unit, null, unit.lineOf(step.thrownAfter()));
  }

  private static Map<String, Object> place(
      Map<String, Object> thrown, Unit unit, String method, int line) {
    Sites.Site site = unit.site(method, line);
    thrown.put("file", unit.file);
    thrown.put("line", Math.max(line, 0));
    thrown.put("function", site.function);
    thrown.put("site", site.hash);
    return thrown;
  }

  private static List<Throwable> rootFirst(Throwable outermost) {
    List<Throwable> chain = new ArrayList<>();
    for (Throwable link = outermost;
        link != null && chain.size() < MAX_CAUSES;
        link = link.getCause()) {
      chain.add(0, link);
    }
    return chain;
  }

  private static String message(Throwable thrown) {
    try {
      return thrown.getMessage();
    } catch (RuntimeException e) {
      return null;
    }
  }
}
