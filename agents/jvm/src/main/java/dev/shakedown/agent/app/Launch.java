package dev.shakedown.agent.app;

import java.io.File;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;

/** How this JVM was started: its main class and its class path. */
public final class Launch {
  private static final String[] MAVEN = {
    "org.codehaus.plexus.classworlds.",
    "org.codehaus.classworlds.",
    "org.apache.maven.wrapper.",
    "org.apache.maven.cli",
    "org.mvndaemon."
  };
  private static final String[] OTHER_TOOLS = {
    "org.gradle.",
    "worker.org.gradle.",
    "com.sun.tools.",
    "sun.tools.",
    "jdk.",
    "org.jetbrains.kotlin."
  };
  private static final String[] FRAMEWORKS = {
    "org.springframework.boot.",
    "org.apache.catalina.",
    "org.apache.tomcat.",
    "org.apache.maven.",
    "org.apache.karaf.",
    "org.apache.felix.",
    "org.apache.camel.",
    "org.apache.meecrowave.",
    "org.eclipse.jetty.",
    "org.eclipse.equinox.",
    "org.jboss.",
    "org.wildfly.",
    "org.glassfish.",
    "fish.payara.",
    "com.ibm.ws.",
    "io.quarkus.",
    "io.ktor.",
    "io.vertx.",
    "io.micronaut.",
    "io.helidon.",
    "io.dropwizard.",
    "play.core.",
    "clojure.",
    "groovy.",
    "org.codehaus.groovy.",
    "scala.tools.",
    "org.junit.",
    "org.testng.",
    "com.intellij.",
    "winstone.",
    "webapp.runner."
  };
  private static final int MAX_CLASS_PATH = 5000;

  /** Folders and jars, with those that a manifest adds. */
  final Set<File> classPath = new LinkedHashSet<>();

  private String mainClass;
  private String declaredClass;

  private Launch() {}

  /** Reads the system properties {@code sun.java.command} and {@code java.class.path}. */
  public static Launch of(String command, String classPath) {
    Launch launch = new Launch();
    String first = command.split(" ", 2)[0];
    launch.mainClass = first.substring(first.indexOf('/') + 1);
    String[] entries = classPath.split(File.pathSeparator);
    for (String entry : entries) {
      if (!entry.isEmpty()) {
        launch.classPath.add(new File(entry).getAbsoluteFile());
      }
    }
    // With -jar, that jar comes first. Java 8 lists the agents' jars after it.
    if (entries.length > 0 && new File(entries[0]).isFile()) {
      launch.readManifest(
          new File(entries[0]).getAbsoluteFile(), (command + " ").startsWith(entries[0] + " "));
    }
    return launch;
  }

  private void readManifest(File file, boolean namesMain) {
    try (JarFile jar = new JarFile(file, false)) {
      Attributes manifest =
          jar.getManifest() == null ? new Attributes() : jar.getManifest().getMainAttributes();
      if (namesMain && manifest.getValue("Main-Class") != null) {
        mainClass = manifest.getValue("Main-Class").trim();
      }
      declaredClass = manifest.getValue("Start-Class");
      if (declaredClass == null) {
        declaredClass = manifest.getValue("Main-Verticle");
      }
      String more = manifest.getValue("Class-Path");
      for (String entry :
          more == null ? new String[0] : more.trim().split("\\s+", MAX_CLASS_PATH)) {
        classPath.add(new File(file.toURI().resolve(entry)));
      }
    } catch (IOException | IllegalArgumentException expected) {
      // The app's code is still found as it is loaded.
    }
  }

  public boolean isMaven() {
    return Names.startsWithAny(mainClass, MAVEN);
  }

  public boolean isBuildTool() {
    return isMaven() || Names.startsWithAny(mainClass, OTHER_TOOLS);
  }

  /** The class that starts the app, or null where a framework does. */
  String appClass() {
    if (declaredClass != null) {
      return declaredClass.trim();
    }
    boolean foreign = isBuildTool() || Names.startsWithAny(mainClass, FRAMEWORKS);
    return foreign || mainClass.isEmpty() ? null : mainClass;
  }
}
