package org.codehaus.plexus.classworlds.launcher;

import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Scanner;

/** Looks like Maven to the agent, and then runs an app from a folder as exec:java does. */
public final class StandIn {
  private StandIn() {}

  public static void main(String[] arguments) throws Exception {
    System.out.println("ready");
    URL folder = URI.create(new Scanner(System.in).nextLine()).toURL();
    new URLClassLoader(new URL[] {folder}, null)
        .loadClass("dev.shakedown.forked.boot.Main")
        .getMethod("main", String[].class)
        .invoke(null, (Object) arguments);
  }
}
