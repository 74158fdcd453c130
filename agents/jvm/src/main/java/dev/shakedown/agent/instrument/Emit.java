package dev.shakedown.agent.instrument;

import java.lang.reflect.Method;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Builds short runs of instructions. None has a jump, so a method's stack map frames stay valid.
 */
final class Emit {
  final InsnList list = new InsnList();

  Emit op(int opcode) {
    list.add(new InsnNode(opcode));
    return this;
  }

  Emit push(int value) {
    if (value >= -1 && value <= 5) {
      return op(Opcodes.ICONST_0 + value);
    }
    list.add(
        value == (short) value ? new IntInsnNode(Opcodes.SIPUSH, value) : new LdcInsnNode(value));
    return this;
  }

  Emit constant(Object value) {
    list.add(value == null ? new InsnNode(Opcodes.ACONST_NULL) : new LdcInsnNode(value));
    return this;
  }

  Emit load(Type type, int local) {
    list.add(new VarInsnNode(type.getOpcode(Opcodes.ILOAD), local));
    return this;
  }

  Emit store(Type type, int local) {
    list.add(new VarInsnNode(type.getOpcode(Opcodes.ISTORE), local));
    return this;
  }

  Emit call(Class<?> owner, String name, String descriptor) {
    list.add(
        new MethodInsnNode(
            Opcodes.INVOKESTATIC, Type.getInternalName(owner), name, descriptor, false));
    return this;
  }

  Emit call(Method method) {
    return call(method.getDeclaringClass(), method.getName(), Type.getMethodDescriptor(method));
  }

  void before(AbstractInsnNode insn, MethodNode method) {
    method.instructions.insertBefore(insn, list);
  }

  void after(AbstractInsnNode insn, MethodNode method) {
    method.instructions.insert(insn, list);
  }

  /** Before an instruction that may be NEW: frames name an unfinished object by the label there. */
  void atStartOf(AbstractInsnNode insn, MethodNode method) {
    if (insn.getOpcode() == Opcodes.NEW) {
      after(insn, method);
    } else {
      before(insn, method);
    }
  }
}
