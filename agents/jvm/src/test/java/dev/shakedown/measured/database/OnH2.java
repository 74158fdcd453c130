package dev.shakedown.measured.database;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Tester;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Locale;
import java.util.Properties;
import org.junit.jupiter.api.AfterEach;

/** A base for tests that have an empty database in memory, one for each class and driver. */
abstract class OnH2 extends Measured {
  Connection connection;
  JsonNode database;
  String url;

  /** Connects as the app, sets up the tables, and starts a run. */
  void open(Driver driver, String... statements) throws SQLException {
    String name = getClass().getSimpleName() + driver.getMajorVersion();
    url = "jdbc:h2:mem:" + name;
    connection = driver.connect(url, login());
    execute("drop all objects");
    execute(statements);
    database = named(tester.hello(), name);
  }

  static Properties login() {
    Properties login = new Properties();
    login.setProperty("user", "app");
    login.setProperty("password", "hush");
    return login;
  }

  static JsonNode named(JsonNode answer, String name) {
    for (JsonNode each : answer.path("databases")) {
      if (each.get("name").asText().equals(name.toUpperCase(Locale.ROOT))) {
        return each;
      }
    }
    throw new AssertionError(name + " in " + answer.get("databases"));
  }

  Object execute(String... statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      for (String text : statements) {
        statement.execute(text);
      }
    }
    return null;
  }

  JsonNode schema() {
    return tester.ask("{'op':'schema','db':" + database.get("id") + "}");
  }

  JsonNode results(String statements) {
    return tester
        .ask("{'op':'run','db':" + database.get("id") + ",'statements':[" + statements + "]}")
        .get("results");
  }

  static void assertJson(String expected, JsonNode actual) {
    assertEquals(Tester.json(expected), actual);
  }

  @AfterEach
  void closeConnection() throws SQLException {
    connection.close();
  }
}
