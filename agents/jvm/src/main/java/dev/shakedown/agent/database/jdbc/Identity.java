package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Schemas;
import java.io.File;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Which database a connection leads to. It keeps no part of the URL that may hold a secret. */
final class Identity {
  private static final Pattern MEMORY =
      Pattern.compile("jdbc:(h2|hsqldb):(mem|memFS|memLZF|nioMemFS):.*|jdbc:sqlite:(:memory:.*)?");
  private static final Pattern FILE = Pattern.compile("jdbc:(?:h2|hsqldb|sqlite):(?:file:)?(.*)");
  private static final Pattern HOST =
      Pattern.compile("(\\[[0-9a-fA-F:.]+\\]|[\\w.-]+)(?::(\\d+))?(?:[,/].*)?");
  private static final Pattern KEYED_HOST = Pattern.compile("[(,]\\s*host=([\\w.:-]+)");
  private static final Pattern KEYED_PORT = Pattern.compile("[(,]\\s*port=(\\d+)");

  final Dialect dialect;

  /** Each connection has a database of its own, which no other can reach. */
  final boolean isPrivate;

  private final String engine;
  private final String version;
  private final String name;
  private final String address;
  private final boolean memory;

  /** Tells apart embedded databases whose names differ only in case. */
  private final String embedded;

  Identity(String url, Connection connection) throws SQLException {
    DatabaseMetaData about = connection.getMetaData();
    String product = about.getDatabaseProductName();
    dialect = Dialect.of(product, about.getDatabaseMajorVersion());
    engine = dialect.engine() == null ? product : dialect.engine();
    // MariaDB puts an old version before its own, for the sake of old clients.
    version = about.getDatabaseProductVersion().replaceAll("^5\\.5\\.5-|[ -].*", "");
    String catalog = connection.getCatalog();
    name = catalog == null ? "" : catalog;
    String place = url.split("[?;]", -1)[0];
    memory = MEMORY.matcher(place).matches();
    isPrivate = memory && (place.endsWith(":mem:") || place.startsWith("jdbc:sqlite:"));
    address = memory ? "" : address(place, dialect.defaultPort());
    embedded = memory ? place : "";
  }

  private static String address(String place, int defaultPort) {
    int slashes = place.indexOf("://");
    Matcher file = FILE.matcher(place);
    if (slashes < 0 && file.matches()) {
      String path = file.group(1);
      return path.startsWith("~")
          ? path
          : new File(path).toPath().toAbsolutePath().normalize().toString();
    }
    String hosts =
        slashes < 0 ? "" : place.substring(Math.max(slashes + 2, place.lastIndexOf('@')) + 1);
    Matcher plain = HOST.matcher(hosts);
    Matcher host = KEYED_HOST.matcher(place);
    Matcher port = KEYED_PORT.matcher(place);
    if (host.find()) {
      return join(host.group(1), port.find() ? port.group(1) : null, defaultPort);
    } else if (plain.matches()) {
      return join(plain.group(1), plain.group(2), defaultPort);
    }
    return hosts.isEmpty() || hosts.startsWith("/") ? join("localhost", null, defaultPort) : "";
  }

  private static String join(String host, String port, int defaultPort) {
    return port != null ? host + ":" + port : defaultPort > 0 ? host + ":" + defaultPort : host;
  }

  /** Equal for all URLs of one database. */
  Object key() {
    return Arrays.asList(engine, address, name, embedded);
  }

  Map<String, Object> describe() {
    Map<String, Object> json =
        Schemas.of("engine", engine, "version", version, "name", name, "address", address);
    Members.put(json, "memory", memory);
    return json;
  }
}
