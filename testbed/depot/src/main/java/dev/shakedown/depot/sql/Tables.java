package dev.shakedown.depot.sql;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.util.stream.IntStream;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Makes the tables and their first rows. */
final class Tables {
  private static final int BATCH = 5000;

  private Tables() {}

  /** Seed rows come only with new tables, so that a restart does not undo what requests did. */
  static void createIfMissing(JdbcTemplate jdbc, Dialect dialect) throws IOException {
    if (exist(jdbc)) {
      return;
    }
    String script = dialect.schema(read("schema.sql")) + read("seeds.sql");
    new ResourceDatabasePopulator(new ByteArrayResource(script.getBytes(StandardCharsets.UTF_8)))
        .execute(jdbc.getDataSource());
  }

  static void fillBallast(JdbcTemplate jdbc, int rows) {
    if (rows == 0) {
      return;
    }
    int last = jdbc.queryForObject("SELECT COALESCE(MAX(id), 0) FROM ballast", Integer.class);
    jdbc.batchUpdate(
        "INSERT INTO ballast (id, filling) VALUES (?, ?)",
        IntStream.rangeClosed(last + 1, rows).boxed().toList(),
        BATCH,
        (statement, id) -> {
          statement.setInt(1, id);
          statement.setString(2, "sandbag " + id);
        });
  }

  private static boolean exist(JdbcTemplate jdbc) {
    ConnectionCallback<Boolean> look =
        connection -> {
          var catalog = connection.getMetaData();
          String name = catalog.storesUpperCaseIdentifiers() ? "CRATE" : "crate";
          try (ResultSet tables = catalog.getTables(connection.getCatalog(), null, name, null)) {
            return tables.next();
          }
        };
    return jdbc.execute(look);
  }

  private static String read(String name) throws IOException {
    return new ClassPathResource(name).getContentAsString(StandardCharsets.UTF_8);
  }
}
