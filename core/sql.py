"""Plain SQL that runs on both databases, for the few statements on the path of every read.

Compiling a queryset costs several times what running it does.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db import connection


def rows(query: str, *params: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, _adapted(params))
        return list(cursor.fetchall())


def row(query: str, *params: object) -> tuple[Any, ...] | None:
    found = rows(query, *params)
    return found[0] if found else None


def run(query: str, *params: object) -> None:
    with connection.cursor() as cursor:
        cursor.execute(query, _adapted(params))


def insert_many(head: str, values: Sequence[Sequence[object]], tail: str = "") -> list[tuple[Any, ...]]:
    """Run `head VALUES (...), (...) tail` once, and give back what a RETURNING in `tail` asks for."""
    if not values:
        return []
    one = f"({marks(values[0])})"
    with connection.cursor() as cursor:
        flat = _adapted(value for each in values for value in each)
        cursor.execute(f"{head} VALUES {', '.join([one] * len(values))} {tail}", flat)
        return list(cursor.fetchall()) if "RETURNING" in tail else []


def marks(values: Sequence[object]) -> str:
    return ", ".join(["%s"] * len(values))


def as_uuid(value: UUID | str) -> UUID:
    return value if isinstance(value, UUID) else UUID(value)


def as_time(value: datetime | str | None) -> datetime | None:
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    return value and value.replace(tzinfo=UTC)


def _adapted(params: Iterable[object]) -> list[Any]:
    if connection.vendor != "sqlite":
        return list(params)
    return [_for_sqlite(value) if isinstance(value, UUID | datetime) else value for value in params]


def _for_sqlite(value: UUID | datetime) -> str:
    """As Django's own fields store them."""
    return value.hex if isinstance(value, UUID) else str(value.astimezone(UTC).replace(tzinfo=None))
