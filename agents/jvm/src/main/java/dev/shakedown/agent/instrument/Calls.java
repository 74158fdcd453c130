package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Casts;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Probes;
import dev.shakedown.agent.runtime.Targets;
import dev.shakedown.agent.runtime.hooks.Hook;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntConsumer;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;

/** Plans the probes of calls, method references and casts. */
final class Calls {
  private static final String OBJECT = "Ljava/lang/Object;";
  private static final String STRING = "Ljava/lang/String;";
  private static final Map<String, String> JSON_TYPES = new HashMap<>();

  static {
    name("string", "java/lang/String");
    name("boolean", "java/lang/Boolean");
    name("integer", "java/lang/Integer", "java/lang/Long", "java/math/BigInteger");
    name(
        "number",
        "java/lang/Double",
        "java/lang/Float",
        "java/lang/Number",
        "java/math/BigDecimal");
    name(
        "array",
        "java/util/List",
        "java/util/ArrayList",
        "java/util/Collection",
        "java/lang/Iterable");
    name("object", "java/util/Map", "java/util/HashMap", "java/util/LinkedHashMap");
    for (String root : new String[] {"com/fasterxml", "tools"}) {
      name("object", root + "/jackson/databind/node/ObjectNode");
      name("array", root + "/jackson/databind/node/ArrayNode");
    }
    name("object", "com/google/gson/JsonObject", "org/json/JSONObject");
    name("array", "com/google/gson/JsonArray", "org/json/JSONArray");
  }

  private final ClassNode type;
  private final MethodNode method;
  private final Code code;
  private final Plan plan;

  Calls(ClassNode type, MethodNode method, Code code, Plan plan) {
    this.type = type;
    this.method = method;
    this.code = code;
    this.plan = plan;
  }

  private static void name(String json, String... classes) {
    for (String name : classes) {
      JSON_TYPES.put(name, json);
    }
  }

  void plan(int index, int line) {
    AbstractInsnNode insn = code.at(index);
    if (insn instanceof MethodInsnNode) {
      planCall((MethodInsnNode) insn, code.opcode(index - 1) == Opcodes.LDC, line);
    } else if (insn instanceof InvokeDynamicInsnNode) {
      planReference((InvokeDynamicInsnNode) insn, line);
    } else if (insn.getOpcode() == Opcodes.CHECKCAST) {
      planCast((TypeInsnNode) insn, line);
    } else if (insn.getOpcode() == Opcodes.INSTANCEOF
        && JSON_TYPES.containsKey(((TypeInsnNode) insn).desc)) {
      plan.edit(
          method,
          Plan.Rank.CALLS,
          0,
          unused ->
              new Emit()
                  .op(Opcodes.DUP)
                  .constant(JSON_TYPES.get(((TypeInsnNode) insn).desc))
                  .call(Casts.class, "testing", "(" + OBJECT + STRING + ")Z")
                  .op(Opcodes.POP)
                  .before(insn, method));
    }
  }

  private void planCall(MethodInsnNode call, boolean lastIsConstant, int line) {
    CallSite site = CallSite.of(type, call);
    if (site != null) {
      planHook(site, line, null, target -> site.hook(method, target, lastIsConstant));
    }
    // A known call's outcomes already say that it returned.
    if ((site == null || site.outcomes().isEmpty()) && mayFail(call)) {
      plan.edit(
          method,
          Plan.Rank.CALLS,
          plan.add("call", line),
          target -> {
            new Emit().push(target).call(Probes.class, "calling", "(I)V").before(call, method);
            new Emit().push(target).call(Probes.class, "returned", "(I)V").after(call, method);
          });
    }
  }

  /** False for what compilers call on their own, to join texts and to box numbers. */
  private static boolean mayFail(MethodInsnNode call) {
    boolean boxes = call.name.equals("valueOf") && call.desc.indexOf(')') == 2;
    boolean joins =
        call.owner.equals("java/lang/StringBuilder") || call.owner.equals("java/lang/StringBuffer");
    return !(call.owner.startsWith("java/lang/") && boxes)
        && !joins
        && !(call.owner.equals("java/lang/Object") && call.name.equals("<init>"))
        && !call.owner.startsWith("kotlin/jvm/internal/");
  }

  private void planHook(CallSite site, int line, Heuristic route, IntConsumer edit) {
    if (site.outcomes().isEmpty()) {
      plan.edit(method, Plan.Rank.DECISIONS, 0, unused -> edit.accept(Hook.IN_APP));
      return;
    }
    plan.edit(
        method,
        Plan.Rank.DECISIONS,
        plan.decision("outcome", line, site.outcomes()),
        target -> {
          Targets.setNote(target, site.isReflective() ? Heuristic.REFLECTION : route);
          edit.accept(target);
        });
  }

  private void planReference(InvokeDynamicInsnNode reference, int line) {
    MethodInsnNode call = Bridges.callOf(reference);
    CallSite site = call == null ? null : CallSite.of(type, call);
    // Method.invoke checks the access of its caller, which must not change.
    if (site != null && !site.isReflective()) {
      planHook(
          site,
          line,
          Heuristic.REFERENCES,
          target -> site.hook(Bridges.add(type, method, reference, call, line), target, false));
    }
  }

  private void planCast(TypeInsnNode cast, int line) {
    plan.edit(
        method,
        Plan.Rank.CALLS,
        plan.add("cast", line),
        target -> {
          new Emit()
              .op(Opcodes.DUP)
              .constant(JSON_TYPES.get(cast.desc))
              .push(target)
              .call(Casts.class, "casting", "(" + OBJECT + STRING + "I)V")
              .before(cast, method);
          new Emit()
              .op(Opcodes.DUP)
              .push(target)
              .call(Casts.class, "passed", "(" + OBJECT + "I)V")
              .after(cast, method);
        });
  }
}
