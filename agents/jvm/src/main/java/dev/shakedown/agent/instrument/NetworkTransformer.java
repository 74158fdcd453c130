package dev.shakedown.agent.instrument;

import dev.shakedown.agent.runtime.Network;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;

/** Hooks the network's classes, both those that are loaded and those to come. */
public final class NetworkTransformer implements ClassFileTransformer {
  private NetworkTransformer() {}

  /** To be called once, and not while a class is being transformed. */
  public static void install(Instrumentation instrumentation) {
    for (String name : NetworkClass.IN_JDK) {
      try {
        // A class that first loads inside a transformer is shown to none.
        Class.forName(name.replace('/', '.'), false, null);
      } catch (ClassNotFoundException expected) {
        // Each release has only some of them.
      }
    }
    instrumentation.addTransformer(new NetworkTransformer(), true);
    for (Class<?> type : instrumentation.getAllLoadedClasses()) {
      if (NetworkClass.isWanted(type.getName().replace('.', '/')) && !type.isArray()) {
        try {
          instrumentation.retransformClasses(type);
        } catch (UnmodifiableClassException | RuntimeException | LinkageError e) {
          complain(type.getName(), e);
        }
      }
    }
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (name == null || !NetworkClass.isWanted(name)) {
      return null;
    }
    try {
      Class.forName(Network.class.getName(), false, loader);
      return NetworkClass.instrument(bytes);
    } catch (ClassNotFoundException | RuntimeException | LinkageError e) {
      complain(name.replace('/', '.'), e);
      return null;
    }
  }

  private static void complain(String name, Throwable cause) {
    System.err.println("shakedown: calls through " + name + " will miss the mocks: " + cause);
  }
}
