"""Inserts rows into an SQL database, and deletes them again. Values are always parameters."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .database import Database

Values = Mapping[str, object]


class Table(NamedTuple):
    schema: str | None
    name: str


class SqlDatabase(Database):
    _QUOTE: str
    # Deletes one row of {table} that matches {condition}.
    _DELETE_ONE: str
    # Given a schema or null, and a table: a row for each column of each foreign key that keeps
    # the table's rows from being deleted. It has the key's schema, table, name and column, and
    # the column that it refers to.
    _FOREIGN_KEYS: str

    @abstractmethod
    def _run(self, statement: str, values: Sequence[object]) -> Sequence[Sequence[Any]]: ...

    @abstractmethod
    def _is_referred_to(self, error: Exception) -> bool: ...

    def insert(
        self,
        table: str,
        values: Values,
        *,
        key: Sequence[str] = (),
        schema: str | None = None,
        overriding: bool = False,
    ) -> None:
        """`overriding` fills an identity column that is GENERATED ALWAYS."""
        target = Table(schema, table)
        columns = ", ".join(map(self._quoted, values))
        clause = " OVERRIDING SYSTEM VALUE" if overriding else ""
        marks = ", ".join(["%s"] * len(values))
        with self._trying(f"insert a row into {table!r}"):
            self._run(
                f"INSERT INTO {self._qualified(target)} ({columns}){clause} VALUES ({marks})",
                list(values.values()),
            )
        if key:
            identity = {column: values[column] for column in key}
            self._inserted.append((table, lambda: self._delete(target, identity, [])))
        else:
            self._inserted.append((table, lambda: self._delete_one(target, values)))

    def _delete_one(self, table: Table, values: Values) -> None:
        """A table without a key may have had an equal row before."""
        condition, bound = self._matching(values)
        statement = self._DELETE_ONE.format(table=self._qualified(table), condition=condition)
        self._run(statement, bound)

    def _delete(self, table: Table, values: Values, path: list[tuple[Table, Values]]) -> None:
        """Rows that the app has attached to these go too, or the next test could not insert them."""
        condition, bound = self._matching(values)
        rows = f"FROM {self._qualified(table)} WHERE {condition}"
        try:
            self._run(f"DELETE {rows}", bound)
        except Exception as error:
            if not self._is_referred_to(error) or (table, values) in path:
                raise
        else:
            return
        for (child, _), columns in self._foreign_keys(table).items():
            referred = ", ".join(map(self._quoted, columns.values()))
            for found in self._run(f"SELECT {referred} {rows}", bound):
                if None not in found:
                    reference = dict(zip(columns, found, strict=True))
                    self._delete(child, reference, [*path, (table, values)])
        self._run(f"DELETE {rows}", bound)

    def _foreign_keys(self, table: Table) -> dict[tuple[Table, str], dict[str, str]]:
        keys: dict[tuple[Table, str], dict[str, str]] = defaultdict(dict)
        for schema, child, name, column, referred in self._run(self._FOREIGN_KEYS, table):
            keys[Table(schema, child), name][column] = referred
        return keys

    def _matching(self, values: Values) -> tuple[str, list[object]]:
        tests = (
            self._quoted(column) + (" IS NULL" if value is None else " = %s")
            for column, value in values.items()
        )
        return " AND ".join(tests), [value for value in values.values() if value is not None]

    def _qualified(self, table: Table) -> str:
        return ".".join(self._quoted(part) for part in table if part is not None)

    def _quoted(self, name: str) -> str:
        """To the driver, a single percent sign starts a parameter."""
        escaped = name.replace(self._QUOTE, self._QUOTE * 2).replace("%", "%%")
        return self._QUOTE + escaped + self._QUOTE
