package dev.shakedown.agent.instrument;

import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Turns a method reference into a lambda, whose call can then be watched like any other. */
final class Bridges {
  private Bridges() {}

  /** The call that a reference stands for, or null. A serializable one must keep its name. */
  static MethodInsnNode callOf(InvokeDynamicInsnNode reference) {
    if (!reference.bsm.getOwner().equals("java/lang/invoke/LambdaMetafactory")
        || !reference.bsm.getName().equals("metafactory")) {
      return null;
    }
    Handle handle = (Handle) reference.bsmArgs[1];
    int opcode = opcode(handle.getTag());
    return opcode < 0
        ? null
        : new MethodInsnNode(
            opcode, handle.getOwner(), handle.getName(), handle.getDesc(), handle.isInterface());
  }

  private static int opcode(int tag) {
    switch (tag) {
      case Opcodes.H_INVOKESTATIC:
        return Opcodes.INVOKESTATIC;
      case Opcodes.H_INVOKEVIRTUAL:
        return Opcodes.INVOKEVIRTUAL;
      case Opcodes.H_INVOKEINTERFACE:
        return Opcodes.INVOKEINTERFACE;
      case Opcodes.H_NEWINVOKESPECIAL:
        return Opcodes.INVOKESPECIAL;
      default:
        return -1;
    }
  }

  /** Adds a method that makes the call, and points the reference at it. */
  static MethodNode add(
      ClassNode type,
      MethodNode host,
      InvokeDynamicInsnNode reference,
      MethodInsnNode call,
      int line) {
    boolean creates = call.name.equals("<init>");
    Type[] parameters = CallSite.operandTypes(call);
    // What is captured must have exactly the parameter's type.
    Type[] captured = Type.getArgumentTypes(reference.desc);
    System.arraycopy(captured, 0, parameters, 0, captured.length);
    Type result = creates ? Type.getObjectType(call.owner) : Type.getReturnType(call.desc);
    String name =
        "lambda$"
            + Sites.function(host.name).replace("<init>", "new")
            + "$shakedown"
            + type.methods.size();
    MethodNode bridge =
        new MethodNode(
            Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC,
            name,
            Type.getMethodDescriptor(result, parameters),
            null,
            null);
    if (line > 0) {
      LabelNode start = new LabelNode();
      bridge.instructions.add(start);
      bridge.instructions.add(new LineNumberNode(line, start));
    }
    if (creates) {
      bridge.visitTypeInsn(Opcodes.NEW, call.owner);
      bridge.visitInsn(Opcodes.DUP);
    }
    for (Type parameter : parameters) {
      bridge.visitVarInsn(parameter.getOpcode(Opcodes.ILOAD), bridge.maxLocals);
      bridge.maxLocals += parameter.getSize();
    }
    bridge.instructions.add(call);
    bridge.visitInsn(result.getOpcode(Opcodes.IRETURN));
    type.methods.add(bridge);
    reference.bsmArgs = reference.bsmArgs.clone();
    reference.bsmArgs[1] =
        new Handle(
            Opcodes.H_INVOKESTATIC,
            type.name,
            name,
            bridge.desc,
            (type.access & Opcodes.ACC_INTERFACE) != 0);
    return bridge;
  }
}
