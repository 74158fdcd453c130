package dev.shakedown.agent.database.mongo;

import dev.shakedown.agent.database.Journal;
import dev.shakedown.agent.database.Registry;
import dev.shakedown.agent.runtime.Drivers;
import dev.shakedown.agent.runtime.Drivers.Call;
import dev.shakedown.agent.runtime.Drivers.Event;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Learns the app's MongoDB databases and entities, and gives each client a command listener. */
public final class MongoWatcher implements Drivers.Watcher {
  private static final List<String> SYSTEM = Arrays.asList("admin", "config", "local");

  private final Registry registry;
  private final Mappings mappings = new Mappings();
  private final CopyOnWriteArrayList<MongoDatabase> databases = new CopyOnWriteArrayList<>();
  private final Commands commands;

  private MongoWatcher(Registry registry, Journal journal) {
    this.registry = registry;
    this.commands = new Commands(journal, databases, mappings);
  }

  public static void install(Registry registry, Journal journal) {
    MongoWatcher watcher = new MongoWatcher(registry, journal);
    for (Event event : EnumSet.range(Event.MONGO_SETTINGS, Event.MONGO_COLLECTION)) {
      Drivers.watch(event, watcher);
    }
  }

  @Override
  public boolean began(Call call) throws ReflectiveOperationException {
    switch (call.event) {
      case MONGO_SETTINGS:
        listen(call.receiver);
        break;
      case MONGO_COLLECTION:
        mappings.add(call.arguments[0], call.arguments[1]);
        break;
      case MONGO_FACTORY:
        Object client = Reflection.field(call.receiver, "mongoClient");
        enrol(
            client == null ? Reflection.field(call.receiver, "mongo") : client,
            Reflection.field(call.receiver, "databaseName"));
        break;
      default:
        return true;
    }
    return false;
  }

  @Override
  public void ended(Call call) {
    if (call.event == Event.MONGO_ENTITY) {
      mappings.add(call.result, Reflection.call(call.receiver, "getType"));
    } else if (call.thrown == null) {
      enrol(call.receiver, call.arguments[0]);
    }
  }

  private void listen(Object builder) throws ReflectiveOperationException {
    // Settings are often copied from others, which have the listener already.
    Object present = Reflection.field(builder, "commandListeners");
    if (present instanceof List && ((List<?>) present).stream().anyMatch(this::isOurs)) {
      return;
    }
    ClassLoader loader = builder.getClass().getClassLoader();
    Class<?> type = Class.forName("com.mongodb.event.CommandListener", false, loader);
    builder
        .getClass()
        .getMethod("addCommandListener", type)
        .invoke(builder, Proxy.newProxyInstance(loader, new Class<?>[] {type}, commands));
  }

  private boolean isOurs(Object listener) {
    return Proxy.isProxyClass(listener.getClass())
        && Proxy.getInvocationHandler(listener) == commands;
  }

  private void enrol(Object client, Object name) {
    if (client == null || !(name instanceof String) || SYSTEM.contains(name)) {
      return;
    }
    for (MongoDatabase known : databases) {
      if (known.appClient == client && known.name.equals(name)) {
        return;
      }
    }
    String address = Clients.address(client);
    MongoDatabase database =
        address == null
            ? null
            : (MongoDatabase)
                registry.enrol(
                    Arrays.asList("mongodb", address, name),
                    id -> new MongoDatabase(id, client, (String) name, address, mappings));
    if (database != null) {
      databases.addIfAbsent(database);
    }
  }
}
