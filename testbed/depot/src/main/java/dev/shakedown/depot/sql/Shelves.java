package dev.shakedown.depot.sql;

import dev.shakedown.depot.Answers;
import dev.shakedown.depot.Flaw;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** An operation with a crash that no request can cause, only a row. */
@RestController
@Profile("sql")
class Shelves {
  private static final String RUNNING_LOW =
      "SELECT s.boxes, s.kilograms FROM shelf s JOIN aisle a ON a.id = s.aisle_id"
          + " WHERE a.purpose = 'quarantine' AND s.boxes < 3";

  private final JdbcTemplate jdbc;
  private final boolean flawed;

  private record Shelf(int boxes, int kilograms) {}

  Shelves(JdbcTemplate jdbc, @Value("${depot.flaws}") String flaws) {
    this.jdbc = jdbc;
    this.flawed = Flaw.parse(flaws).contains(Flaw.EMPTY_SHELF);
  }

  @GetMapping("/shelves")
  ResponseEntity<Object> heaviestBox() {
    int heaviest = 0;
    for (Shelf shelf :
        jdbc.query(RUNNING_LOW, (row, n) -> new Shelf(row.getInt(1), row.getInt(2)))) {
      if (flawed || shelf.boxes() > 0) {
        heaviest = Math.max(heaviest, shelf.kilograms() / shelf.boxes());
      }
    }
    return Answers.json(HttpStatus.OK, Map.of("kilograms", heaviest));
  }
}
