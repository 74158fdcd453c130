package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Probes;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;

/** Watches the exceptions that a method catches or lets out. */
final class Handlers {
  private static final String THROWABLE = "java/lang/Throwable";

  private final ClassNode type;
  private final MethodNode method;
  private final Code code;

  /**
   * The instructions of handlers that guard themselves, as for {@code synchronized}, each with the
   * end of that range. A probe there that threw, say on a full stack, would be run again for ever.
   */
  private final Map<AbstractInsnNode, LabelNode> selfGuarded = new IdentityHashMap<>();

  Handlers(ClassNode type, MethodNode method, Code code) {
    this.type = type;
    this.method = method;
    this.code = code;
    InsnList all = method.instructions;
    for (TryCatchBlockNode block : method.tryCatchBlocks) {
      int handler = all.indexOf(block.handler);
      if (all.indexOf(block.start) <= handler && handler < all.indexOf(block.end)) {
        for (AbstractInsnNode insn = block.handler; insn != block.end; insn = insn.getNext()) {
          selfGuarded.put(insn, block.end);
        }
      }
    }
  }

  /** The first instruction from this one on before which a probe may stand. */
  AbstractInsnNode firstSafe(AbstractInsnNode insn) {
    LabelNode end = selfGuarded.get(insn);
    AbstractInsnNode after = end == null ? null : real(end);
    return after == null ? insn : after;
  }

  private static AbstractInsnNode real(AbstractInsnNode from) {
    AbstractInsnNode insn = from;
    while (insn != null && insn.getOpcode() < 0) {
      insn = insn.getNext();
    }
    return insn;
  }

  void watch() {
    Set<LabelNode> seen = new HashSet<>();
    for (TryCatchBlockNode block : method.tryCatchBlocks) {
      if (block.type != null
          && !selfGuarded.containsKey(block.handler)
          && seen.add(block.handler)) {
        AbstractInsnNode first = real(block.handler);
        if (first.getOpcode() != Opcodes.NEW) {
          report().before(first, method);
        }
      }
    }
    LabelNode start = new LabelNode();
    if (method.name.equals("<init>")) {
      AbstractInsnNode superCall = superCall();
      if (superCall == null) {
        return;
      }
      method.instructions.insert(superCall, start);
    } else {
      method.instructions.insert(start);
    }
    LabelNode handler = new LabelNode();
    method.instructions.add(handler);
    if ((type.version & 0xFFFF) >= Opcodes.V1_6) {
      method.instructions.add(
          new FrameNode(Opcodes.F_FULL, 0, new Object[0], 1, new Object[] {THROWABLE}));
    }
    method.instructions.add(report().op(Opcodes.ATHROW).list);
    method.tryCatchBlocks.add(new TryCatchBlockNode(start, handler, handler, null));
  }

  /** Throwable -> Throwable */
  private static Emit report() {
    return new Emit().op(Opcodes.DUP).call(Probes.class, "thrown", "(L" + THROWABLE + ";)V");
  }

  /**
   * The call that initializes {@code this}, before which the verifier allows no such handler. Null
   * unless there is clearly one, with no way around it.
   */
  private AbstractInsnNode superCall() {
    AbstractInsnNode found = null;
    int unfinished = 0;
    for (AbstractInsnNode insn : code.instructions) {
      if (insn.getOpcode() == Opcodes.NEW) {
        unfinished++;
      } else if (insn instanceof MethodInsnNode && ((MethodInsnNode) insn).name.equals("<init>")) {
        if (unfinished > 0) {
          unfinished--;
        } else if (found == null) {
          found = insn;
        } else {
          return null;
        }
      } else if (found == null
          && (Code.isSwitch(insn.getOpcode()) || insn instanceof JumpInsnNode)) {
        return null;
      }
    }
    return found;
  }
}
