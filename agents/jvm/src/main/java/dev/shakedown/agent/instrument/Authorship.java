package dev.shakedown.agent.instrument;

import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Tells the code that someone wrote from what a compiler added, much as JaCoCo does. */
final class Authorship {
  /** The first range of a Kotlin source map is the file itself; later lines are inlined code. */
  private static final Pattern OWN_LINES = Pattern.compile("\\*L\\s+1#1,(\\d+):1\\s");

  private final ClassNode type;
  private final boolean kotlin;
  private final int lastLine;

  Authorship(ClassNode type) {
    this.type = type;
    kotlin = has(type.visibleAnnotations, name -> name.equals("Lkotlin/Metadata;"));
    Matcher map = OWN_LINES.matcher(kotlin && type.sourceDebug != null ? type.sourceDebug : "");
    lastLine = map.find() ? Integer.parseInt(map.group(1)) : Integer.MAX_VALUE;
  }

  boolean isOwnLine(int line) {
    return line > 0 && line <= lastLine;
  }

  /** Whether the method gets targets. */
  boolean isWritten(MethodNode method, Code code) {
    if (code.size() == 0
        || Code.isJacoco(method.name)
        || (type.access & Opcodes.ACC_SYNTHETIC) != 0
        || (method.access & Opcodes.ACC_BRIDGE) != 0
        || isMarkedGenerated(method)) {
      return false;
    }
    boolean hasLines = code.line(code.size() - 1) > 0;
    if (!hasLines && (kotlin && type.sourceFile != null || method.name.equals("<clinit>"))) {
      return false;
    }
    if ((method.access & Opcodes.ACC_SYNTHETIC) != 0) {
      return kotlin
          ? !method.name.startsWith("access$")
          : method.name.startsWith("lambda$") || method.name.startsWith("$anonfun$");
    }
    return !isEnumPlumbing(method)
        && !isEmptyConstructor(method, code)
        && !isRecordPlumbing(method, code);
  }

  boolean isEnumPlumbing(MethodNode method) {
    return "java/lang/Enum".equals(type.superName)
        && (method.name.equals("values") && method.desc.startsWith("()")
            || method.name.equals("valueOf") && method.desc.startsWith("(Ljava/lang/String;)"));
  }

  private boolean isEmptyConstructor(MethodNode method, Code code) {
    if (!method.name.equals("<init>") || (method.access & Opcodes.ACC_PRIVATE) == 0) {
      return false;
    }
    return method.desc.equals("()V") && code.size() == 3
        || "java/lang/Enum".equals(type.superName)
            && method.desc.equals("(Ljava/lang/String;I)V")
            && code.size() == 5;
  }

  private boolean isRecordPlumbing(MethodNode method, Code code) {
    AbstractInsnNode insn = code.at(code.size() - 2);
    if (!"java/lang/Record".equals(type.superName) || code.size() > 4) {
      return false;
    } else if (insn instanceof InvokeDynamicInsnNode) {
      return ((InvokeDynamicInsnNode) insn)
          .bsm
          .getOwner()
          .equals("java/lang/runtime/ObjectMethods");
    }
    return insn.getOpcode() == Opcodes.GETFIELD && ((FieldInsnNode) insn).name.equals(method.name);
  }

  private boolean isMarkedGenerated(MethodNode method) {
    return isGenerated(type.visibleAnnotations)
        || isGenerated(type.invisibleAnnotations)
        || isGenerated(method.visibleAnnotations)
        || isGenerated(method.invisibleAnnotations);
  }

  private static boolean isGenerated(List<AnnotationNode> annotations) {
    return has(annotations, name -> name.indexOf("Generated", name.lastIndexOf('/')) >= 0);
  }

  private static boolean has(List<AnnotationNode> annotations, Predicate<String> test) {
    return annotations != null && annotations.stream().anyMatch(each -> test.test(each.desc));
  }
}
