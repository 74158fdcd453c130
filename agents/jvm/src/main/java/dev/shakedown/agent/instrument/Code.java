package dev.shakedown.agent.instrument;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Reads a method's instructions as its compiler wrote them.
 *
 * <p>JaCoCo's probes are passed over, so that a class has the same targets with and without them.
 * JaCoCo also turns jumps around and adds GOTOs, which is why neither may count for anything.
 */
final class Code {
  /** The real instructions, in order. */
  final List<AbstractInsnNode> instructions = new ArrayList<>();

  private final List<Integer> lines = new ArrayList<>();
  private final List<Boolean> starts = new ArrayList<>();

  Code(MethodNode method) {
    int probes = -1;
    int line = 0;
    boolean start = false;
    for (AbstractInsnNode insn = method.instructions.getFirst();
        insn != null;
        insn = insn.getNext()) {
      if (insn instanceof LineNumberNode) {
        line = ((LineNumberNode) insn).line;
        start = true;
      } else if (instructions.isEmpty() && fetchesProbes(insn)) {
        while (insn.getOpcode() != Opcodes.ASTORE && insn.getNext() != null) {
          insn = insn.getNext();
        }
        probes = insn instanceof VarInsnNode ? ((VarInsnNode) insn).var : -1;
      } else if (insn.getOpcode() == Opcodes.ALOAD && ((VarInsnNode) insn).var == probes) {
        // ALOAD probes, the index, ICONST_1, BASTORE
        insn = insn.getNext().getNext().getNext();
      } else if (insn.getOpcode() >= 0) {
        instructions.add(insn);
        lines.add(line);
        starts.add(start);
        start = false;
      }
    }
  }

  private static boolean fetchesProbes(AbstractInsnNode insn) {
    if (insn instanceof MethodInsnNode) {
      return isJacoco(((MethodInsnNode) insn).name);
    }
    Object constant = insn instanceof LdcInsnNode ? ((LdcInsnNode) insn).cst : null;
    return constant instanceof ConstantDynamic && isJacoco(((ConstantDynamic) constant).getName());
  }

  static boolean isJacoco(String member) {
    return member.startsWith("$jacoco");
  }

  int size() {
    return instructions.size();
  }

  /** The instruction at an index, or a NOP beyond either end. */
  AbstractInsnNode at(int index) {
    return index >= 0 && index < size() ? instructions.get(index) : new InsnNode(Opcodes.NOP);
  }

  int opcode(int index) {
    return at(index).getOpcode();
  }

  /** The source line of an instruction, or 0. */
  int line(int index) {
    return lines.get(index);
  }

  boolean startsLine(int index) {
    return starts.get(index);
  }

  boolean calls(int index, String name, String descriptor) {
    AbstractInsnNode insn = at(index);
    return insn instanceof MethodInsnNode
        && ((MethodInsnNode) insn).name.equals(name)
        && ((MethodInsnNode) insn).desc.equals(descriptor);
  }

  /** The local that an instruction of this opcode uses, or -1. */
  int local(int index, int opcode) {
    return opcode(index) == opcode ? ((VarInsnNode) at(index)).var : -1;
  }

  static boolean isConditional(int opcode) {
    return opcode >= Opcodes.IFEQ && opcode <= Opcodes.IF_ACMPNE
        || opcode == Opcodes.IFNULL
        || opcode == Opcodes.IFNONNULL;
  }

  static boolean isSwitch(int opcode) {
    return opcode == Opcodes.TABLESWITCH || opcode == Opcodes.LOOKUPSWITCH;
  }

  /** The same for a conditional jump and its opposite: the one for equal, less, greater or null. */
  static int canonical(int opcode) {
    return opcode >= Opcodes.IFNULL ? Opcodes.IFNULL : opcode - (opcode - Opcodes.IFEQ) % 2;
  }
}
