package dev.shakedown.depot.sql;

import dev.shakedown.depot.Answers;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.GeneratedKeyHolder;
import org.springframework.jdbc.support.KeyHolder;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * Operations that write, so that a reset has something to undo. They take turns, to rule out
 * deadlocks.
 */
@RestController
@RequestMapping("/crates")
@Profile("sql")
class Crates {
  private static final String SELECT = "SELECT id, label, grade, price, packed_on FROM crate";

  private final JdbcTemplate jdbc;
  private final TransactionTemplate transactions;
  private final Dialect dialect;

  record Crate(
      long id,
      String label,
      String grade,
      String price,
      String packedOn,
      List<Packing.Item> items) {}

  Crates(JdbcTemplate jdbc, TransactionTemplate transactions, Dialect dialect) {
    this.jdbc = jdbc;
    this.transactions = transactions;
    this.dialect = dialect;
  }

  @GetMapping
  synchronized ResponseEntity<Object> list() {
    return Answers.json(HttpStatus.OK, select(" ORDER BY id LIMIT 100"));
  }

  @GetMapping("/{id}")
  synchronized ResponseEntity<Object> read(@PathVariable long id) {
    return answer(HttpStatus.OK, id);
  }

  @PostMapping
  synchronized ResponseEntity<Object> add(@RequestBody Packing packing) {
    if (!packing.valid()) {
      return Answers.SHUT;
    }
    String insert =
        "INSERT INTO crate (label, grade, price, packed_on) VALUES (?, "
            + dialect.gradeParameter()
            + ", ?, ?)";
    return transactions.execute(
        status -> {
          KeyHolder key = new GeneratedKeyHolder();
          JdbcClient.create(jdbc).sql(insert).params(columns(packing)).update(key, "id");
          long id = key.getKey().longValue();
          addItems(id, packing);
          return answer(HttpStatus.CREATED, id);
        });
  }

  @PutMapping("/{id}")
  synchronized ResponseEntity<Object> replace(@PathVariable long id, @RequestBody Packing packing) {
    if (!packing.valid()) {
      return Answers.SHUT;
    }
    String update =
        "UPDATE crate SET label = ?, grade = "
            + dialect.gradeParameter()
            + ", price = ?, packed_on = ? WHERE id = ?";
    return transactions.execute(
        status -> {
          if (JdbcClient.create(jdbc).sql(update).params(columns(packing)).param(id).update()
              == 0) {
            return Answers.MISSING;
          }
          jdbc.update("DELETE FROM crate_item WHERE crate_id = ?", id);
          addItems(id, packing);
          return answer(HttpStatus.OK, id);
        });
  }

  /** The items go by a cascade, so their table changes although no statement names it. */
  @DeleteMapping("/{id}")
  synchronized ResponseEntity<Object> remove(@PathVariable long id) {
    return jdbc.update("DELETE FROM crate WHERE id = ?", id) == 0
        ? Answers.MISSING
        : Answers.REMOVED;
  }

  private static List<Object> columns(Packing packing) {
    return List.of(
        packing.label(),
        packing.grade(),
        new BigDecimal(packing.price()),
        LocalDate.parse(packing.packedOn()));
  }

  private void addItems(long id, Packing packing) {
    jdbc.batchUpdate(
        "INSERT INTO crate_item (id, crate_id, name, quantity) VALUES ("
            + dialect.nextItemId()
            + ", ?, ?, ?)",
        packing.items().stream()
            .map(item -> new Object[] {id, item.name(), item.quantity()})
            .toList());
  }

  private ResponseEntity<Object> answer(HttpStatus status, long id) {
    List<Crate> found = select(" WHERE id = ?", id);
    return found.isEmpty() ? Answers.MISSING : Answers.json(status, found.get(0));
  }

  private List<Crate> select(String clauses, Object... values) {
    List<Crate> crates =
        jdbc.query(
            SELECT + clauses,
            (row, n) ->
                new Crate(
                    row.getLong(1),
                    row.getString(2),
                    row.getString(3),
                    row.getString(4),
                    row.getString(5),
                    new ArrayList<>()),
            values);
    for (Crate crate : crates) {
      crate.items().addAll(items(crate.id()));
    }
    return crates;
  }

  private List<Packing.Item> items(long id) {
    return jdbc.query(
        "SELECT name, quantity FROM crate_item WHERE crate_id = ? ORDER BY id",
        (row, n) -> new Packing.Item(row.getString(1), row.getInt(2)),
        id);
  }
}
