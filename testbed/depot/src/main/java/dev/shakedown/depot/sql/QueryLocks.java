package dev.shakedown.depot.sql;

import dev.shakedown.depot.Answers;
import java.math.BigDecimal;
import java.time.LocalDate;
import org.springframework.context.annotation.Profile;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Locks that open when a query finds a row. No operation writes to their tables. */
@RestController
@Profile("sql")
class QueryLocks {
  private final JdbcTemplate jdbc;

  QueryLocks(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  @GetMapping("/locks/row")
  ResponseEntity<Object> row(@RequestParam String holder) {
    String query =
        "SELECT id FROM permit WHERE holder = ? AND grade = 'HAZARDOUS' AND clearance = 73519 AND fee = ?";
    if (finds(query, holder, new BigDecimal("417.25"))) {
      return Answers.OPEN;
    }
    return Answers.SHUT;
  }

  @GetMapping("/locks/join")
  ResponseEntity<Object> join() {
    String query =
        "SELECT s.id FROM shipment s JOIN route r ON r.id = s.route_id"
            + " JOIN carrier c ON c.id = r.carrier_id"
            + " WHERE c.country = 'NZ' AND r.kilometres = 18407 AND s.status = ? AND s.sent_on > ?";
    if (finds(query, "held at customs", LocalDate.of(2031, 5, 17))) {
      return Answers.OPEN;
    }
    return Answers.SHUT;
  }

  @GetMapping("/locks/check")
  ResponseEntity<Object> check() {
    if (finds("SELECT id FROM gauge")) {
      return Answers.OPEN;
    }
    return Answers.SHUT;
  }

  @GetMapping("/locks/subquery")
  ResponseEntity<Object> subquery() {
    String query =
        "SELECT d.id FROM dock d WHERE d.closed_on IS NULL AND d.name LIKE 'North Quay %'"
            + " AND d.id IN (SELECT b.dock_id FROM booking b WHERE b.tonnes BETWEEN 81200 AND 81205"
            + " UNION SELECT c.dock_id FROM charter c WHERE c.vessel LIKE 'MV %Aurora')";
    if (finds(query)) {
      return Answers.OPEN;
    }
    return Answers.SHUT;
  }

  @GetMapping("/locks/seeded")
  ResponseEntity<Object> seeded(@RequestParam String code) {
    if (finds("SELECT id FROM voucher WHERE code = ?", code)) {
      return Answers.OPEN;
    }
    return Answers.SHUT;
  }

  private boolean finds(String query, Object... values) {
    return !jdbc.queryForList(query, Long.class, values).isEmpty();
  }
}
