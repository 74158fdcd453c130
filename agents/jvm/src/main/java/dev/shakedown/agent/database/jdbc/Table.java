package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Schemas;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.stream.Collectors;

/** A base table, with its keys as JDBC's metadata has them. */
final class Table {
  /** Null where the engine has none. */
  final String schema;

  final String name;
  final Map<String, Column> columns = new LinkedHashMap<>();
  final Set<String> checks = new LinkedHashSet<>();
  boolean triggers;

  private final List<String> key = new ArrayList<>();
  private final Set<List<String>> unique = new LinkedHashSet<>();
  private final List<Map<String, Object>> references = new ArrayList<>();

  Table(String schema, String name) {
    this.schema = schema;
    this.name = name;
  }

  /** Adds a domain's check, with the column in the place of VALUE. */
  void addDomainCheck(String check, String column) {
    String quoted = Matcher.quoteReplacement('"' + column.replace("\"", "\"\"") + '"');
    // An even number of quotes follows what is outside of a literal.
    checks.add(check.replaceAll("(?<!\")\\bVALUE\\b(?=(?:[^']*+'[^']*+')*+[^']*+$)", quoted));
  }

  void readKeys(DatabaseMetaData about, String catalog) throws SQLException {
    Map<Integer, String> parts = new TreeMap<>();
    try (ResultSet row = about.getPrimaryKeys(catalog, schema, name)) {
      while (row.next()) {
        parts.put(row.getInt("KEY_SEQ"), row.getString("COLUMN_NAME"));
      }
    }
    key.addAll(parts.values());
    readUnique(about, catalog);
    readReferences(about, catalog);
  }

  private void readUnique(DatabaseMetaData about, String catalog) throws SQLException {
    Map<String, List<String>> indexes = new TreeMap<>();
    try (ResultSet row = about.getIndexInfo(catalog, schema, name, true, true)) {
      while (row.next()) {
        String index = row.getString("INDEX_NAME");
        String filter = row.getString("FILTER_CONDITION");
        if (index != null
            && !row.getBoolean("NON_UNIQUE")
            && (filter == null || filter.isEmpty())) {
          indexes
              .computeIfAbsent(index, any -> new ArrayList<>())
              .add(row.getString("COLUMN_NAME"));
        }
      }
    }
    for (List<String> parts : indexes.values()) {
      // A part that is no column is an expression.
      if (columns.keySet().containsAll(parts) && !parts.equals(key)) {
        unique.add(parts);
      }
    }
  }

  private void readReferences(DatabaseMetaData about, String catalog) throws SQLException {
    Map<List<Object>, Map<Integer, String[]>> found = new LinkedHashMap<>();
    try (ResultSet row = about.getImportedKeys(catalog, schema, name)) {
      while (row.next()) {
        List<Object> reference =
            Arrays.asList(
                schema == null ? null : row.getString("PKTABLE_SCHEM"),
                row.getString("PKTABLE_NAME"),
                changes(row.getInt("DELETE_RULE")) || changes(row.getInt("UPDATE_RULE")),
                row.getString("FK_NAME"));
        found
            .computeIfAbsent(reference, any -> new TreeMap<>())
            .put(
                row.getInt("KEY_SEQ"),
                new String[] {row.getString("FKCOLUMN_NAME"), row.getString("PKCOLUMN_NAME")});
      }
    }
    found.forEach(
        (reference, pairs) -> {
          Map<String, Object> json = Schemas.of("columns", side(pairs, 0));
          Members.put(json, "schema", reference.get(0));
          json.put("table", reference.get(1));
          json.put("to", side(pairs, 1));
          Members.put(json, "cascades", reference.get(2));
          references.add(json);
        });
  }

  private static List<String> side(Map<Integer, String[]> pairs, int side) {
    return pairs.values().stream().map(pair -> pair[side]).collect(Collectors.toList());
  }

  private static boolean changes(int rule) {
    return rule == DatabaseMetaData.importedKeyCascade
        || rule == DatabaseMetaData.importedKeySetNull
        || rule == DatabaseMetaData.importedKeySetDefault;
  }

  /**
   * Drops the references to tables that are not listed, such as to each partition of one that is.
   */
  void dropReferencesTo(Set<List<String>> tables) {
    references.removeIf(
        json -> tables.contains(Arrays.asList(json.get("schema"), json.get("table"))));
  }

  Map<String, Object> describe() {
    Map<String, Object> json = Schemas.of();
    Members.put(json, "schema", schema);
    json.put("name", name);
    json.put(
        "columns", columns.values().stream().map(Column::describe).collect(Collectors.toList()));
    Members.put(json, "key", key);
    Members.put(json, "unique", unique);
    Members.put(json, "checks", checks);
    Members.put(json, "triggers", triggers);
    Members.put(json, "references", references);
    return json;
  }
}
