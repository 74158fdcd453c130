package dev.shakedown.measured.database;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import org.h2.Driver;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RunTest extends OnH2 {
  private static final String ADD = "{'text':'insert into pet values (?)','sets':";
  private static final String ALL = "{'text':'select id from pet order by id'";

  @BeforeEach
  void createTable() throws SQLException {
    open(new Driver(), "create table pet(id int primary key)");
  }

  @Test
  void aFailureCostsItsWholeStatementAndNoOther() {
    JsonNode results =
        results(ADD + "[[1],[2]]}," + ADD + "[[3],[1]]}," + ADD + "[['4']]}," + ALL + "}");
    assertJson("{'count':2}", results.get(0));
    assertTrue(results.at("/1/error").asText().contains("primary key violation"));
    assertJson("{'columns':['ID'],'rows':[[1],[2],[4]]}", results.get(3));
    assertJson("[[1]]", results(ALL + ",'limit':1}").at("/0/rows"));
    assertJson("[]", results(ALL + ",'limit':0}").at("/0/rows"));
    assertEquals(3, results(ALL + "}").at("/0/rows").size());
  }

  @Test
  void theAgentsOwnWorkIsNotReported() {
    results("{'text':'select ? = ?','sets':[['" + MARKER + "','other']]}");
    schema();
    tester.take("").has("statements", null).has("hints", null);
  }

  @Test
  void whatIsReadStoresTheSameValue() throws SQLException {
    execute(
        "create table t(a bigint, b decimal(30,2), c real, d boolean, e timestamp(9) with time zone,"
            + " f uuid, g blob, h json, i varchar, j interval day, k time)",
        "insert into t values (-9223372036854775808, 1234567890123456789012.50, 1.2345678, true,"
            + " '2024-01-31 10:00:00.123456789+02', random_uuid(), X'00ff', JSON '{\"a\":1}',"
            + " U&'\\+01F600', interval '2' day, null)");
    JsonNode rows = results("{'text':'select * from t'}").at("/0/rows");
    assertJson("{'hex':'00ff'}", rows.at("/0/6"));
    String places = String.join(",", Collections.nCopies(rows.get(0).size(), "?"));
    assertJson(
        "[{'count':1},{'columns':['N'],'rows':[[1]]}]",
        results(
            "{'text':'insert into t values ("
                + places
                + ")','sets':"
                + rows
                + "},"
                + "{'text':'select count(*) n from (select distinct * from t)'}"));
  }

  @Test
  void whatCannotBeStoredAgainIsUnknown() {
    assertJson(
        "[[{'unknown':true},{'unknown':true}]]",
        results("{'text':'select array[1], char(55296)'}").at("/0/rows"));
  }

  @Test
  void aBrokenConnectionIsOpenedAgain() throws SQLException {
    long session = results("{'text':'select session_id()'}").at("/0/rows/0/0").asLong();
    assertEquals(session, results("{'text':'select session_id()'}").at("/0/rows/0/0").asLong());
    execute("call abort_session(" + session + ")");
    assertJson("[{'count':1}]", results(ADD + "[[1]]}"));
  }

  @Test
  void theAppsInitScriptIsNotRunAgain() throws SQLException {
    String script = ";INIT=create table if not exists t(a int)\\;insert into t values (1)";
    try (Connection other = new Driver().connect("jdbc:h2:mem:seeded" + script, login())) {
      database = named(tester.take("").json, other.getCatalog());
      assertJson("[[1]]", results("{'text':'select * from t'}").at("/0/rows"));
    }
  }

  @Test
  void aBadStatementGetsAnError() {
    JsonNode results =
        results(
            "7,{},"
                + ALL
                + ",'limit':-1},"
                + ADD
                + "[7]},"
                + ADD
                + "[[{'hex':'zz'}]]},"
                + ADD
                + "[[{'unknown':true}]]},"
                + ADD
                + "[[]]}");
    assertEquals(7, results.findValues("error").size(), results::toString);
    assertTrue(tester.ask("{'op':'run','db':999}").has("error"));
    assertFalse(results(ALL + "}").get(0).has("error"));
  }

  @Test
  void aLineMayHaveMegabytes() {
    String text = new String(new char[3 << 20]).replace('\0', 'x');
    assertJson(
        "[[3145728]]",
        results("{'text':'select length(?)','sets':[['" + text + "']]}").at("/0/rows"));
  }
}
