package dev.shakedown.agent.database.mongo;

import dev.shakedown.agent.runtime.beans.Reflection;
import java.util.Collections;
import java.util.List;

/** Reads and copies the app's clients: the legacy kind of version 3, and those with settings. */
final class Clients {
  private Clients() {}

  /** The address that the client was given first, or null if it is of no known kind. */
  static String address(Object client) {
    Object cluster = cluster(client);
    Object name = Reflection.call(cluster, "getSrvHost");
    List<?> hosts = (List<?>) Reflection.call(cluster, "getHosts");
    return name != null ? name.toString() : hosts == null ? null : spell(hosts.get(0));
  }

  /** The host and the port of a ServerAddress. */
  static String spell(Object address) {
    String host = (String) Reflection.call(address, "getHost");
    return (host.contains(":") ? "[" + host + "]" : host)
        + ":"
        + Reflection.call(address, "getPort");
  }

  private static Object cluster(Object client) {
    Object settings = Reflection.field(client, "settings");
    if (settings != null) {
      return Reflection.call(settings, "getClusterSettings");
    }
    Object cluster = Reflection.field(client, "cluster");
    Object delegate = Reflection.field(client, "delegate");
    if (cluster == null && delegate != null) {
      // From version 4 on, the delegate is itself a client with settings, and is seen as such.
      cluster =
          Reflection.field(delegate, "settings") == null
              ? Reflection.call(delegate, "getCluster")
              : null;
    }
    return cluster == null ? null : Reflection.field(cluster, "settings");
  }

  /** A new client to the same servers, with the same credentials and options. */
  static Object copy(Object client, Library library) throws ReflectiveOperationException {
    Object settings = Reflection.field(client, "settings");
    if (settings == null) {
      return copyLegacy(client, library);
    }
    Class<?> type = settings.getClass();
    Object builder = type.getMethod("builder", type).invoke(null, settings);
    // The app's metrics and traces are not about the agent's commands.
    builder
        .getClass()
        .getMethod("commandListenerList", List.class)
        .invoke(builder, Collections.emptyList());
    return library
        .type("com.mongodb.client.MongoClients")
        .getMethod("create", type)
        .invoke(null, builder.getClass().getMethod("build").invoke(builder));
  }

  private static Object copyLegacy(Object client, Library library)
      throws ReflectiveOperationException {
    Object cluster = cluster(client);
    List<?> hosts = (List<?>) Reflection.call(cluster, "getHosts");
    // A list makes the driver look for a replica set, even if it has one address.
    boolean direct = String.valueOf(Reflection.call(cluster, "getMode")).equals("SINGLE");
    Object options = Reflection.call(client, "getMongoClientOptions");
    return library
        .type("com.mongodb.MongoClient")
        .getConstructor(
            direct ? library.type("com.mongodb.ServerAddress") : List.class,
            List.class,
            library.type("com.mongodb.MongoClientOptions"))
        .newInstance(
            direct ? hosts.get(0) : hosts, Reflection.call(client, "getCredentialsList"), options);
  }
}
