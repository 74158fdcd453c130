package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.hooks.Hook;
import dev.shakedown.agent.runtime.hooks.Hooks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * A call that has a hook.
 *
 * <p>The call itself stays, and the hook's methods are shown its operands and its result. So it is
 * made exactly once, by the same caller, with the same stack trace and its own type profile.
 */
final class CallSite {
  private final ClassNode type;
  private final MethodInsnNode call;
  private final Hook hook;
  private final Type[] operands;
  private final int[] locals;

  private CallSite(ClassNode type, MethodInsnNode call, Hook hook) {
    this.type = type;
    this.call = call;
    this.hook = hook;
    operands = operandTypes(call);
    locals = new int[operands.length];
  }

  /** The site, or null if the call has no hook. */
  static CallSite of(ClassNode type, MethodInsnNode call) {
    if (call.getOpcode() == Opcodes.INVOKESPECIAL && !call.name.equals("<init>")) {
      // The call that led to this super call has been seen already.
      return null;
    }
    boolean inherited = call.owner.equals(type.name) && "java/lang/Thread".equals(type.superName);
    Hook hook =
        Hooks.find(
            inherited ? type.superName : call.owner,
            call.name,
            call.desc,
            call.getOpcode() == Opcodes.INVOKESTATIC);
    return hook == null ? null : new CallSite(type, call, hook);
  }

  /** The receiver, unless it is still to be initialized, and the arguments. */
  static Type[] operandTypes(MethodInsnNode call) {
    List<Type> types = new ArrayList<>(Arrays.asList(Type.getArgumentTypes(call.desc)));
    if (hasReceiver(call)) {
      types.add(0, Type.getObjectType(call.owner));
    }
    return types.toArray(new Type[0]);
  }

  private static boolean hasReceiver(MethodInsnNode call) {
    return call.getOpcode() != Opcodes.INVOKESTATIC && !call.name.equals("<init>");
  }

  /** The labels of its targets, if it has any. */
  List<String> outcomes() {
    return hook.labels(call.owner, call.name);
  }

  /** How many locals it may take to copy the operands. */
  int operandSlots() {
    return Arrays.stream(operands).mapToInt(Type::getSize).sum();
  }

  boolean isReflective() {
    return call.owner.equals("java/lang/reflect/Method");
  }

  /** Adds the hook's calls. The site is its first target, or says where it is if it has none. */
  void hook(MethodNode method, int site, boolean lastIsConstant) {
    Hook.Part before = hook.before(site);
    Hook.Part after = hook.after(site);
    if (after == null && before != null && takesStackAsItIs(before)) {
      new Emit()
          .op(operands.length == 1 ? Opcodes.DUP : Opcodes.DUP2)
          .push(site)
          .call(before.method())
          .before(call, method);
    } else if (before != null || after != null) {
      hookBefore(method, before, site, lastIsConstant);
      if (after != null) {
        Emit emit = new Emit();
        if (after.takesResult() && after.method().getReturnType() == void.class) {
          emit.op(Opcodes.DUP);
        }
        invoke(emit, after, site, lastIsConstant).after(call, method);
      }
    }
  }

  private boolean takesStackAsItIs(Hook.Part part) {
    boolean same =
        part.inputs.size() == operands.length && operands.length > 0 && operands.length <= 2;
    for (int i = 0; same && i < operands.length; i++) {
      same = operands[i].getSize() == 1 && Integer.valueOf(i).equals(part.inputs.get(i));
    }
    return same && part.method().getReturnType() == void.class;
  }

  /** Copies the operands to locals beyond the method's own, which no frame needs to know of. */
  private void hookBefore(MethodNode method, Hook.Part before, int site, boolean lastIsConstant) {
    int next = method.maxLocals;
    for (int i = 0; i < operands.length; i++) {
      locals[i] = next;
      next += operands[i].getSize();
    }
    int firstArgument = hasReceiver(call) ? 1 : 0;
    Emit emit = new Emit();
    for (int i = operands.length - 1; i >= firstArgument; i--) {
      emit.store(operands[i], locals[i]);
    }
    if (firstArgument == 1) {
      // It stays on the stack, so that a NullPointerException still names where it came from.
      emit.op(Opcodes.DUP).store(operands[0], locals[0]);
    }
    if (before != null) {
      invoke(emit, before, site, lastIsConstant);
      if (before.method().getReturnType() != void.class) {
        int replaced = (Integer) before.inputs.get(0);
        emit.store(operands[replaced], locals[replaced]);
      }
    }
    for (int i = firstArgument; i < operands.length; i++) {
      emit.load(operands[i], locals[i]);
    }
    emit.before(call, method);
  }

  private Emit invoke(Emit emit, Hook.Part part, int site, boolean lastIsConstant) {
    for (Object input : part.inputs) {
      if (input instanceof Integer) {
        emit.load(operands[(Integer) input], locals[(Integer) input]);
      } else if (input instanceof Boolean) {
        emit.push((Boolean) input ? 1 : 0);
      } else if (input == Hook.Input.LAST_IS_CONSTANT) {
        emit.push(lastIsConstant ? 1 : 0);
      } else if (input == Hook.Input.CALLER) {
        emit.constant(type.name);
      } else if (input == Hook.Input.OWNER) {
        emit.constant(
            (type.version & 0xFFFF) >= Opcodes.V1_5 ? Type.getObjectType(call.owner) : null);
      } else {
        emit.constant(input);
      }
    }
    return emit.push(site).call(part.method());
  }
}
