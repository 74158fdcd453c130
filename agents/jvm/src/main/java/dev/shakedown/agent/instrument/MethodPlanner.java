package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Probes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Plans the probes of one written method, instruction by instruction. */
final class MethodPlanner {
  private final MethodNode method;
  private final Code code;
  private final Plan plan;
  private final Handlers handlers;
  private final Jumps jumps;
  private final SwitchPlanner switches;
  private final Calls calls;

  MethodPlanner(ClassNode type, MethodNode method, Code code, Plan plan) {
    this.method = method;
    this.code = code;
    this.plan = plan;
    handlers = new Handlers(type, method, code);
    jumps = new Jumps(method, code, plan);
    switches = new SwitchPlanner(method, code, plan);
    calls = new Calls(type, method, code, plan);
  }

  void plan(Authorship authorship) {
    // A static initializer runs once, so no search can steer it.
    boolean linesOnly = method.name.equals("<clinit>");
    int line = 0;
    for (int i = 0; i < code.size(); i++) {
      if (code.startsLine(i) && authorship.isOwnLine(code.line(i))) {
        line = code.line(i);
        planLine(handlers.firstSafe(code.at(i)), line);
      }
      if (!linesOnly && !switches.plan(i, line)) {
        jumps.plan(i, line);
        calls.plan(i, line);
      }
    }
    plan.edit(
        method,
        Plan.Rank.LINES,
        0,
        unit -> {
          handlers.watch();
          method.instructions.insert(new Emit().push(unit).call(Probes.class, "unit", "(I)V").list);
        });
  }

  private void planLine(AbstractInsnNode start, int line) {
    plan.edit(
        method,
        Plan.Rank.LINES,
        plan.line(line),
        target ->
            new Emit().push(target).call(Probes.class, "line", "(I)V").atStartOf(start, method));
  }
}
