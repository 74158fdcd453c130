package dev.shakedown.measured.database;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.zaxxer.hikari.HikariDataSource;
import dev.shakedown.agent.Take;
import java.io.StringReader;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Calendar;
import java.util.TimeZone;
import java.util.concurrent.Callable;
import javax.sql.XAConnection;
import org.h2.Driver;
import org.h2.jdbc.JdbcConnection;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatementsTest extends OnH2 {
  private static final String FIND = "select * from pet where name = ?";
  private static final String ADD = "insert into pet(name) values (?)";

  @BeforeEach
  void createTable() throws SQLException {
    open(
        new Driver(),
        "create table pet(id identity, name varchar(8) unique)",
        "insert into pet(name) values 'Rex', 'Tom'");
  }

  /** What the code sent, without the database and the line. */
  private JsonNode sent(Callable<?> code) {
    JsonNode statements = step(code, "").json.path("statements");
    for (JsonNode statement : statements) {
      assertEquals(database.get("id"), statement.get("db"));
      ((ObjectNode) statement).remove("db");
      ((ObjectNode) statement).remove("line");
    }
    return statements;
  }

  private static boolean find(Connection on, String name) throws SQLException {
    try (PreparedStatement query = on.prepareStatement(FIND)) {
      query.setObject(1, name);
      ResultSet rows = query.executeQuery();
      return rows.next() && !rows.next();
    }
  }

  @Test
  void aTextComesOnceInARun() {
    assertJson(
        "[{'id':0,'text':'"
            + FIND
            + "','values':['Rex'],'rows':1},{'id':0,'values':['Bo'],'rows':0}]",
        sent(() -> find(connection, "Rex") && find(connection, "Bo")));
    assertFalse(sent(() -> find(connection, "Rex")).get(0).has("text"));
    tester.hello();
    assertTrue(sent(() -> find(connection, "Rex")).get(0).has("text"));
  }

  @Test
  void aStatementNamesTheLineThatSentIt() {
    Take take = step(() -> connection.createStatement().executeQuery("select 1"), "");
    assertEquals(take.json.get("last"), take.json.at("/statements/0/line"));
    assertFalse(take.json.at("/statements/0").has("rows"));
  }

  @Test
  void aPoolAddsNothingAndStillUnwraps() throws SQLException {
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(url);
      pool.setDataSourceProperties(login());
      pool.setMaximumPoolSize(1);
      try (Connection pooled = pool.getConnection()) {
        assertInstanceOf(JdbcConnection.class, pooled.unwrap(JdbcConnection.class));
        assertEquals(1, sent(() -> find(pooled, "Rex")).size());
        // The pool is empty now.
        assertJson("[[2]]", results("{'text':'select count(*) from pet'}").at("/0/rows"));
      }
    }
  }

  @Test
  void valuesAreSpeltAsTheDatabaseReadsThem() throws SQLException {
    PreparedStatement query =
        connection.prepareStatement("select concat(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query.setNull(1, Types.VARCHAR);
    query.setBoolean(2, true);
    query.setLong(3, Long.MAX_VALUE);
    query.setDouble(4, Double.NaN);
    query.setBigDecimal(5, new BigDecimal("12.50"));
    query.setBytes(6, new byte[] {0, -1});
    query.setObject(7, LocalDate.of(2024, 1, 31));
    query.setTimestamp(
        8,
        Timestamp.from(Instant.parse("2024-01-31T01:00:00.5Z")),
        Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo")));
    query.setCharacterStream(9, new StringReader("stream"));
    query.setString(10, new String(new char[1001]).replace('\0', 'x'));
    assertJson(
        "[null,true,9223372036854775807,'NaN','12.50',{'hex':'00ff'},'2024-01-31',"
            + "'2024-01-31 10:00:00.5',{'unknown':true},'"
            + new String(new char[1000]).replace('\0', 'x')
            + "']",
        sent(query::execute).at("/0/values"));
    ResultSet row = query.getResultSet();
    assertTrue(row.next() && row.getString(1).contains("stream"));
  }

  @Test
  void generatedKeysAreNoStatement() throws SQLException {
    PreparedStatement insert = connection.prepareStatement(ADD, Statement.RETURN_GENERATED_KEYS);
    insert.setString(1, "Bo");
    assertJson(
        "[{'id':0,'text':'" + ADD + "','values':['Bo'],'rows':1}]",
        sent(() -> insert.executeUpdate() == 1 && insert.getGeneratedKeys().next()));
    assertEquals(true, result);
  }

  @Test
  void eachSetOfABatchHasItsOwnFate() throws SQLException {
    PreparedStatement insert = connection.prepareStatement(ADD);
    for (String name : new String[] {"Bo", "Rex"}) {
      insert.setString(1, name);
      insert.addBatch();
    }
    assertJson(
        "[{'id':0,'text':'"
            + ADD
            + "','values':['Bo'],'rows':1},{'id':0,'values':['Rex'],'failed':true}]",
        sent(insert::executeBatch));
    assertInstanceOf(BatchUpdateException.class, result);
    assertEquals(0, sent(insert::executeBatch).size());
  }

  @Test
  void aRefusalToPrepareIsAFailure() {
    assertJson(
        "[{'id':0,'text':'select nope','failed':true}]",
        sent(() -> connection.prepareStatement("select nope")));
    assertInstanceOf(SQLException.class, result);
  }

  @Test
  void aCountThatTheAppAsksForLaterIsTold() throws SQLException {
    Statement statement = connection.createStatement();
    assertJson(
        "[{'id':0,'text':'delete from pet','rows':2}]",
        sent(() -> statement.execute("delete from pet") || statement.getUpdateCount() > 0));
  }

  @Test
  void aLongTakeKeepsNewTextsUntilItOverflows() throws SQLException {
    for (int i = 0; i < 150; i++) {
      find(connection, "Rex");
    }
    execute("delete from pet");
    Take take = tester.take("").has("overflow", null);
    assertEquals(101, take.json.get("statements").size());
    assertEquals("delete from pet", take.json.at("/statements/100/text").asText());
    for (int i = 0; i < 1001; i++) {
      execute("select " + i);
    }
    assertEquals(1000, tester.take("").has("overflow", "true").json.get("statements").size());
  }

  @Test
  void aStatementFromBeforeTheRunIsStillSeen() throws SQLException {
    assertFalse(tester.hello("database").has("databases"));
    PreparedStatement query = connection.prepareStatement("select 1");
    step(query::execute, "").has("statements", null);
    assertTrue(schema().has("error"));
    tester.hello();
    assertEquals("select 1", sent(query::execute).at("/0/text").asText());
  }

  @Test
  void aDatabaseIsToldOnceAndWithoutItsPassword(@TempDir Path folder) throws SQLException {
    assertJson(
        "{'id':"
            + database.get("id")
            + ",'engine':'h2','version':'2.2.224','name':'STATEMENTSTEST2','address':'','memory':true}",
        database);
    JdbcDataSource source = new JdbcDataSource();
    source.setURL("jdbc:h2:" + folder.resolve("shop") + ";PASSWORD=hush");
    XAConnection managed = source.getXAConnection("app", "hush");
    try {
      database = named(tester.take("").json, "shop");
      assertEquals(folder.resolve("shop").toString(), database.get("address").asText());
      assertFalse(database.has("memory"));
      assertEquals(
          1, sent(() -> managed.getConnection().prepareStatement("select 1").execute()).size());
      assertJson("[[1]]", results("{'text':'select 1'}").at("/0/rows"));
      assertThrows(SQLException.class, () -> source.getConnection("stranger", "hush"));
      tester.take("").has("databases", null);
    } finally {
      tester.hello();
      managed.close();
    }
  }
}
