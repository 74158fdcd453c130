package dev.shakedown.agent.instrument;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds which constant each key of a switch on an enum stands for, so that reports can name it. */
final class EnumCases {
  private EnumCases() {}

  /**
   * The names by key, for the switch whose enum gives its ordinal at this index. They are in the
   * initializer of the compiler's table: {@code table[CONSTANT.ordinal()] = key}.
   */
  static Map<Integer, String> names(Code code, int ordinal, Function<String, byte[]> classes) {
    for (int i = ordinal; i >= 0; i--) {
      FieldInsnNode table = table(code.at(i), Opcodes.GETSTATIC);
      byte[] bytes = table == null ? null : classes.apply(table.owner);
      if (bytes != null) {
        return read(bytes, table.name);
      }
    }
    return new HashMap<>();
  }

  private static FieldInsnNode table(AbstractInsnNode insn, int opcode) {
    FieldInsnNode field = insn.getOpcode() == opcode ? (FieldInsnNode) insn : null;
    return field != null && field.name.matches("\\$(SwitchMap|EnumSwitchMapping)\\$.*")
        ? field
        : null;
  }

  private static Map<Integer, String> read(byte[] bytes, String wanted) {
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, ClassReader.SKIP_FRAMES);
    Map<Integer, String> names = new HashMap<>();
    for (MethodNode method : type.methods) {
      Code code = new Code(method);
      for (int i = 0; i < code.size(); i++) {
        if (code.calls(i, "ordinal", "()I")
            && code.opcode(i - 1) == Opcodes.GETSTATIC
            && tableAt(code, i).equals(wanted)) {
          AbstractInsnNode key = code.at(i + 1);
          names.put(
              key instanceof IntInsnNode
                  ? ((IntInsnNode) key).operand
                  : key.getOpcode() - Opcodes.ICONST_0,
              ((FieldInsnNode) code.at(i - 1)).name);
        }
      }
    }
    return names;
  }

  /**
   * javac reads the table's field for each entry; Kotlin fills a local, and stores it afterwards.
   */
  private static String tableAt(Code code, int ordinal) {
    FieldInsnNode table = table(code.at(ordinal - 2), Opcodes.GETSTATIC);
    for (int i = ordinal; table == null && i < code.size(); i++) {
      table = table(code.at(i), Opcodes.PUTSTATIC);
    }
    return table == null ? "" : table.name;
  }
}
