package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import dev.shakedown.library.Library;
import java.net.URI;
import java.net.URL;
import java.text.SimpleDateFormat;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Base64;
import java.util.Date;
import java.util.UUID;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;

class ParsersTest extends Measured {
  private static final String INT = "{'type':'integer','format':'int32'}";

  enum Size {
    SMALL,
    LARGE
  }

  @Test
  void numbers() {
    run(() -> Integer.parseInt("-1;"))
        .covers("Integer.parseInt failed")
        .near("passed", near(2), "'-1;'," + INT);
    assertTrue(result instanceof NumberFormatException);
    run(() -> Integer.valueOf("12345678901"))
        .near("passed", near(2 * 65536), "'12345678901'," + INT);
    run(() -> Integer.parseInt("12")).covers("passed").near("failed", 0.1, "");
    run(() -> Double.parseDouble("1.2.3")).near("passed", near(2), "'1.2.3',{'type':'number'}");
    run(() -> Byte.parseByte(MARKER)).hints("{'type':'integer','minimum':-128,'maximum':127}");
    run(() -> Long.parseLong(null)).near("passed", 0.05, "");
    run(() -> Long.parseLong(MARKER), "numbers")
        .covers("failed")
        .near("passed", 0.1, "")
        .has("hints", null);
    run(() -> Boolean.valueOf("TRUF")).near("Boolean.valueOf true", near(1), "'TRUF','true'");
    run(() -> Boolean.parseBoolean(MARKER)).hints("{'type':'boolean'}");
  }

  @Test
  void aCaughtFailureCountsBesideALaterSuccess() {
    run(() -> {
          try {
            return Integer.parseInt("x");
          } catch (NumberFormatException e) {
            return Long.parseLong("1");
          }
        })
        .covers("Integer.parseInt failed")
        .covers("Long.parseLong passed");
  }

  @Test
  void enums() {
    run(() -> Size.valueOf("LARGF"))
        .near("valueOf passed", near(1), "'LARGF',{'enum':['LARGE','SMALL']}");
    run(() -> Enum.valueOf(Size.class, MARKER)).hints("{'enum':['SMALL','LARGE']}");
    run(() -> Size.valueOf(MARKER), "enums").has("hints", null);
  }

  @Test
  void identifiers() {
    run(() -> UUID.fromString("x")).near("passed", 0.1, "'x',{'format':'uuid'}");
    run(() -> new URI(MARKER)).covers("new URI passed").hints("{'format':'uri'}");
    run(() -> new URL(MARKER)).covers("new URL failed").hints("{'format':'url'}");
    run(() -> new ObjectId(MARKER)).hints("{'pattern':'^(?:[0-9a-f]{24})$'}");
    Take take = run(() -> Base64.getDecoder().decode("abc!"));
    assertEquals(near(1), take.json.at("/near/0/1").asDouble());
    run(() -> URI.create(MARKER), "identifiers").has("hints", null);
  }

  @Test
  void dateParsersOfferDatesInTheirLayout() {
    String dates = "{'enum':['1990-10-10','2000-01-31','2029-09-29','2099-12-01']}";
    run(() -> LocalDate.parse("2020-31-01")).near("passed", near(2), "'2020-31-01'," + dates);
    run(() -> Library.date(MARKER))
        .hints("{'enum':['10.10.1990','31.01.2000','29.09.2029','01.12.2099']}");
    run(() -> new SimpleDateFormat("yyyy").parse(MARKER))
        .hints("{'enum':['1990','2000','2029','2099']}");
    run(() -> LocalTime.parse(MARKER), "dates").has("hints", null);
  }

  @Test
  void datesAreComparedInTheLayoutThatTheyCameIn() {
    LocalDate day = LocalDate.of(2020, 3, 1);
    String around = "'05.03.2020',{'enum':['29.02.2020','01.03.2020','02.03.2020']}";
    run(() -> day.equals(Library.date("05.03.2020")))
        .near("LocalDate.equals true", near(4), around);
    run(() -> Library.date("05.03.2020").isBefore(day)).near("true", near(5), around);
    run(() -> Library.date("05.03.2020").isAfter(day)).near("false", near(4), around);
    run(() -> LocalTime.of(10, 0).isAfter(LocalTime.of(10, 1)) && day == null, "dates")
        .near("isAfter true", 0.1, "");
    run(() -> new Date(0).equals(new Date(9)))
        .near(
            "true",
            near(9),
            "'1970-01-01T00:00:00Z',{'enum':['1969-12-31T23:59:59.009Z','1970-01-01T00:00:00.009Z','1970-01-01T00:00:01.009Z']}");
  }
}
