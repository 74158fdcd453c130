package dev.shakedown.agent;

import dev.shakedown.agent.app.Streams;
import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Puts the probe runtime into the boot loader, where code from every other loader can reach it.
 *
 * <p>The classes are defined one by one. A {@code Boot-Class-Path} in the manifest breaks when the
 * jar is renamed, and appending to the boot class path makes the JVM print a warning and give up
 * most of its class data sharing.
 */
public final class BootRuntime {
  private static final String FOLDER = "dev/shakedown/agent/runtime/";
  private static final String PROBES = "dev.shakedown.agent.runtime.Probes";

  private BootRuntime() {}

  /** Defines and initializes the runtime's classes. */
  public static void install(File jar, Instrumentation instrumentation)
      throws IOException, ReflectiveOperationException {
    if (BootRuntime.class.getClassLoader() == null || isInstalled()) {
      throw new IllegalStateException("it is already in this JVM");
    }
    Map<String, byte[]> classes = read(jar);
    boolean modular = !System.getProperty("java.specification.version").startsWith("1.");
    if (modular) {
      open(instrumentation, "jdk.internal.misc", BootRuntime.class);
    }
    define(classes, Class.forName(modular ? "jdk.internal.misc.Unsafe" : "sun.misc.Unsafe"));
    if (modular) {
      // A Matcher does not tell its text.
      open(instrumentation, "java.util.regex", Class.forName(PROBES, false, null));
      // Nor does InetAddress tell the machine's name without resolving it.
      open(instrumentation, "java.net", BootRuntime.class);
    }
    // An initializer that first ran on a full stack or heap would leave its class broken for good.
    for (String name : classes.keySet()) {
      Class.forName(name, true, null);
    }
  }

  private static boolean isInstalled() {
    try {
      Class.forName(PROBES, false, null);
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  private static Map<String, byte[]> read(File jar) throws IOException {
    Map<String, byte[]> classes = new LinkedHashMap<>();
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String path = entry.getName();
        if (path.startsWith(FOLDER) && path.endsWith(".class")) {
          String name = path.substring(0, path.lastIndexOf('.')).replace('/', '.');
          classes.put(name, Streams.readAll(zip.getInputStream(entry)));
        }
      }
    }
    return classes;
  }

  private static void define(Map<String, byte[]> classes, Class<?> unsafeType)
      throws ReflectiveOperationException {
    Field instance = unsafeType.getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    Object unsafe = instance.get(null);
    Method define =
        unsafeType.getMethod(
            "defineClass",
            String.class,
            byte[].class,
            int.class,
            int.class,
            ClassLoader.class,
            ProtectionDomain.class);
    Deque<String> waiting = new ArrayDeque<>(classes.keySet());
    int failuresInARow = 0;
    while (!waiting.isEmpty()) {
      String name = waiting.remove();
      byte[] bytes = classes.get(name);
      try {
        define.invoke(unsafe, name, bytes, 0, bytes.length, null, null);
        failuresInARow = 0;
      } catch (InvocationTargetException e) {
        // A class can only follow its supertypes.
        if (!(e.getCause() instanceof NoClassDefFoundError) || failuresInARow++ > waiting.size()) {
          throw e;
        }
        waiting.add(name);
      }
    }
  }

  /** Opens a package of java.base to the module of a class. Java 8 has none of these methods. */
  private static void open(Instrumentation instrumentation, String name, Class<?> to)
      throws ReflectiveOperationException {
    Method getModule = Class.class.getMethod("getModule");
    Map<?, ?> opens = Collections.singletonMap(name, Collections.singleton(getModule.invoke(to)));
    Set<?> none = Collections.emptySet();
    Instrumentation.class
        .getMethod(
            "redefineModule",
            getModule.getReturnType(),
            Set.class,
            Map.class,
            Map.class,
            Set.class,
            Map.class)
        .invoke(
            instrumentation,
            getModule.invoke(Object.class),
            none,
            opens,
            opens,
            none,
            Collections.emptyMap());
  }
}
