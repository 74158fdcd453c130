package dev.shakedown.agent;

import dev.shakedown.agent.app.Names;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Builds what the forked JVMs run. */
final class Jars {
  static final String MAIN = "dev.shakedown.forked.boot.Main";

  private Jars() {}

  /** A jar of the forked app, a library and the given further classes, as a shading build makes. */
  static String app(Path folder, Map<String, byte[]> more) throws Exception {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest.getMainAttributes().putValue("Main-Class", MAIN);
    Path classes = Paths.get(Jvm.locate(MAIN));
    Map<String, byte[]> entries = new TreeMap<>(more);
    try (Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).collect(Collectors.toList())) {
        String name = classes.relativize(file).toString().replace('\\', '/');
        if (Names.startsWithAny(
            name, "dev/shakedown/forked/", "dev/shakedown/library/", "javax/", "jakarta/")) {
          entries.put(name, Files.readAllBytes(file));
        }
      }
    }
    Path jar = folder.resolve("the app.jar");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new ZipEntry(entry.getKey()));
        out.write(entry.getValue());
      }
    }
    return jar.toString();
  }

  /** A class whose one method has so many lines, each a call of three bytes. */
  static byte[] withLines(String name, int lines) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC, name, null, "java/lang/Object", null);
    MethodVisitor method = writer.visitMethod(Opcodes.ACC_STATIC, "run", "()V", null, null);
    for (int line = 1; line <= lines; line++) {
      Label label = new Label();
      method.visitLabel(label);
      method.visitLineNumber(line, label);
      method.visitMethodInsn(Opcodes.INVOKESTATIC, "java/lang/Thread", "yield", "()V", false);
    }
    method.visitInsn(Opcodes.RETURN);
    method.visitMaxs(0, 0);
    return writer.toByteArray();
  }
}
