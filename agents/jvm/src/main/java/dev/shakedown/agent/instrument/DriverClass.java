package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Drivers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Reports the calls of a database driver's methods. Each is renamed, and a new one in its place
 * calls it. The app keeps the driver's own objects, so casts and {@code unwrap} work as before.
 */
final class DriverClass {
  private static final String SUFFIX = "$shakedown";
  private static final String OBJECT = "java/lang/Object";
  private static final String THROWABLE = "java/lang/Throwable";
  private static final String DRIVERS = Type.getInternalName(Drivers.class);
  private static final String EVENT = Type.getInternalName(Drivers.Event.class);
  private static final String CALL = Type.getInternalName(Drivers.Call.class);
  private static final String ENTER =
      "(L" + EVENT + ";L" + OBJECT + ";[L" + OBJECT + ";)L" + CALL + ";";
  private static final String LEAVE = "(L" + CALL + ";L" + OBJECT + ";L" + THROWABLE + ";)V";
  private static final int HEADROOM = 8;

  /** By the sort of a primitive type. */
  private static final String[] BOXES = {
    null, "Boolean", "Character", "Byte", "Short", "Integer", "Float", "Long", "Double"
  };

  private DriverClass() {}

  /** The class with its methods watched, or null if it has none to watch. */
  static byte[] instrument(String name, byte[] bytes) {
    if (!DriverMethods.mayBeIn(name)) {
      return null;
    }
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, 0);
    List<MethodNode> wrappers = new ArrayList<>();
    for (MethodNode method : type.methods) {
      if (method.name.endsWith(SUFFIX) || (type.access & Opcodes.ACC_INTERFACE) != 0) {
        return null;
      }
      Drivers.Event event = DriverMethods.event(name, method);
      if (event != null) {
        wrappers.add(wrap(type, method, event));
      }
    }
    if (!type.methods.addAll(wrappers)) {
      return null;
    }
    ClassWriter writer = new ClassWriter(0);
    type.accept(writer);
    return writer.toByteArray();
  }

  private static MethodNode wrap(ClassNode type, MethodNode inner, Drivers.Event event) {
    MethodNode out =
        new MethodNode(
            inner.access,
            inner.name,
            inner.desc,
            inner.signature,
            inner.exceptions.toArray(new String[0]));
    out.parameters = inner.parameters;
    out.visibleAnnotations = inner.visibleAnnotations;
    out.visibleParameterAnnotations = inner.visibleParameterAnnotations;
    inner.visibleAnnotations = null;
    inner.name += SUFFIX;
    inner.access &= ~(Opcodes.ACC_PUBLIC | Opcodes.ACC_PROTECTED);
    inner.access |= Opcodes.ACC_PRIVATE | Opcodes.ACC_SYNTHETIC;
    Type[] parameters = Type.getArgumentTypes(out.desc);
    int call = Type.getArgumentsAndReturnSizes(out.desc) >> 2;
    enter(out, event, parameters);
    out.visitVarInsn(Opcodes.ASTORE, call);

    Label start = new Label();
    Label end = new Label();
    Label handler = new Label();
    out.visitTryCatchBlock(start, end, handler, null);
    out.visitLabel(start);
    out.visitVarInsn(Opcodes.ALOAD, 0);
    int local = 1;
    for (Type parameter : parameters) {
      out.visitVarInsn(parameter.getOpcode(Opcodes.ILOAD), local);
      local += parameter.getSize();
    }
    out.visitMethodInsn(Opcodes.INVOKESPECIAL, type.name, inner.name, inner.desc, false);
    out.visitLabel(end);
    leave(out, call);
    out.visitLabel(handler);
    if ((type.version & 0xFFFF) >= Opcodes.V1_6) {
      Object[] locals = new Object[call + 1];
      Arrays.fill(locals, Opcodes.TOP);
      locals[call] = CALL;
      out.visitFrame(Opcodes.F_FULL, locals.length, locals, 1, new Object[] {THROWABLE});
    }
    fail(out, call);
    out.visitMaxs(call + HEADROOM, call + 2);
    return out;
  }

  /** -> Call */
  private static void enter(MethodNode out, Drivers.Event event, Type[] parameters) {
    out.visitFieldInsn(Opcodes.GETSTATIC, EVENT, event.name(), "L" + EVENT + ";");
    out.visitVarInsn(Opcodes.ALOAD, 0);
    out.visitIntInsn(Opcodes.SIPUSH, parameters.length);
    out.visitTypeInsn(Opcodes.ANEWARRAY, OBJECT);
    int local = 1;
    for (int i = 0; i < parameters.length; i++) {
      out.visitInsn(Opcodes.DUP);
      out.visitIntInsn(Opcodes.SIPUSH, i);
      out.visitVarInsn(parameters[i].getOpcode(Opcodes.ILOAD), local);
      box(out, parameters[i]);
      out.visitInsn(Opcodes.AASTORE);
      local += parameters[i].getSize();
    }
    out.visitMethodInsn(Opcodes.INVOKESTATIC, DRIVERS, "enter", ENTER, false);
  }

  /** result -> returned */
  private static void leave(MethodNode out, int call) {
    Type result = Type.getReturnType(out.desc);
    out.visitInsn(new int[] {Opcodes.ACONST_NULL, Opcodes.DUP, Opcodes.DUP2}[result.getSize()]);
    box(out, result);
    out.visitVarInsn(Opcodes.ALOAD, call);
    out.visitInsn(Opcodes.SWAP);
    out.visitInsn(Opcodes.ACONST_NULL);
    out.visitMethodInsn(Opcodes.INVOKESTATIC, DRIVERS, "leave", LEAVE, false);
    out.visitInsn(result.getOpcode(Opcodes.IRETURN));
  }

  /** Throwable -> thrown */
  private static void fail(MethodNode out, int call) {
    out.visitVarInsn(Opcodes.ASTORE, call + 1);
    out.visitVarInsn(Opcodes.ALOAD, call);
    out.visitInsn(Opcodes.ACONST_NULL);
    out.visitVarInsn(Opcodes.ALOAD, call + 1);
    out.visitMethodInsn(Opcodes.INVOKESTATIC, DRIVERS, "leave", LEAVE, false);
    out.visitVarInsn(Opcodes.ALOAD, call + 1);
    out.visitInsn(Opcodes.ATHROW);
  }

  private static void box(MethodNode out, Type type) {
    if (type.getSort() != Type.VOID && type.getSort() < BOXES.length) {
      String box = "java/lang/" + BOXES[type.getSort()];
      out.visitMethodInsn(
          Opcodes.INVOKESTATIC,
          box,
          "valueOf",
          "(" + type.getDescriptor() + ")L" + box + ";",
          false);
    }
  }
}
