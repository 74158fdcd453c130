package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** Inserts rows into an SQL database, and deletes them again. Values are always parameters. */
final class Sql extends Database {
    private enum Engine { H2, POSTGRESQL, MYSQL }

    private record Table(String schema, String name) {}

    private record ForeignKey(Table child, String name) {}

    /** The rows of a table that have these values. */
    private record Match(Table table, Map<String, Object> values) {}

    private final Engine engine;
    private Connection connection;

    private Sql(Engine engine, String scheme, String prefix, String needs) {
        super(prefix, needs);
        this.engine = engine;
        Properties login = new Properties();
        Map.of("user", "_USER", "password", "_PASSWORD").forEach((property, suffix) -> {
            String value = System.getenv().getOrDefault(prefix + suffix, "");
            if (!value.isEmpty()) {
                login.setProperty(property, value);
            }
        });
        attempt("connect to " + variable, () -> {
            // MariaDB's driver speaks to MySQL too, but only under its own name.
            String address = url.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
            if (!address.startsWith(scheme)) {
                throw new IllegalArgumentException("it must start with " + scheme);
            }
            DriverManager.setLoginTimeout(TIME_LIMIT_SECONDS);
            connection = DriverManager.getConnection(address, login);
        });
    }

    static Sql h2(String prefix, String needs) {
        return new Sql(Engine.H2, "jdbc:h2:", prefix, needs);
    }

    static Sql postgreSql(String prefix, String needs) {
        return new Sql(Engine.POSTGRESQL, "jdbc:postgresql:", prefix, needs);
    }

    static Sql mySql(String prefix, String needs) {
        return new Sql(Engine.MYSQL, "jdbc:mariadb:", prefix, needs);
    }

    Row into(String table) {
        return into(null, table);
    }

    Row into(String schema, String table) {
        return new Row(new Table(schema, table));
    }

    @Override
    void disconnect() throws SQLException {
        connection.close();
    }

    /** A row that is about to be inserted. */
    final class Row {
        private final Table table;
        private List<String> key = List.of();
        private String clause = "";

        private Row(Table table) {
            this.table = table;
        }

        Row key(String... columns) {
            key = List.of(columns);
            return this;
        }

        /** It fills an identity column that is GENERATED ALWAYS. */
        Row overriding() {
            clause = " OVERRIDING SYSTEM VALUE";
            return this;
        }

        /** Takes columns and values in turn. */
        void insert(Object... cells) {
            Map<String, Object> values = new LinkedHashMap<>();
            Support.object(cells).forEach((column, value) -> values.put((String) column, value));
            String marks = String.join(", ", Collections.nCopies(values.size(), "?"));
            String insert = "INSERT INTO " + qualified(table) + " (" + listed(values.keySet()) + ")" + clause
                    + " VALUES (" + marks + ")";
            add(table.name(), () -> run(insert, values.values()), () -> {
                if (key.isEmpty()) {
                    deleteOne(new Match(table, values));
                } else {
                    values.keySet().retainAll(key);
                    delete(new Match(table, values), new ArrayList<>());
                }
            });
        }
    }

    /** A table without a key may have had an equal row before. */
    private void deleteOne(Match rows) throws SQLException {
        String one = from(rows) + " LIMIT 1";
        if (engine == Engine.POSTGRESQL) {
            one = "FROM " + qualified(rows.table()) + " WHERE (tableoid, ctid) IN (SELECT tableoid, ctid " + one + ")";
        }
        run("DELETE " + one, bound(rows));
    }

