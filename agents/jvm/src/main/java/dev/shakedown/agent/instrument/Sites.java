package dev.shakedown.agent.instrument;

import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;

/** Names the lines of a class by their code, so that a name survives edits around its line. */
public final class Sites {
  private static final Pattern JAVA_LAMBDA = Pattern.compile("lambda\\$(.+)\\$(?:shakedown)?\\d+");
  private static final Pattern KOTLIN_LAMBDA = Pattern.compile("\\$lambda[$-]\\d.*");

  /** The numbers that compilers give to anonymous classes, lambdas and accessors. */
  private static final Pattern SERIAL = Pattern.compile("(?<=[$-])\\d+");

  private final String owner;

  /** By function, then by line. */
  private final Map<String, Map<Integer, String>> hashes = new LinkedHashMap<>();

  /** A line of a function. */
  public static final class Site {
    public final String function;
    public final String hash;

    Site(String function, String hash) {
      this.function = function;
      this.hash = hash;
    }
  }

  Sites(byte[] bytes) {
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, ClassReader.SKIP_FRAMES);
    owner = SERIAL.matcher(type.name.replace('/', '.')).replaceAll("");
    Map<String, Map<Integer, StringBuilder>> texts = new LinkedHashMap<>();
    for (MethodNode method : type.methods) {
      Map<Integer, StringBuilder> lines =
          texts.computeIfAbsent(function(method.name), key -> new TreeMap<>());
      Code code = new Code(method);
      for (int i = 0; i < code.size(); i++) {
        lines.computeIfAbsent(code.line(i), key -> new StringBuilder()).append(spell(code.at(i)));
      }
    }
    texts.forEach((function, lines) -> hashes.put(function, hash(lines)));
  }

  /** The function in whose source a method stands: for a lambda, the one around it. */
  static String function(String method) {
    Matcher lambda = JAVA_LAMBDA.matcher(method);
    if (!lambda.matches()) {
      return KOTLIN_LAMBDA.matcher(method).replaceFirst("");
    }
    return lambda.group(1).equals("new") ? "<init>" : lambda.group(1);
  }

  /** The method may be null if it is not known. */
  Site at(String method, int number) {
    int line = Math.max(number, 0);
    String function = method == null ? "" : function(method);
    for (Map.Entry<String, Map<Integer, String>> each : hashes.entrySet()) {
      if (function.isEmpty() && each.getValue().containsKey(line)) {
        function = each.getKey();
      }
    }
    return new Site(
        owner + "." + function,
        hashes.getOrDefault(function, Collections.emptyMap()).getOrDefault(line, "0"));
  }

  private static Map<Integer, String> hash(Map<Integer, StringBuilder> lines) {
    Map<Integer, String> named = new HashMap<>();
    Map<String, Integer> counts = new HashMap<>();
    lines.forEach(
        (line, text) -> {
          CRC32 crc = new CRC32();
          crc.update(text.toString().getBytes(StandardCharsets.UTF_8));
          String hash = String.format("%08x", crc.getValue());
          int count = counts.merge(hash, 1, Integer::sum);
          named.put(line, count == 1 ? hash : hash + "-" + count);
        });
    return named;
  }

  private static String spell(AbstractInsnNode insn) {
    int opcode = insn.getOpcode();
    if (opcode == Opcodes.GOTO) {
      return "";
    }
    String detail = "";
    if (insn instanceof MethodInsnNode) {
      detail =
          SERIAL
              .matcher(((MethodInsnNode) insn).owner + "." + ((MethodInsnNode) insn).name)
              .replaceAll("");
    } else if (insn instanceof FieldInsnNode) {
      detail = ((FieldInsnNode) insn).name;
    } else if (insn instanceof TypeInsnNode) {
      detail = SERIAL.matcher(((TypeInsnNode) insn).desc).replaceAll("");
    } else if (insn instanceof LdcInsnNode) {
      detail = ((LdcInsnNode) insn).cst.toString();
    } else if (insn instanceof IntInsnNode) {
      detail = Integer.toString(((IntInsnNode) insn).operand);
    } else if (insn instanceof InvokeDynamicInsnNode) {
      InvokeDynamicInsnNode dynamic = (InvokeDynamicInsnNode) insn;
      // The first argument of a concatenation holds its constant parts.
      detail =
          dynamic.name
              + (dynamic.bsmArgs.length > 0 && dynamic.bsmArgs[0] instanceof String
                  ? dynamic.bsmArgs[0]
                  : "");
    }
    return (Code.isConditional(opcode) ? Code.canonical(opcode) : opcode) + " " + detail + "\n";
  }
}
