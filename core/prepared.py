"""Prepared, pipelined statements on PostgreSQL, through psycopg's interface to libpq.

For the statements of a read, planning and round trips cost several times what running them does.
Django's cursors bind on the client, and so can prepare nothing; psycopg's own pipeline still
makes a round trip for BEGIN, and a system call for each statement.
"""

import re
import select
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ConnStatus, ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

Rows = list[tuple[Any, ...]]

_MOST_PREPARED = 200


class _Pipeline:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self._libpq = connection.pgconn
        self._adapter = Transformer(connection)
        self._names: dict[tuple[str, tuple[int, ...] | None], bytes] = {}
        # A pooler such as PgBouncer makes up a process id, and may send the next statement to
        # another backend, which has not prepared it.
        is_direct = connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,)
        self._most_prepared = _MOST_PREPARED if is_direct else 0

    def run(self, statements: Sequence[Sequence[Any]], *, commit: bool) -> list[Rows]:
        libpq = self._libpq
        bound = [self._bind(query, params) for query, *params in statements]
        # Inside `atomic`, psycopg opens the transaction with its first statement. So does this.
        begins = not self.connection.autocommit and libpq.transaction_status == TransactionStatus.IDLE
        try:
            libpq.enter_pipeline_mode()
            if begins:
                libpq.send_query_params(b"BEGIN", None)
            for name, query, values, types, formats in bound:
                if name:
                    libpq.send_query_prepared(name, values, formats, Format.BINARY)
                else:
                    libpq.send_query_params(_numbered(query), values, types, formats, Format.BINARY)
            if commit:  # It is skipped if a statement before it fails.
                libpq.send_query_params(b"COMMIT", None)
            libpq.pipeline_sync()
            results = self._results()
            libpq.exit_pipeline_mode()
        except BaseException:
            self.connection.close()  # Half-way through a pipeline, it is of no use to anyone.
            raise
        return [self._rows(result) for result in results][begins : begins + len(bound)]

    def _bind(self, query: str, params: Sequence[Any]) -> tuple[Any, ...]:
        values = self._adapter.dump_sequence(params, [PyFormat.AUTO] * len(params))
        types, formats = self._adapter.types, self._adapter.formats
        name = self._names.get((query, types))
        if not name and len(self._names) < self._most_prepared:
            name = b"hashee_%d" % len(self._names)
            self._rows(self._libpq.prepare(name, _numbered(query), types))
            self._names[query, types] = name
        return name, query, values, types, formats

    def _results(self) -> list[PGresult]:
        libpq, socket, results = self._libpq, select.poll(), list[PGresult]()
        socket.register(libpq.socket)
        while True:
            while libpq.is_busy():
                socket.modify(libpq.socket, select.POLLIN | (select.POLLOUT if libpq.flush() else 0))
                socket.poll()
                libpq.consume_input()
            if (result := libpq.get_result()) is None:  # Between two statements.
                if libpq.status == ConnStatus.BAD:
                    raise psycopg.OperationalError("the connection is lost")
            elif result.status == ExecStatus.PIPELINE_SYNC:
                return results
            else:
                results.append(result)

    def _rows(self, result: PGresult) -> Rows:
        if result.status == ExecStatus.COMMAND_OK:
            return []
        if result.status != ExecStatus.TUPLES_OK:
            raise error_from_result(result)
        self._adapter.set_pgresult(result)
        rows: Rows = self._adapter.load_rows(0, result.ntuples, tuple)
        result.clear()
        return rows


def run(database: BaseDatabaseWrapper, statements: Sequence[Sequence[Any]], *, commit: bool) -> list[Rows]:
    database.validate_no_broken_transaction()
    if database.connection is None:
        database.ensure_connection()
    if database.queries_logged:  # For DEBUG, and for tests that count queries.
        database.queries_log.extend({"sql": statement[0], "time": "0"} for statement in statements)
    with database.wrap_database_errors:
        pipeline: _Pipeline | None = getattr(database, "hashee_pipeline", None)
        if not pipeline or pipeline.connection is not database.connection:
            pipeline = database.hashee_pipeline = _Pipeline(database.connection)  # type: ignore[attr-defined]
        return pipeline.run(statements, commit=commit)


@lru_cache(_MOST_PREPARED)
def _numbered(query: str) -> bytes:
    numbers = count(1)
    return re.sub("%s", lambda _: f"${next(numbers)}", query).encode()