    /** Rows that the app has attached to these go too, or the next test could not insert them. */
    private void delete(Match rows, List<Match> blocked) throws SQLException {
        try {
            run("DELETE " + from(rows), bound(rows));
            return;
        } catch (SQLException problem) {
            boolean isReferredTo = String.valueOf(problem.getSQLState()).startsWith("23");
            if (!isReferredTo || blocked.contains(rows)) {
                throw problem;
            }
        }
        blocked.add(rows);
        for (var key : foreignKeys(rows.table()).entrySet()) {
            Map<String, String> columns = key.getValue();
            for (List<Object> found : run("SELECT " + listed(columns.values()) + " " + from(rows), bound(rows))) {
                if (!found.contains(null)) {
                    Map<String, Object> reference = new LinkedHashMap<>();
                    columns.keySet().forEach(column -> reference.put(column, found.get(reference.size())));
                    delete(new Match(key.getKey().child(), reference), blocked);
                }
            }
        }
        run("DELETE " + from(rows), bound(rows));
    }

    /** The keys that keep the table's rows from being deleted, with the column that each of theirs refers to. */
    private Map<ForeignKey, Map<String, String>> foreignKeys(Table table) throws SQLException {
        boolean hasSchemas = engine != Engine.MYSQL;
        String place = table.schema() != null ? table.schema()
                : hasSchemas ? connection.getSchema() : connection.getCatalog();
        Map<ForeignKey, Map<String, String>> keys = new LinkedHashMap<>();
        try (ResultSet column = connection.getMetaData()
                .getExportedKeys(hasSchemas ? null : place, hasSchemas ? place : null, table.name())) {
            while (column.next()) {
                int rule = column.getInt("DELETE_RULE");
                if (rule != DatabaseMetaData.importedKeySetNull && rule != DatabaseMetaData.importedKeySetDefault) {
                    String schema = column.getString(hasSchemas ? "FKTABLE_SCHEM" : "FKTABLE_CAT");
                    Table child = new Table(schema, column.getString("FKTABLE_NAME"));
                    keys.computeIfAbsent(new ForeignKey(child, column.getString("FK_NAME")), key -> new LinkedHashMap<>())
                            .put(column.getString("FKCOLUMN_NAME"), column.getString("PKCOLUMN_NAME"));
                }
            }
        }
        return keys;
    }

    private List<List<Object>> run(String text, Collection<Object> values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text)) {
            statement.setQueryTimeout(TIME_LIMIT_SECONDS);
            int index = 0;
            for (Object value : values) {
                bind(statement, ++index, value);
            }
            List<List<Object>> rows = new ArrayList<>();
            ResultSet result = statement.execute() ? statement.getResultSet() : null;
            while (result != null && result.next()) {
                List<Object> row = new ArrayList<>();
                while (row.size() < result.getMetaData().getColumnCount()) {
                    row.add(result.getObject(row.size() + 1));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    private void bind(PreparedStatement statement, int index, Object value) throws SQLException {
        if (engine == Engine.POSTGRESQL && (value instanceof String || value instanceof Number)) {
            // Without a type of its own, the server reads it as the column's.
            statement.setObject(index, value.toString(), Types.OTHER);
        } else if (engine == Engine.H2 && value instanceof String text
                && statement.getParameterMetaData().getParameterTypeName(index).equals("JSON")) {
            // H2 parses bytes as JSON, but would store a text as one JSON string.
            statement.setBytes(index, text.getBytes(UTF_8));
        } else {
            statement.setObject(index, value);
        }
    }

    private String from(Match rows) {
        return "FROM " + qualified(rows.table()) + " WHERE " + rows.values().entrySet().stream()
                .map(cell -> quoted(cell.getKey()) + (cell.getValue() == null ? " IS NULL" : " = ?"))
                .collect(joining(" AND "));
    }

    private static List<Object> bound(Match rows) {
        return rows.values().values().stream().filter(Objects::nonNull).toList();
    }

    private String listed(Collection<String> columns) {
        return columns.stream().map(this::quoted).collect(joining(", "));
    }

    private String qualified(Table table) {
        return (table.schema() == null ? "" : quoted(table.schema()) + ".") + quoted(table.name());
    }

    private String quoted(String name) {
        String mark = engine == Engine.MYSQL ? "`" : "\"";
        return mark + name.replace(mark, mark + mark) + mark;
    }
}
