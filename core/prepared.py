"""Prepared statements on PostgreSQL. Planning the statements of a read costs it several times what running them does.

Django's own cursors bind on the client, and so can prepare nothing.
"""

from collections.abc import Sequence
from typing import Any

import psycopg
from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg.pq import Format

_KEPT_CURSORS = 64


class _Statements:
    """One connection's cursors. A cursor that repeats its query skips psycopg's own set-up too."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self.cursors: dict[str, psycopg.Cursor[Any]] = {}
        # A pooler such as PgBouncer makes up a process id, and may send the next statement to
        # another backend, which has not prepared it.
        if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
            connection.prepare_threshold = 5

    def cursor_for(self, query: str) -> psycopg.Cursor[Any]:
        if not (cursor := self.cursors.get(query)):
            if len(self.cursors) >= _KEPT_CURSORS:
                self.cursors.clear()
            cursor = self.cursors[query] = psycopg.Cursor(self.connection)
            cursor.format = Format.BINARY
        return cursor


def run(database: BaseDatabaseWrapper, query: str, params: Sequence[Any]) -> list[tuple[Any, ...]]:
    database.validate_no_broken_transaction()
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        statements: _Statements | None = getattr(database, "hashee_statements", None)
        if not statements or statements.connection is not database.connection:
            statements = database.hashee_statements = _Statements(database.connection)  # type: ignore[attr-defined]
        cursor = statements.cursor_for(query)
        # Django's wrapper is what counts queries, for DEBUG and for tests.
        counted = database.make_debug_cursor(cursor) if database.queries_logged else cursor  # type: ignore[arg-type]
        counted.execute(query, params)
        result = cursor.pgresult
        assert result is not None  # noqa: S101
        rows = cursor.fetchall() if result.nfields else []
        result.clear()
        return rows
