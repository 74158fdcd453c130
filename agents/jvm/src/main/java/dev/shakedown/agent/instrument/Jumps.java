package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Branches;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Plans the probes of conditional jumps. */
final class Jumps {
  private static final String OBJECT = "Ljava/lang/Object;";

  private final MethodNode method;
  private final Code code;
  private final Plan plan;

  Jumps(MethodNode method, Code code, Plan plan) {
    this.method = method;
    this.code = code;
    this.plan = plan;
  }

  void plan(int index, int line) {
    AbstractInsnNode jump = code.at(index);
    if (!Code.isConditional(jump.getOpcode())) {
      return;
    }
    int opcode = Code.canonical(jump.getOpcode());
    // Compilers jump when the source's condition is false.
    List<String> labels =
        opcode == jump.getOpcode()
            ? Arrays.asList("false", "true")
            : Arrays.asList("true", "false");
    int first = plan.decision("branch", line, labels);
    AbstractInsnNode before = code.at(index - 1);
    boolean wide = before.getOpcode() >= Opcodes.LCMP && before.getOpcode() <= Opcodes.DCMPG;
    if (wide && opcode <= Opcodes.IFLE && before.getNext() == jump) {
      plan.edit(
          method, Plan.Rank.DECISIONS, first, target -> fuse(before, relation(opcode), target));
    } else {
      boolean flag = opcode == Opcodes.IFEQ && isBoolean(index - 1);
      plan.edit(
          method,
          Plan.Rank.DECISIONS,
          first,
          target -> probe(opcode, flag, target).before(jump, method));
    }
  }

  private static int relation(int opcode) {
    switch (opcode) {
      case Opcodes.IFLT:
      case Opcodes.IF_ICMPLT:
        return Branches.LESS;
      case Opcodes.IFGT:
      case Opcodes.IF_ICMPGT:
        return Branches.GREATER;
      default:
        return Branches.EQUAL;
    }
  }

  /** Copies the jump's operands, and leaves the stack as it was. */
  private static Emit probe(int opcode, boolean flag, int target) {
    Emit emit = new Emit();
    if (opcode == Opcodes.IFNULL) {
      return emit.op(Opcodes.DUP).push(target).call(Branches.class, "isNull", "(" + OBJECT + "I)V");
    } else if (opcode == Opcodes.IF_ACMPEQ) {
      return emit.op(Opcodes.DUP2)
          .push(target)
          .call(Branches.class, "same", "(" + OBJECT + OBJECT + "I)V");
    } else if (flag) {
      return emit.op(Opcodes.DUP).push(target).call(Branches.class, "flag", "(II)V");
    } else if (opcode <= Opcodes.IFLE) {
      emit.op(Opcodes.DUP).push(0);
    } else {
      emit.op(Opcodes.DUP2);
    }
    return emit.push(relation(opcode)).push(target).call(Branches.class, "ints", "(IIII)V");
  }

  /**
   * Two wide values cannot be copied on the stack, so the probe does the comparison: a, b -> sign
   */
  private void fuse(AbstractInsnNode compare, int relation, int target) {
    int opcode = compare.getOpcode();
    Emit emit = new Emit();
    if (opcode == Opcodes.LCMP) {
      emit.push(relation).push(target).call(Branches.class, "longs", "(JJII)I");
    } else {
      boolean single = opcode <= Opcodes.FCMPG;
      emit.push(opcode == Opcodes.FCMPL || opcode == Opcodes.DCMPL ? -1 : 1)
          .push(relation)
          .push(target)
          .call(Branches.class, single ? "floats" : "doubles", single ? "(FFIII)I" : "(DDIII)I");
    }
    emit.before(compare, method);
    method.instructions.remove(compare);
  }

  /** Whether the instruction gives a boolean, whose 0 and 1 would only mislead as operands. */
  private boolean isBoolean(int index) {
    AbstractInsnNode insn = code.at(index);
    if (insn instanceof MethodInsnNode) {
      return ((MethodInsnNode) insn).desc.endsWith(")Z");
    } else if (insn instanceof FieldInsnNode) {
      return ((FieldInsnNode) insn).desc.equals("Z");
    } else if (insn.getOpcode() == Opcodes.ILOAD) {
      return isBooleanLocal(((VarInsnNode) insn).var);
    }
    return insn.getOpcode() == Opcodes.INSTANCEOF || insn.getOpcode() == Opcodes.ICONST_0;
  }

  private boolean isBooleanLocal(int local) {
    int slot = (method.access & Opcodes.ACC_STATIC) == 0 ? 1 : 0;
    for (Type parameter : Type.getArgumentTypes(method.desc)) {
      if (slot == local) {
        return parameter.equals(Type.BOOLEAN_TYPE);
      }
      slot += parameter.getSize();
    }
    boolean found = false;
    for (LocalVariableNode variable : method.localVariables) {
      if (variable.index == local && variable.desc.length() == 1) {
        if (!variable.desc.equals("Z")) {
          return false;
        }
        found = true;
      }
    }
    return found;
  }
}
