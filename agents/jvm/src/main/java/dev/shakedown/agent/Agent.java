package dev.shakedown.agent;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;

/** The entry point, and the only class of the agent that the app's class loader ever loads. */
public final class Agent {
  private Agent() {}

  /** Starts the agent with the settings in the named file. A failure never stops the app. */
  public static void premain(String settingsFile, Instrumentation instrumentation) {
    try {
      URL jar = Agent.class.getProtectionDomain().getCodeSource().getLocation();
      // In a loader of its own, the agent can open parts of the JDK to itself alone. Libraries
      // such as Netty behave differently once those are open to the class path.
      ClassLoader platform = ClassLoader.getSystemClassLoader();
      while (platform.getParent() != null) {
        platform = platform.getParent();
      }
      ClassLoader isolated = new URLClassLoader(new URL[] {jar}, platform);
      Class.forName("dev.shakedown.agent.BootRuntime", true, isolated)
          .getMethod("install", File.class, Instrumentation.class)
          .invoke(null, new File(jar.toURI()), instrumentation);
      Class.forName("dev.shakedown.agent.Startup", true, isolated)
          .getMethod("start", String.class, Instrumentation.class)
          .invoke(null, settingsFile, instrumentation);
    } catch (InvocationTargetException e) {
      complain(e.getCause());
    } catch (ReflectiveOperationException
        | URISyntaxException
        | RuntimeException
        | LinkageError e) {
      complain(e);
    }
  }

  static void complain(Throwable cause) {
    System.err.println("shakedown: the agent cannot start, so the app runs without it: " + cause);
  }
}
