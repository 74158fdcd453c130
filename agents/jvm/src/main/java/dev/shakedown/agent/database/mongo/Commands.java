package dev.shakedown.agent.database.mongo;

import dev.shakedown.agent.database.Journal;
import dev.shakedown.agent.database.Sent;
import dev.shakedown.agent.database.Values;
import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.runtime.Drivers;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The driver's CommandListener. A command starts and ends on the thread that sends it. */
final class Commands implements InvocationHandler {
  private static final int MAX_COMMAND = 1 << 16;

  /** Members that say how a command travels, beside those that begin with a dollar. */
  private static final List<String> LEFT_OUT =
      Arrays.asList(
          "documents", "lsid", "txnNumber", "autocommit", "startTransaction", "apiVersion");

  private final Journal journal;
  private final List<MongoDatabase> databases;
  private final Mappings mappings;
  private final ThreadLocal<Sent> running = new ThreadLocal<>();

  Commands(Journal journal, List<MongoDatabase> databases, Mappings mappings) {
    this.journal = journal;
    this.databases = databases;
    this.mappings = mappings;
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) {
    switch (method.getName()) {
      case "equals":
        return proxy == arguments[0];
      case "hashCode":
        return System.identityHashCode(proxy);
      case "toString":
        return "shakedown";
      default:
        try {
          if (Heuristic.DATABASE.isOn() && !Drivers.isMuted()) {
            observe(method.getName(), arguments[0]);
          }
        } catch (ReflectiveOperationException
            | RuntimeException
            | LinkageError
            | VirtualMachineError expected) {
          // The app must not suffer for being watched.
        }
        return null;
    }
  }

  private void observe(String what, Object event) throws ReflectiveOperationException {
    Sent sent = running.get();
    running.set(null);
    if (what.equals("commandStarted")) {
      started(event);
    } else if (sent != null && what.equals("commandFailed")) {
      sent.failed = true;
    } else if (sent != null) {
      succeeded(
          sent,
          (String) Reflection.call(event, "getCommandName"),
          Reflection.call(event, "getResponse"));
    }
  }

  private void started(Object event) throws ReflectiveOperationException {
    String name = (String) Reflection.call(event, "getCommandName");
    Map<?, ?> command = (Map<?, ?>) Reflection.call(event, "getCommand");
    String collection = name.equals("killCursors") ? null : Library.text(command.get(name));
    MongoDatabase database = collection == null ? null : database(event);
    Sent sent = database == null ? null : journal.add(database.id, name + " " + collection);
    if (sent == null) {
      return;
    }
    running.set(sent);
    sent.mapped = mappings.entity(collection);
    sent.values = Collections.singletonList(Values.UNKNOWN);
    Map<Object, Object> members = new LinkedHashMap<>(command);
    members.keySet().removeIf(key -> LEFT_OUT.contains(key) || ((String) key).startsWith("$"));
    String json = Library.of(event).relaxed(members);
    Object value = cut(JsonReader.object(json));
    if (json.length() <= MAX_COMMAND || value.toString().length() <= MAX_COMMAND) {
      sent.values = Collections.singletonList(value);
    }
  }

  /** A client may have been given another name for its server, so the address only breaks a tie. */
  private MongoDatabase database(Object event) {
    Object name = Reflection.call(event, "getDatabaseName");
    MongoDatabase found = null;
    for (MongoDatabase each : databases) {
      if (each.name.equals(name) && (found == null || each.address.equals(server(event)))) {
        found = each;
      }
    }
    return found;
  }

  private static String server(Object event) {
    return Clients.spell(
        Reflection.call(Reflection.call(event, "getConnectionDescription"), "getServerAddress"));
  }

  private static Object cut(Object json) {
    if (json instanceof Map) {
      Map<Object, Object> members = new LinkedHashMap<>();
      ((Map<?, ?>) json).forEach((name, value) -> members.put(name, cut(value)));
      return members;
    } else if (json instanceof List) {
      List<Object> items = new ArrayList<>((List<?>) json);
      items.replaceAll(Commands::cut);
      return items;
    }
    return json instanceof String ? Values.cut((String) json) : json;
  }

  private static void succeeded(Sent sent, String command, Object reply) {
    switch (command) {
      case "find":
      case "aggregate":
        sent.rows =
            Library.hasItems(Library.member(Library.member(reply, "cursor"), "firstBatch")) ? 1 : 0;
        break;
      case "distinct":
        sent.rows = Library.hasItems(Library.member(reply, "values")) ? 1 : 0;
        break;
      case "count":
        sent.rows = Math.min(1, Library.number(Library.member(reply, "n")));
        break;
      case "findAndModify":
      case "findandmodify":
        sent.rows = Library.number(Library.member(Library.member(reply, "lastErrorObject"), "n"));
        break;
      default:
        sent.rows = Library.number(Library.member(reply, "n"));
        sent.failed = Library.hasItems(Library.member(reply, "writeErrors"));
    }
  }
}
