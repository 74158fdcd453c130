package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Registry;
import dev.shakedown.agent.database.WeakIdentityMap;
import dev.shakedown.agent.runtime.Drivers.Call;
import dev.shakedown.agent.runtime.Drivers.Event;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;

/** Knows the database behind each of the app's connections, and learns how the app opens them. */
final class Connections {
  private static final int MAX_URLS = 256;

  private final Registry registry;
  private final WeakIdentityMap<Optional<JdbcDatabase>> known = new WeakIdentityMap<>();
  private final WeakIdentityMap<Boolean> pooledSources = new WeakIdentityMap<>();
  private final Map<String, Optional<JdbcDatabase>> byUrl = new ConcurrentHashMap<>();

  Connections(Registry registry) {
    this.registry = registry;
  }

  void opened(Call call) throws SQLException {
    Opener opener = call.result == null ? null : opener(call.receiver, call.arguments);
    if (opener == null) {
      return;
    } else if (call.event == Event.CONNECT) {
      offer(opener, (Connection) call.result);
    } else if (pooledSources.get(call.receiver) == null) {
      // Asking the pooled connection for a handle would close the app's.
      pooledSources.put(call.receiver, true);
      try (Connection plain = opener.open(new Dialect())) {
        offer(opener, plain);
      }
    }
  }

  private void offer(Opener opener, Connection connection) throws SQLException {
    JdbcDatabase database = database(connection);
    if (database != null) {
      database.offer(opener);
    }
  }

  private static Opener opener(Object source, Object[] arguments) {
    if (source instanceof Driver) {
      return new Opener.ByDriver((Driver) source, (String) arguments[0], (Properties) arguments[1]);
    }
    return source instanceof DataSource && (arguments.length == 0 || arguments.length == 2)
        ? new Opener.BySource((DataSource) source, arguments)
        : null;
  }

  /** Null for a connection that is the database's own, or to one database too many. */
  JdbcDatabase database(Connection connection) throws SQLException {
    Optional<JdbcDatabase> database = known.get(connection);
    if (database == null) {
      String url = String.valueOf(connection.getMetaData().getURL());
      database = byUrl.get(url);
      if (database == null) {
        database = Optional.ofNullable(identify(url, connection));
        if (byUrl.size() < MAX_URLS) {
          byUrl.put(url, database);
        }
      }
      known.put(connection, database);
    }
    return database.orElse(null);
  }

  private JdbcDatabase identify(String url, Connection connection) throws SQLException {
    if (url.matches("jdbc:(default:|columnlist:|h2:mem:management_db_).*")) {
      return null;
    }
    Identity identity = new Identity(url, connection);
    ClassLoader loader = connection.getClass().getClassLoader();
    return (JdbcDatabase)
        registry.enrol(identity.key(), id -> new JdbcDatabase(id, identity, loader));
  }
}
