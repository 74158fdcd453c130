package dev.shakedown.agent.instrument;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** One of the app's classes, read and planned. */
final class AppClass {
  private static final Set<String> SCHEDULES =
      new HashSet<>(
          Arrays.asList(
              "Lorg/springframework/scheduling/annotation/Scheduled;",
              "Lorg/springframework/scheduling/annotation/Schedules;",
              "Ljavax/ejb/Schedule;",
              "Ljavax/ejb/Schedules;",
              "Ljakarta/ejb/Schedule;",
              "Ljakarta/ejb/Schedules;"));

  final ClassNode type = new ClassNode();
  final byte[] bytes;
  final Plan plan;

  private final ClassReader reader;
  private boolean hasCode;

  AppClass(byte[] bytes, Map<String, Plan.Rank> limits, Function<String, byte[]> classes) {
    this.bytes = bytes;
    plan = new Plan(limits, classes);
    reader = new ClassReader(bytes);
    reader.accept(type, 0);
    Authorship authorship = new Authorship(type);
    for (MethodNode method : new ArrayList<>(type.methods)) {
      Code code = new Code(method);
      if (authorship.isWritten(method, code)) {
        hasCode = true;
        new MethodPlanner(type, method, code, plan).plan(authorship);
      } else if (!authorship.isEnumPlumbing(method) && !Code.isJacoco(method.name)) {
        plan.edit(method, Plan.Rank.DECISIONS, 0, unused -> LibraryClass.hook(type, method));
      }
    }
  }

  /** Whether the class is a unit: an interface, for one, often has nothing to cover. */
  boolean hasCode() {
    return hasCode;
  }

  boolean hasJacocoProbes() {
    return type.methods.stream().anyMatch(method -> Code.isJacoco(method.name));
  }

  /** The source file, below the root of its tree. */
  String file() {
    int folder = type.name.lastIndexOf('/') + 1;
    String guess = type.name.substring(folder).replaceFirst("(?<=.)\\$.*", "") + ".java";
    return type.name.substring(0, folder) + (type.sourceFile == null ? guess : type.sourceFile);
  }

  void stripSchedules() {
    for (MethodNode method : type.methods) {
      if (method.visibleAnnotations != null) {
        method.visibleAnnotations.removeIf(annotation -> SCHEDULES.contains(annotation.desc));
      }
    }
  }

  /** The class with its probes. This can be asked once. */
  byte[] instrument(int first) {
    plan.apply(first);
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }
}
