"""Rows in MySQL or MariaDB."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql

from .database import TIME_LIMIT
from .sql import SqlDatabase


class MySql(SqlDatabase):
    _QUOTE = "`"
    _DELETE_ONE = "DELETE FROM {table} WHERE {condition} LIMIT 1"
    _FOREIGN_KEYS = """
        SELECT c.table_schema, c.table_name, c.constraint_name, c.column_name,
            c.referenced_column_name
        FROM information_schema.key_column_usage c
        JOIN information_schema.referential_constraints k
            USING (constraint_schema, constraint_name, table_name)
        WHERE c.referenced_table_schema = COALESCE(%s, DATABASE())
            AND c.referenced_table_name = %s AND k.delete_rule NOT LIKE 'SET %%'
    """

    def _connect(self) -> None:
        self._require_scheme("mysql", "mariadb")
        url = urlsplit(self._url)
        options = dict(parse_qsl(url.query))
        user = self._user or options.pop("user", None) or unquote(url.username or "")
        password = self._password or options.pop("password", None) or unquote(url.password or "")
        # An option that was passed over might have asked for TLS.
        if unknown := sorted(options.keys() - {"user", "password"}):
            raise ValueError(f"this suite has no option {unknown[0]}")
        if not url.hostname:
            raise ValueError("it names no host")
        self._connection = pymysql.connect(
            host=url.hostname,
            port=url.port or 3306,
            database=unquote(url.path[1:]),
            user=user,
            password=password,
            charset="utf8mb4",
            connect_timeout=TIME_LIMIT,
            read_timeout=TIME_LIMIT,
            autocommit=True,
        )

    def _close(self) -> None:
        self._connection.close()

    def _run(self, statement: str, values: Sequence[object]) -> Sequence[Sequence[Any]]:
        with self._connection.cursor() as cursor:
            cursor.execute(statement, list(values))
            return cursor.fetchall()

    def _is_referred_to(self, error: Exception) -> bool:
        return isinstance(error, pymysql.IntegrityError)
