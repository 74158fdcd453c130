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
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * A search that shows neither results nor errors, so that its injection is seen only from inside.
 */
@RestController
@Profile("sql")
class Search {
  private final JdbcTemplate jdbc;
  private final boolean flawed;

  Search(JdbcTemplate jdbc, @Value("${depot.flaws}") String flaws) {
    this.jdbc = jdbc;
    this.flawed = Flaw.parse(flaws).contains(Flaw.SEARCH_INJECTION);
  }

  @GetMapping("/search")
  ResponseEntity<Object> search(@RequestParam String label) {
    try {
      if (flawed) {
        jdbc.queryForList("SELECT id FROM crate WHERE label = '" + label + "'");
      } else {
        jdbc.queryForList("SELECT id FROM crate WHERE label = ?", label);
      }
    } catch (RuntimeException expected) {
      // An error would give the flaw away.
    }
    return Answers.json(HttpStatus.OK, Map.of());
  }
}
