package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Journal;
import dev.shakedown.agent.database.Registry;
import dev.shakedown.agent.database.Sent;
import dev.shakedown.agent.database.WeakIdentityMap;
import dev.shakedown.agent.runtime.Drivers;
import dev.shakedown.agent.runtime.Drivers.Call;
import dev.shakedown.agent.runtime.Drivers.Event;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;

/**
 * Follows the app's JDBC statements from their making to their first row. A driver's methods call
 * one another, so only the outermost call counts.
 */
public final class JdbcWatcher implements Drivers.Watcher {
  private final Connections connections;
  private final Journal journal;
  private final WeakIdentityMap<AppStatement> statements = new WeakIdentityMap<>();

  /** The result sets that the app has not asked for a row yet. */
  private final WeakIdentityMap<Sent> unread = new WeakIdentityMap<>();

  private JdbcWatcher(Registry registry, Journal journal) {
    this.connections = new Connections(registry);
    this.journal = journal;
  }

  public static void install(Registry registry, Journal journal) {
    JdbcWatcher watcher = new JdbcWatcher(registry, journal);
    for (Event event : EnumSet.range(Event.CONNECT, Event.FETCH)) {
      Drivers.watch(event, watcher);
    }
  }

  @Override
  public boolean began(Call call) {
    switch (call.event) {
      case CONNECT:
      case CONNECT_POOLED:
        // Not muted: a data source may go through the Driver, which tells more.
        return true;
      case PREPARE:
        // What a driver's own wrapper makes is seen on the connection within it.
        call.mutes = !isWrapper(call.receiver);
        return call.mutes && call.receiver instanceof Connection;
      case HOUSEKEEP:
        call.mutes = true;
        return true;
      case FETCH:
        call.note = unread.remove(call.receiver);
        return call.note != null;
      default:
        AppStatement statement = statements.get(call.receiver);
        if (statement != null) {
          call.note = statement;
          call.mutes = true;
          begin(call, statement);
        }
        return statement != null;
    }
  }

  /** Connector/J has these for transaction managers and for several hosts. */
  private static boolean isWrapper(Object connection) {
    String name = connection.getClass().getName();
    return name.endsWith("Wrapper") || name.endsWith("MySQLConnection");
  }

  private void begin(Call call, AppStatement statement) {
    if (call.event == Event.EXECUTE) {
      statement.execute(text(call), journal);
    } else if (call.event == Event.EXECUTE_BATCH) {
      statement.executeBatch(journal);
    }
  }

  @Override
  public void ended(Call call) throws SQLException {
    switch (call.event) {
      case CONNECT:
      case CONNECT_POOLED:
        connections.opened(call);
        break;
      case PREPARE:
        prepared(call);
        break;
      case HOUSEKEEP:
        break;
      case FETCH:
        ((Sent) call.note).rows = call.thrown != null ? -1 : (Boolean) call.result ? 1 : 0;
        break;
      case EXECUTE_BATCH:
        batchEnded(call, ((AppStatement) call.note).running());
        break;
      case EXECUTE:
      case GET_RESULT:
        for (Sent sent : ((AppStatement) call.note).running()) {
          gave(call, sent);
        }
        break;
      default:
        if (call.thrown == null) {
          change(call, (AppStatement) call.note);
        }
    }
  }

  private void prepared(Call call) throws SQLException {
    JdbcDatabase database = connections.database((Connection) call.receiver);
    String text = text(call);
    if (database != null && call.result != null) {
      statements.put(call.result, new AppStatement(database.id, text));
    } else if (database != null && text != null) {
      Sent sent = journal.add(database.id, text);
      if (sent != null) {
        sent.failed = true;
      }
    }
  }

  private static void change(Call call, AppStatement statement) {
    Object[] arguments = call.arguments;
    if (call.event == Event.BIND) {
      statement.bind(
          (Integer) arguments[0], Bound.spell(arguments[1], arguments[arguments.length - 1]));
    } else if (call.event == Event.BIND_NULL) {
      statement.bind((Integer) arguments[0], null);
    } else if (call.event == Event.ADD_BATCH) {
      statement.addBatch(text(call));
    } else {
      statement.clearBatch();
    }
  }

  private void gave(Call call, Sent sent) {
    if (sent == null || sent.rows >= 0) {
      return;
    } else if (call.thrown != null) {
      sent.failed |= call.event == Event.EXECUTE;
    } else if (call.result instanceof ResultSet) {
      unread.put(call.result, sent);
    } else if (call.result instanceof Number) {
      sent.rows = ((Number) call.result).longValue();
    }
  }

  private static void batchEnded(Call call, List<Sent> batch) {
    Object given =
        call.thrown instanceof BatchUpdateException
            ? ((BatchUpdateException) call.thrown).getUpdateCounts()
            : call.result;
    long[] counts =
        given instanceof int[]
            ? Arrays.stream((int[]) given).asLongStream().toArray()
            : given instanceof long[] ? (long[]) given : new long[0];
    for (int i = 0; i < batch.size(); i++) {
      Sent sent = batch.get(i);
      if (sent != null) {
        sent.rows = i < counts.length ? counts[i] : -1;
        sent.failed =
            i < counts.length ? counts[i] == Statement.EXECUTE_FAILED : call.thrown != null;
      }
    }
    // What is asked of the statement from here on is not about any one of these.
    batch.clear();
  }

  private static String text(Call call) {
    boolean given = call.arguments.length > 0 && call.arguments[0] instanceof String;
    return given ? (String) call.arguments[0] : null;
  }
}
