"""Rows between either database and lines of JSON, by the models as some set of migrations left them."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import orjson
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from core import sql
from hashee_sdk.errors import HasheeError

Migrations = list[tuple[str, str]]
_ROWS_AT_ONCE = 100  # One may hold megabytes.


def _time_text(value: datetime) -> str:
    return str(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)


# Spelt as Django keeps them in SQLite. PostgreSQL reads the same spellings, in a session whose zone is UTC.
_TO_JSON: dict[str, Callable[[Any], object]] = {
    "BinaryField": lambda value: b64encode(value).decode(),
    "BooleanField": bool,
    "DateField": str,
    "DateTimeField": _time_text,
    "UUIDField": lambda value: sql.as_uuid(value).hex,
}


class Table:
    def __init__(self, model: type[Model]) -> None:
        self.model, self.name = model, model._meta.db_table
        fields = sorted(model._meta.local_concrete_fields, key=lambda field: str(field.column))
        self.columns = [str(field.column) for field in fields]
        self._kinds = [getattr(field, "target_field", field).get_internal_type() for field in fields]
        self._quoted = connection.ops.quote_name(self.name)
        self._quoted_columns = ", ".join(map(connection.ops.quote_name, self.columns))

    def is_empty(self) -> bool:
        return not self.model._base_manager.exists()

    def lines(self) -> Iterator[bytes]:
        """The caller holds a transaction, without which a server-side cursor would not survive PgBouncer."""
        encoders = [(at, _TO_JSON[kind]) for at, kind in enumerate(self._kinds) if kind in _TO_JSON]
        with connection.chunked_cursor() as cursor:
            cursor.execute(f"SELECT {self._quoted_columns} FROM {self._quoted}")  # noqa: S608
            while rows := cursor.fetchmany(_ROWS_AT_ONCE):
                for row in map(list, rows):
                    for at, encode in encoders:
                        if row[at] is not None:
                            row[at] = encode(row[at])
                    yield orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)

    def replace_rows(self, lines: Iterable[bytes]) -> None:
        rows, target = self._rows(lines), f"{self._quoted} ({self._quoted_columns})"
        with connection.cursor() as cursor, connection.wrap_database_errors:
            cursor.execute(f"DELETE FROM {self._quoted}")  # noqa: S608
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            else:
                while batch := list(islice(rows, _ROWS_AT_ONCE)):
                    cursor.executemany(f"INSERT INTO {target} VALUES ({sql.marks(self.columns)})", batch)  # noqa: S608

    def _rows(self, lines: Iterable[bytes]) -> Iterator[list[Any]]:
        binary = [at for at, kind in enumerate(self._kinds) if kind == "BinaryField"]
        for row in map(orjson.loads, lines):
            for at in binary:
                if row[at] is not None:
                    row[at] = b64decode(row[at])
            yield row


def applied_migrations() -> Migrations:
    return sorted(MigrationLoader(connection).applied_migrations)


def tables_at(migrations: Migrations) -> list[Table]:
    loader = MigrationLoader(None)
    if unknown := set(migrations) - loader.graph.nodes.keys():
        raise HasheeError(
            "CONFLICT", f"This data is from a newer Hashee: it has migration {'.'.join(min(unknown))}."
        )
    models = loader.project_state(migrations).apps.get_models(include_auto_created=True)
    tables = [Table(model) for model in models if model._meta.managed and not model._meta.proxy]
    # Loading the logs queues all their rows again, so the backup's own queue must come last and replace that.
    return sorted(tables, key=lambda table: (table.name == "audit_queue", table.name))
