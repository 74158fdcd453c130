package dev.shakedown.agent.network;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;

/** Knows the names and addresses of the machine that the app runs on. */
final class ThisMachine {
  private static final String LOCALHOST = "localhost";
  private static final String NAME = ownName();

  private ThisMachine() {}

  /** The public way to the name also resolves it, which may take seconds or fail. */
  private static String ownName() {
    try {
      Field system = InetAddress.class.getDeclaredField("impl");
      system.setAccessible(true);
      Method name = system.getType().getDeclaredMethod("getLocalHostName");
      name.setAccessible(true);
      return (String) name.invoke(system.get(null));
    } catch (ReflectiveOperationException | RuntimeException e) {
      return LOCALHOST;
    }
  }

  static boolean isCalled(String name) {
    return name.equalsIgnoreCase(LOCALHOST) || name.equalsIgnoreCase(NAME);
  }

  static boolean has(InetAddress address) {
    try {
      return address.isLoopbackAddress()
          || address.isAnyLocalAddress()
          || NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException e) {
      return false;
    }
  }
}
