package dev.shakedown.agent.instrument;

import dev.shakedown.agent.app.AppCode;
import dev.shakedown.agent.app.LoadedClasses;
import dev.shakedown.agent.app.Names;
import dev.shakedown.agent.app.Streams;
import dev.shakedown.agent.runtime.Probes;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.objectweb.asm.MethodTooLargeException;

/** Sorts each class that is loaded into the app's, a library's, or one to leave alone. */
public final class Transformer implements ClassFileTransformer {
  private static final String[] UNTOUCHABLE = {"java/", "jdk/", "sun/", "org/jacoco/agent/"};
  private static final String OWN = "dev/shakedown/agent/";

  /** Libraries that load, make or log things, and decide nothing about a request. */
  private static final String[] DULL = {
    "ch/qos/logback/",
    "org/slf4j/",
    "org/apache/logging/",
    "org/apache/log4j/",
    "org/apache/juli/",
    "org/apache/commons/logging/",
    "org/jboss/logging/",
    "io/micrometer/",
    "net/bytebuddy/",
    "javassist/",
    "org/aspectj/",
    "org/objectweb/asm/",
    "org/mockito/",
    "org/yaml/",
    "org/antlr/",
    "org/jboss/jandex/",
    "org/codehaus/groovy/",
    "kotlin/jvm/",
    "kotlin/reflect/",
    "kotlin/text/",
    "org/springframework/asm/",
    "org/springframework/cglib/",
    "org/springframework/aop/",
    "org/springframework/boot/loader/",
    "org/springframework/boot/autoconfigure/",
    "org/springframework/boot/context/",
    "org/springframework/beans/factory/",
    "org/springframework/context/annotation/",
    "org/springframework/core/annotation/",
    "org/springframework/core/type/",
    "org/springframework/core/io/",
    "org/hibernate/boot/",
    "org/apache/catalina/loader/",
    "org/apache/catalina/webresources/",
    "org/apache/maven/surefire/"
  };

  private final AppCode app;
  private final Units units;
  private final LoadedClasses loaded;
  private final boolean stripSchedules;
  private final boolean watchDrivers;
  private final boolean hookLibraries;
  private final ClassLoader platform = ClassLoader.getSystemClassLoader().getParent();
  private final Map<ClassLoader, Boolean> sighted =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** The heuristics in {@code without} are off for the life of the process. */
  public Transformer(
      AppCode app,
      Units units,
      LoadedClasses loaded,
      Collection<?> without,
      boolean hookLibraries) {
    this.app = app;
    this.units = units;
    this.loaded = loaded;
    this.stripSchedules = !without.contains("schedules");
    this.watchDrivers = !without.contains("database");
    this.hookLibraries = hookLibraries;
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (loader == null
        || loader == platform
        || name == null
        || name.startsWith(OWN)
        || Names.startsWithAny(name, UNTOUCHABLE)) {
      return null;
    }
    CodeSource source = domain == null ? null : domain.getCodeSource();
    URL location = source == null ? null : source.getLocation();
    if (app.admit(name, location == null ? null : location.toString())) {
      loaded.add(name, loader);
      return transformApp(loader, name, bytes);
    }
    return transformLibrary(loader, name, bytes);
  }

  private byte[] transformLibrary(ClassLoader loader, String name, byte[] bytes) {
    if (Names.startsWithAny(name, DULL) || Names.isGenerated(name)) {
      return null;
    }
    try {
      byte[] hooked = hookLibraries ? LibraryClass.instrument(bytes) : null;
      byte[] watched =
          watchDrivers ? DriverClass.instrument(name, hooked == null ? bytes : hooked) : null;
      byte[] changed = watched == null ? hooked : watched;
      return changed != null && seesRuntime(loader) ? changed : null;
    } catch (RuntimeException e) {
      // A library has no targets to miss.
      return null;
    }
  }

  private byte[] transformApp(ClassLoader loader, String name, byte[] bytes) {
    if (!seesRuntime(loader)) {
      units.skip(name, "its class loader hides the agent");
      return null;
    }
    Map<String, Plan.Rank> limits = new HashMap<>();
    while (true) {
      try {
        return instrument(loader, new AppClass(bytes, limits, other -> original(loader, other)));
      } catch (MethodTooLargeException e) {
        String method = e.getMethodName() + e.getDescriptor();
        Plan.Rank limit = limits.getOrDefault(method, Plan.Rank.CALLS);
        if (limit == Plan.Rank.LINES) {
          units.skip(name, "the method " + e.getMethodName() + " is too large for probes");
          return null;
        }
        limits.put(method, Plan.Rank.values()[limit.ordinal() - 1]);
      } catch (RuntimeException e) {
        units.skip(name, e.toString());
        return null;
      }
    }
  }

  private byte[] instrument(ClassLoader loader, AppClass source) {
    if (stripSchedules) {
      source.stripSchedules();
    }
    // JaCoCo turns jumps around, so only the original says which side is true.
    byte[] original = source.hasJacocoProbes() ? original(loader, source.type.name) : null;
    if (original != null) {
      units.describe(source.type.name, original, other -> original(loader, other));
    }
    return source.instrument(source.hasCode() ? units.enrol(source).first : 0);
  }

  /** A class's file, or null. */
  private static byte[] original(ClassLoader loader, String name) {
    try (InputStream in = loader.getResourceAsStream(name + ".class")) {
      return in == null ? null : Streams.readAll(in);
    } catch (IOException e) {
      return null;
    }
  }

  /** Module systems such as OSGi do not ask the boot loader for unknown packages. */
  private boolean seesRuntime(ClassLoader loader) {
    Boolean sees = sighted.get(loader);
    if (sees == null) {
      try {
        sees = Class.forName(Probes.class.getName(), false, loader) == Probes.class;
      } catch (ClassNotFoundException | LinkageError e) {
        sees = false;
      }
      sighted.put(loader, sees);
    }
    return sees;
  }
}
