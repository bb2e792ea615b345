"""Plain SQL that runs on both databases, for the few statements on the path of every read.

Compiling a queryset costs several times what running it does.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections


class Prepared(str):
    """A statement that runs often enough to prepare, and whose best plan does not depend on its values."""

    __slots__ = ()


Statement = tuple[Any, ...]
"""A query, followed by its parameters."""


# These last until the transaction ends. Compiling, caching rows and planning anew each cost more than they save here.
_BY_INDEX = Prepared("""
    SELECT set_config('enable_sort', 'off', true), set_config('enable_seqscan', 'off', true),
        set_config('enable_memoize', 'off', true), set_config('jit', 'off', true),
        set_config('plan_cache_mode', 'force_generic_plan', true)
""")


def rows(query: str, *params: object) -> list[tuple[Any, ...]]:
    return together((query, *params))[0]


def together(*statements: Statement, commit: bool = False) -> list[list[tuple[Any, ...]]]:
    """The rows of each statement. They run in order, in one round trip if all are `Prepared`.

    `commit` promises that the enclosing `atomic` block does nothing more, so that its commit can go along.
    """
    database = connections[DEFAULT_DB_ALIAS]
    on_sqlite = database.vendor == "sqlite"
    if not on_sqlite and all(isinstance(statement[0], Prepared) for statement in statements):
        import core.prepared  # Loads psycopg, which a server on SQLite does without.

        return core.prepared.run(database, statements, commit=commit and len(database.atomic_blocks) == 1)
    found = []
    with database.cursor() as cursor:
        for query, *params in statements:
            if on_sqlite:
                params = [
                    _for_sqlite(each) if isinstance(each, (UUID, datetime)) else each for each in params
                ]
            cursor.execute(query, params)
            found.append(list(cursor.fetchall()) if cursor.description else [])
    return found


def rows_by_index(query: str, *params: object) -> list[tuple[Any, ...]]:
    """For a query in a transaction that should walk the one index that has its order, and stop at its limit.

    Where statistics are old or skewed, PostgreSQL would rather read every candidate and sort them.
    """
    if connections[DEFAULT_DB_ALIAS].vendor == "sqlite":
        return rows(query, *params)
    return together((_BY_INDEX,), (query, *params))[1]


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


def numbers(values: Iterable[int]) -> str:
    """Written out, since thousands of parameters are slow to bind, and too many for some SQLite builds."""
    return ", ".join(f"{number:d}" for number in values)


def as_uuid(value: UUID | str) -> UUID:
    return value if isinstance(value, UUID) else UUID(value)


def as_time(value: datetime | str | None) -> datetime | None:
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    return value and value.replace(tzinfo=UTC)


def _for_sqlite(value: UUID | datetime) -> str:
    """As Django's own fields store them."""
    return value.hex if isinstance(value, UUID) else str(value.astimezone(UTC).replace(tzinfo=None))
