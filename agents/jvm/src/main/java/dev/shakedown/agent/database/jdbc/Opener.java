package dev.shakedown.agent.database.jdbc;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Properties;
import javax.sql.DataSource;

/** Opens a connection as the app once did. */
interface Opener {
  Connection open(Dialect dialect) throws SQLException;

  /** With a driver, a URL and properties. */
  final class ByDriver implements Opener {
    private final Driver driver;
    private final String url;
    private final Properties properties = new Properties();

    ByDriver(Driver driver, String url, Properties given) {
      this.driver = driver;
      this.url = url;
      if (given != null) {
        // The names include the defaults, and the entries what is not a text.
        given.stringPropertyNames().forEach(name -> properties.put(name, given.getProperty(name)));
        properties.putAll(given);
      }
    }

    @Override
    public Connection open(Dialect dialect) throws SQLException {
      Properties own = (Properties) properties.clone();
      return driver.connect(dialect.adjust(url, own), own);
    }
  }

  /** With a driver's own data source, which is not a pool. */
  final class BySource implements Opener {
    private final DataSource source;

    /** A user and a password, or nothing. */
    private final Object[] login;

    BySource(DataSource source, Object[] login) {
      this.source = source;
      this.login = login.clone();
    }

    @Override
    public Connection open(Dialect dialect) throws SQLException {
      return login.length == 0
          ? source.getConnection()
          : source.getConnection((String) login[0], (String) login[1]);
    }
  }
}
