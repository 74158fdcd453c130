package dev.shakedown.agent.network;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives each name an address of 198.18.0.0/15, which is set aside for tests. */
final class StandIns {
  private static final int FIRST = 198 << 24 | 18 << 16 | 1;
  private static final int CAPACITY = (1 << 17) - 2;
  private static final int LOOPBACK = 127 << 24 | 1;

  private final Map<String, Integer> numbers = new HashMap<>();
  private final List<String> names = new ArrayList<>();
  private int next;

  /** 127.0.0.1 under a name, which may be null. */
  static InetAddress loopback(String name) {
    return address(name, LOOPBACK);
  }

  private static InetAddress address(String name, int bits) {
    try {
      return InetAddress.getByAddress(name, ByteBuffer.allocate(4).putInt(bits).array());
    } catch (UnknownHostException e) {
      throw new AssertionError("four bytes are an address", e);
    }
  }

  /** The address for a name, which carries the app's spelling. When all are taken, the oldest. */
  synchronized InetAddress of(String name, String spelling) {
    Integer number = numbers.get(name);
    if (number == null) {
      number = next;
      next = (next + 1) % CAPACITY;
      if (number < names.size()) {
        numbers.remove(names.set(number, name));
      } else {
        names.add(name);
      }
      numbers.put(name, number);
    }
    return address(spelling, FIRST + number);
  }

  /** The name that an address stands in for, or null. */
  synchronized String nameOf(InetAddress address) {
    byte[] bytes = address.getAddress();
    int number = bytes.length == 4 ? ByteBuffer.wrap(bytes).getInt() - FIRST : -1;
    return number >= 0 && number < names.size() ? names.get(number) : null;
  }
}
