"""Rows in PostgreSQL."""

from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from .database import TIME_LIMIT
from .sql import SqlDatabase


class PostgreSql(SqlDatabase):
    _QUOTE = '"'
    _DELETE_ONE = """
        DELETE FROM {table} WHERE (tableoid, ctid) IN
            (SELECT tableoid, ctid FROM {table} WHERE {condition} LIMIT 1)
    """
    _FOREIGN_KEYS = """
        SELECT n.nspname, child.relname, k.conname, own.attname, other.attname
        FROM pg_constraint k
        CROSS JOIN unnest(k.conkey, k.confkey) AS pair (own, other)
        JOIN pg_class child ON child.oid = k.conrelid
        JOIN pg_namespace n ON n.oid = child.relnamespace
        JOIN pg_attribute own ON (own.attrelid, own.attnum) = (k.conrelid, pair.own)
        JOIN pg_attribute other ON (other.attrelid, other.attnum) = (k.confrelid, pair.other)
        WHERE k.confrelid = to_regclass(concat_ws('.', quote_ident(%s), quote_ident(%s)))
            AND k.confdeltype NOT IN ('n', 'd')
    """

    def _connect(self) -> None:
        self._require_scheme("postgresql", "postgres")
        try:
            conninfo_to_dict(self._url)
        except psycopg.ProgrammingError:
            # Its message quotes the part that it could not read, which may be the password.
            raise ValueError("it is malformed, or has an option that libpq lacks") from None
        self._connection = psycopg.connect(
            self._url,
            user=self._user,
            password=self._password,
            connect_timeout=TIME_LIMIT,
            client_encoding="utf8",
            autocommit=True,
        )
        self._run("SELECT set_config('statement_timeout', %s, false)", [f"{TIME_LIMIT}s"])

    def _close(self) -> None:
        self._connection.close()

    def _run(self, statement: str, values: Sequence[object]) -> Sequence[Sequence[Any]]:
        # A text has no type of its own, so the server reads it as the column's.
        untyped = [str(value) if type(value) in (int, float) else value for value in values]
        cursor = self._connection.execute(statement.encode(), untyped)
        return cursor.fetchall() if cursor.description else []

    def _is_referred_to(self, error: Exception) -> bool:
        return isinstance(error, psycopg.IntegrityError)
