package dev.shakedown.measured.database;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.sql.Driver;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SchemaTest extends OnH2 {
  static List<Driver> drivers() throws Exception {
    URL[] jar = {Paths.get("old-h2.jar").toUri().toURL()};
    ClassLoader old = new URLClassLoader(jar, ClassLoader.getSystemClassLoader().getParent());
    return Arrays.asList(
        new org.h2.Driver(),
        (Driver) old.loadClass("org.h2.Driver").getConstructor().newInstance());
  }

  @ParameterizedTest
  @MethodSource("drivers")
  void tablesComeWithTheirRules(Driver driver) throws Exception {
    open(
        driver,
        "create sequence numbers",
        "create domain positive as int check (value > 0)",
        "create table owner(id bigint auto_increment primary key)",
        "create table pet(tag smallint, litter positive not null, name varchar(8) unique,"
            + " price decimal(6,2) default 1, kind enum('cat','it''s'), twice int as (tag * 2),"
            + " owner bigint references owner(id) on delete cascade,"
            + " primary key(litter, tag), constraint cheap check (price < 9))",
        "create view pets as select * from pet");
    JsonNode schema = schema();
    assertJson("[{'schema':'PUBLIC','name':'NUMBERS'}]", schema.get("sequences"));
    assertEquals(2, schema.get("tables").size());
    assertEquals("default", table(schema, "OWNER").at("/columns/0/counter").asText());
    JsonNode pet = table(schema, "PET");
    pet.get("columns").forEach(column -> ((ObjectNode) column).remove("native"));
    assertJson(
        "[{'name':'TAG','type':'integer','bits':16,'required':true},"
            + "{'name':'LITTER','type':'integer','bits':32,'required':true},"
            + "{'name':'NAME','type':'text','length':8},"
            + "{'name':'PRICE','type':'decimal','length':6,'scale':2,'default':true},"
            + "{'name':'KIND','type':'text','values':['cat',\"it's\"]},"
            + "{'name':'TWICE','type':'integer','bits':32,'computed':true},"
            + "{'name':'OWNER','type':'integer','bits':64}]",
        pet.get("columns"));
    assertJson("['LITTER','TAG']", pet.get("key"));
    assertJson("[['NAME']]", pet.get("unique"));
    assertJson(
        "[{'columns':['OWNER'],'schema':'PUBLIC','table':'OWNER','to':['ID'],'cascades':true}]",
        pet.get("references"));
    assertEquals(
        Arrays.asList("\"LITTER\" > 0", "\"PRICE\" < 9"),
        StreamSupport.stream(pet.get("checks").spliterator(), false)
            .map(check -> check.asText().replaceAll("CAST\\(| AS [^)]*|[()]", ""))
            .sorted()
            .collect(Collectors.toList()));
  }

  private static JsonNode table(JsonNode schema, String name) {
    return StreamSupport.stream(schema.get("tables").spliterator(), false)
        .filter(table -> table.get("name").asText().equals(name))
        .findAny()
        .get();
  }
}
