package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.hooks.Hook;
import dev.shakedown.agent.runtime.hooks.Hooks;
import java.util.BitSet;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Adds hooks, but no targets, to a library's class.
 *
 * <p>An app loads thousands of these as it starts. The constant pool says whether a class has a
 * hooked call at all, a search of the raw code says in which methods, and the rest is copied.
 */
final class LibraryClass extends ClassVisitor {
  private static final int METHOD_REF = 10;
  private static final int INTERFACE_METHOD_REF = 11;

  /** More than any hook is passed. */
  private static final int HEADROOM = 8;

  private final ClassNode header = new ClassNode();
  private final BitSet hookedMethods;
  private int methodIndex;

  private LibraryClass(ClassWriter writer, BitSet hookedMethods) {
    super(Opcodes.ASM9, writer);
    this.hookedMethods = hookedMethods;
  }

  /** The class with its hooks, or null if it needs none. */
  static byte[] instrument(byte[] bytes) {
    ClassReader reader = new ClassReader(bytes);
    BitSet references = hookedReferences(reader);
    BitSet methods = references.isEmpty() ? references : methodsThatCall(references, reader, bytes);
    if (methods.isEmpty()) {
      return null;
    }
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new LibraryClass(writer, methods), 0);
    return writer.toByteArray();
  }

  /** Hooks the calls of one method, and makes room for that in its frame. */
  static void hook(ClassNode type, MethodNode method) {
    int locals = 0;
    for (AbstractInsnNode insn : method.instructions.toArray()) {
      CallSite site =
          insn instanceof MethodInsnNode ? CallSite.of(type, (MethodInsnNode) insn) : null;
      if (site != null) {
        site.hook(method, Hook.IN_LIBRARY, false);
        locals = Math.max(locals, site.operandSlots());
      }
    }
    method.maxLocals += locals;
    method.maxStack += HEADROOM;
  }

  private static BitSet hookedReferences(ClassReader reader) {
    BitSet found = new BitSet();
    char[] buffer = new char[reader.getMaxStringLength()];
    for (int i = 1; i < reader.getItemCount(); i++) {
      int item = reader.getItem(i);
      int tag = item == 0 ? 0 : reader.readByte(item - 1);
      if (tag == METHOD_REF || tag == INTERFACE_METHOD_REF) {
        int nameAndType = reader.getItem(reader.readUnsignedShort(item + 2));
        for (Hook hook : Hooks.named(reader.readUTF8(nameAndType, buffer))) {
          if (hook.actsInLibraries()
              && hook.matches(
                  reader.readClass(item, buffer), reader.readUTF8(nameAndType + 2, buffer))) {
            found.set(i);
          }
        }
      }
    }
    return found;
  }

  /** Bytes that only look like such a call cost a little time, and do no harm. */
  private static BitSet methodsThatCall(BitSet references, ClassReader reader, byte[] bytes) {
    int at = reader.header + 6;
    at += 2 + 2 * reader.readUnsignedShort(at);
    int fields = reader.readUnsignedShort(at);
    at += 2;
    for (int i = 0; i < fields; i++) {
      at = endOfMember(reader, at);
    }
    int methods = reader.readUnsignedShort(at);
    at += 2;
    BitSet found = new BitSet();
    for (int i = 0; i < methods; i++) {
      int end = endOfMember(reader, at);
      for (; at < end - 2; at++) {
        int opcode = bytes[at] & 0xFF;
        if (opcode >= Opcodes.INVOKEVIRTUAL
            && opcode <= Opcodes.INVOKEINTERFACE
            && references.get(reader.readUnsignedShort(at + 1))) {
          found.set(i);
          break;
        }
      }
      at = end;
    }
    return found;
  }

  private static int endOfMember(ClassReader reader, int start) {
    int at = start + 8;
    for (int attributes = reader.readUnsignedShort(start + 6); attributes > 0; attributes--) {
      at += 6 + reader.readInt(at + 2);
    }
    return at;
  }

  @Override
  public void visit(
      int version,
      int access,
      String name,
      String signature,
      String superName,
      String[] interfaces) {
    header.visit(version, access, name, signature, superName, interfaces);
    super.visit(version, access, name, signature, superName, interfaces);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor out = super.visitMethod(access, name, descriptor, signature, exceptions);
    if (!hookedMethods.get(methodIndex++)
        || name.equals("<clinit>")
        || (access & Opcodes.ACC_BRIDGE) != 0) {
      return out;
    }
    return new MethodNode(Opcodes.ASM9, access, name, descriptor, signature, exceptions) {
      @Override
      public void visitEnd() {
        hook(header, this);
        accept(out);
      }
    };
  }
}
