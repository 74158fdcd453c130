package dev.shakedown.measured.database;

import static dev.shakedown.measured.database.OnH2.assertJson;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import dev.shakedown.agent.Tester;
import dev.shakedown.agent.json.JsonWriter;
import dev.shakedown.agent.runtime.beans.DocumentEntities;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import javax.validation.constraints.NotBlank;
import org.junit.jupiter.api.Test;
import org.springframework.data.mongodb.core.mapping.DBRef;
import org.springframework.data.mongodb.core.mapping.Document;
import org.springframework.data.mongodb.core.mapping.Field;

class DocumentsTest {
  static class Stop {
    int minutes;
    Stop next;
  }

  @Document("parcels")
  static class Parcel {
    String id;

    @Field("to")
    @NotBlank
    String recipient;

    DayOfWeek day;
    Instant sent;
    List<Stop> stops;
    @DBRef Stop origin;
  }

  static class Letter extends Parcel {}

  private final JsonNode entities =
      Tester.json(
          JsonWriter.write(
              DocumentEntities.describe(
                  Arrays.asList(Parcel.class, Letter.class, String.class),
                  Collections.singletonMap(Stop.class, "stops"))));

  @Test
  void aClassIsAnEntityByAnnotationOrByUse() {
    assertEquals(
        "[[\"parcels\"], [\"parcels\"], [\"stops\"]]", entities.findValues("tables").toString());
    assertEquals(
        Letter.class.getName(), entities.at("/0/schema/properties/_class/enum/0").asText());
  }

  @Test
  void aDocumentIsDescribedAsItIsStored() {
    JsonNode properties = entities.at("/1/schema/properties");
    List<String> names = new ArrayList<>();
    properties.fieldNames().forEachRemaining(names::add);
    assertEquals(Arrays.asList("_id", "to", "day", "sent", "stops"), names);
    assertJson("['to','_id']", entities.at("/1/schema/required"));
    assertJson("['$oid']", properties.at("/_id/required"));
    assertJson("{'type':'string','minLength':1}", properties.get("to"));
    assertEquals("MONDAY", properties.at("/day/enum/0").asText());
    assertEquals("date-time", properties.at("/sent/properties/$date/format").asText());
    assertJson(
        "{'type':'object','properties':{'minutes':{'type':'integer','format':'int32'}},'required':['minutes']}",
        properties.at("/stops/items"));
  }
}
