package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Switches;
import dev.shakedown.agent.runtime.Targets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;

/**
 * Plans the probes of switches, and sees through what compilers make of those on texts and enums.
 */
final class SwitchPlanner {
  private static final String OBJECT = "Ljava/lang/Object;";

  private final MethodNode method;
  private final Code code;
  private final Plan plan;

  /** The indexes of instructions that only carry out a switch on a text. */
  private final BitSet plumbing = new BitSet();

  SwitchPlanner(MethodNode method, Code code, Plan plan) {
    this.method = method;
    this.code = code;
    this.plan = plan;
  }

  /** Tells whether the instruction belongs to a switch, and so needs no other probe. */
  boolean plan(int index, int line) {
    if (plumbing.get(index)) {
      return true;
    } else if (Code.isSwitch(code.opcode(index))) {
      planNumbers(index, line);
      return true;
    }
    return code.calls(index, "hashCode", "()I")
        && Code.isSwitch(code.opcode(index + 1))
        && ((MethodInsnNode) code.at(index)).owner.equals("java/lang/String")
        && planTexts(index, line);
  }

  /** The keys that do not lead to the default, in rising order. */
  private static int[] keys(AbstractInsnNode insn) {
    List<Integer> keys = new ArrayList<>();
    if (insn instanceof TableSwitchInsnNode) {
      TableSwitchInsnNode table = (TableSwitchInsnNode) insn;
      for (int i = 0; i < table.labels.size(); i++) {
        keys.add(table.labels.get(i) == table.dflt ? null : table.min + i);
      }
    } else {
      LookupSwitchInsnNode lookup = (LookupSwitchInsnNode) insn;
      for (int i = 0; i < lookup.labels.size(); i++) {
        keys.add(lookup.labels.get(i) == lookup.dflt ? null : lookup.keys.get(i));
      }
    }
    return keys.stream().filter(Objects::nonNull).mapToInt(Integer::intValue).toArray();
  }

  private int decision(int line, Stream<String> cases) {
    List<String> labels =
        cases.map(key -> "case " + key).collect(Collectors.toCollection(ArrayList::new));
    labels.add("default");
    return plan.decision("branch", line, labels);
  }

  private void planNumbers(int index, int line) {
    AbstractInsnNode insn = code.at(index);
    int[] keys = keys(insn);
    boolean mapped = code.opcode(index - 1) == Opcodes.IALOAD;
    int ordinal = index - (mapped ? 2 : 1);
    boolean onEnum = code.calls(ordinal, "ordinal", "()I");
    String probe = onEnum || code.opcode(index - 1) == Opcodes.INVOKEDYNAMIC ? "index" : "number";
    Map<Integer, String> names =
        onEnum && mapped ? EnumCases.names(code, ordinal, plan.classes) : Collections.emptyMap();
    int first =
        decision(
            line,
            Arrays.stream(keys)
                .mapToObj(key -> names.getOrDefault(key, (onEnum ? "#" : "") + key)));
    plan.edit(
        method,
        Plan.Rank.DECISIONS,
        first,
        target -> {
          Targets.setNote(target, keys);
          new Emit()
              .op(Opcodes.DUP)
              .push(target)
              .call(Switches.class, probe, "(II)V")
              .before(insn, method);
          if (onEnum) {
            // [table,] constant -> [table,] constant, table or null, constant
            Emit copy =
                mapped
                    ? new Emit().op(Opcodes.DUP2)
                    : new Emit().op(Opcodes.DUP).constant(null).op(Opcodes.SWAP);
            copy.push(target)
                .call(Switches.class, "constant", "([I" + OBJECT + "I)V")
                .before(code.at(ordinal), method);
          }
        });
  }

  /**
   * A switch on the hash code is followed by {@code ALOAD text, LDC case, equals, IF} for each
   * case.
   */
  private boolean planTexts(int index, int line) {
    int[] hashes = keys(code.at(index + 1));
    Set<String> cases = new LinkedHashSet<>();
    int text = -1;
    for (int i = index + 2; i < code.size(); i++) {
      String constant = comparedConstant(i);
      if (constant != null
          && Arrays.binarySearch(hashes, constant.hashCode()) >= 0
          && (text < 0 || text == code.local(i, Opcodes.ALOAD))
          && cases.add(constant)) {
        text = code.local(i, Opcodes.ALOAD);
        plumbing.set(i + 2, i + 4);
      }
    }
    if (cases.isEmpty()) {
      return false;
    }
    plumbing.set(index + 1);
    hideSecondSwitch(index);
    String[] keys = cases.toArray(new String[0]);
    int first = decision(line, cases.stream().map(key -> '"' + key + '"'));
    plan.edit(
        method,
        Plan.Rank.DECISIONS,
        first,
        target -> {
          Targets.setNote(target, keys);
          new Emit()
              .op(Opcodes.DUP)
              .push(target)
              .call(Switches.class, "text", "(Ljava/lang/String;I)V")
              .before(code.at(index), method);
        });
    return true;
  }

  private String comparedConstant(int index) {
    boolean compares =
        code.opcode(index) == Opcodes.ALOAD
            && code.opcode(index + 1) == Opcodes.LDC
            && (code.calls(index + 2, "equals", "(" + OBJECT + ")Z")
                || code.calls(index + 2, "areEqual", "(" + OBJECT + OBJECT + ")Z"))
            && Code.isConditional(code.opcode(index + 3));
    Object constant = compares ? ((LdcInsnNode) code.at(index + 1)).cst : null;
    return constant instanceof String ? (String) constant : null;
  }

  /** javac first finds the case's position, starting from -1, and then switches on that. */
  private void hideSecondSwitch(int hashCode) {
    int position = code.local(hashCode - 2, Opcodes.ISTORE);
    if (position >= 0 && code.opcode(hashCode - 3) == Opcodes.ICONST_M1) {
      for (int i = hashCode; i < code.size(); i++) {
        if (code.local(i, Opcodes.ILOAD) == position && Code.isSwitch(code.opcode(i + 1))) {
          plumbing.set(i + 1);
          return;
        }
      }
    }
  }
}
