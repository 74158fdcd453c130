package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Network;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Makes the classes that resolve names, connect and judge certificates ask {@link Network} first.
 * Only the starts of methods change, so a class that is already loaded can take it.
 */
final class NetworkClass {
  private static final String INET = "java/net/InetAddress";
  private static final String VALIDATOR = "sun/security/validator/Validator";

  /** Sockets are hooked below their SOCKS layer, where the address is that of the proxy. */
  static final List<String> IN_JDK =
      Arrays.asList(
          INET,
          VALIDATOR,
          "java/net/AbstractPlainSocketImpl",
          "sun/nio/ch/NioSocketImpl",
          "sun/nio/ch/SocketChannelImpl",
          "sun/nio/ch/AsynchronousSocketChannelImpl");

  // By their ends, since many libraries carry a Netty under another name.
  private static final String RESOLVER = "/resolver/dns/DnsNameResolver";
  private static final String PIPELINE = "/channel/DefaultChannelPipeline$HeadContext";

  private static final String STRING = "Ljava/lang/String;";
  private static final String REMOTE = "Ljava/net/SocketAddress;";
  private static final String CHAIN = "[Ljava/security/cert/X509Certificate;";
  private static final Type OBJECT = Type.getType(Object.class);

  private NetworkClass() {}

  static boolean isWanted(String name) {
    return IN_JDK.contains(name) || name.endsWith(RESOLVER) || name.endsWith(PIPELINE);
  }

  static byte[] instrument(byte[] bytes) {
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, 0);
    if (type.name.equals(INET)) {
      answerFirst(fullest(type, "getAllByName0"), "addresses", STRING);
      answerFirst(fullest(type, "getHostFromNameService"), "name", "L" + INET + ";");
    } else if (type.name.equals(VALIDATOR)) {
      Emit inputs = new Emit().load(OBJECT, 1).load(OBJECT, 0);
      inputs.list.add(new FieldInsnNode(Opcodes.GETFIELD, VALIDATOR, "variant", STRING));
      answerFirst(fullest(type, "validate"), inputs, "validating", CHAIN + STRING);
    } else if (type.name.endsWith(RESOLVER)) {
      // The hosts file comes before Netty's cache and its queries.
      answerFirst(fullest(type, "resolveHostsFileEntry"), "address", STRING);
      answerFirst(fullest(type, "resolveHostsFileEntries"), "addressList", STRING);
    } else {
      for (MethodNode method : type.methods) {
        if (method.name.equals("connect") || method.name.equals("blockingConnect")) {
          redirect(method, type.name.endsWith(PIPELINE));
        }
      }
    }
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }

  /** The overload that the others call, whose parameters differ between releases; or null. */
  private static MethodNode fullest(ClassNode type, String name) {
    MethodNode fullest = null;
    for (MethodNode method : type.methods) {
      if (method.name.equals(name)
          && (fullest == null
              || Type.getArgumentCount(method.desc) > Type.getArgumentCount(fullest.desc))) {
        fullest = method;
      }
    }
    return fullest;
  }

  private static void answerFirst(MethodNode method, String hook, String firstParameter) {
    if (method != null && method.desc.startsWith("(" + firstParameter)) {
      int local = (method.access & Opcodes.ACC_STATIC) == 0 ? 1 : 0;
      answerFirst(method, new Emit().load(OBJECT, local), hook, firstParameter);
    }
  }

  /** Returns what the hook does, unless that is null. */
  private static void answerFirst(MethodNode method, Emit inputs, String hook, String parameters) {
    Type result = Type.getReturnType(method.desc);
    LabelNode unanswered = new LabelNode();
    inputs.call(Network.class, hook, "(" + parameters + ")" + result).op(Opcodes.DUP);
    inputs.list.add(new JumpInsnNode(Opcodes.IFNULL, unanswered));
    inputs.op(Opcodes.ARETURN);
    inputs.list.add(unanswered);
    inputs.list.add(
        new FrameNode(Opcodes.F_SAME1, 0, null, 1, new Object[] {result.getInternalName()}));
    method.instructions.insert(inputs.op(Opcodes.POP).list);
  }

  private static void redirect(MethodNode method, boolean inPipeline) {
    Emit emit = new Emit();
    if (inPipeline && method.desc.contains("Context;" + REMOTE)) {
      emit.load(OBJECT, 1)
          .load(OBJECT, 2)
          .call(Network.class, "connectingPipeline", "(" + OBJECT + REMOTE + ")" + REMOTE)
          .store(OBJECT, 2);
    } else if (method.desc.startsWith("(" + REMOTE)) {
      emit.load(OBJECT, 1)
          .call(Network.class, "connecting", "(" + REMOTE + ")" + REMOTE)
          .store(OBJECT, 1);
    }
    method.instructions.insert(emit.list);
  }
}
