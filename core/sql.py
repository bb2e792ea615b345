"""Plain SQL that runs on both databases, for the few statements on the path of every read.

Compiling a queryset costs several times what running it does.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections


class Prepared(str):
    """A statement that runs often enough to prepare, and whose best plan does not depend on its values."""

    __slots__ = ()


def rows(query: str, *params: object) -> list[tuple[Any, ...]]:
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "sqlite":
        params = tuple([_for_sqlite(each) if isinstance(each, (UUID, datetime)) else each for each in params])
    elif isinstance(query, Prepared):
        from core import prepared  # Loads psycopg, which a server on SQLite does without.

        return prepared.run(database, query, params)
    with database.cursor() as cursor:
        cursor.execute(query, params)  # type: ignore[arg-type]
        return list(cursor.fetchall()) if cursor.description else []


def row(query: str, *params: object) -> tuple[Any, ...] | None:
    found = rows(query, *params)
    return found[0] if found else None


def run(query: str, *params: object) -> None:
    rows(query, *params)


def insert_many(head: str, values: Sequence[Sequence[object]], tail: str = "") -> list[tuple[Any, ...]]:
    """Run `head VALUES (...), (...) tail` once, and give back what a RETURNING in `tail` asks for."""
    if not values:
        return []
    one = f"({marks(values[0])})"
    return rows(f"{head} VALUES {', '.join([one] * len(values))} {tail}", *chain.from_iterable(values))


def marks(values: Sequence[object]) -> str:
    return ", ".join(["%s"] * len(values))


def as_uuid(value: UUID | str) -> UUID:
    return value if isinstance(value, UUID) else UUID(value)


def as_time(value: datetime | str | None) -> datetime | None:
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    return value and value.replace(tzinfo=UTC)


def _for_sqlite(value: UUID | datetime) -> str:
    """As Django's own fields store them."""
    return value.hex if isinstance(value, UUID) else str(value.astimezone(UTC).replace(tzinfo=None))
