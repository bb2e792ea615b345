"""Reads log rows in the one form that is hashed, served and exported: plain JSON values.

The database does the formatting, which is several times faster than building UUIDs and datetimes.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import orjson
from django.db import connection

from core import sql
from hashee_sdk.transparency import leaves, merkle

Row = dict[str, Any]

_IDS = {"id", "grant_id", "agent_id", "user_id", "actor_id"}
_TIMES = {"accessed_at", "occurred_at"}


def fetch(log: str, ids: Sequence[UUID]) -> list[Row]:
    """The rows with these ids, in the same order."""
    if not ids:
        return []
    found = sql.rows(f"SELECT {columns(log)} FROM {log} r WHERE id IN ({sql.marks(ids)})", *ids)  # noqa: S608
    by_id = {row[0]: dict(zip(leaves.FIELDS[log], _values(row), strict=True)) for row in found}
    return [by_id[key] for key in map(str, ids) if key in by_id]


def leaf_hash(log: str, selected: Sequence[Any]) -> bytes | None:
    """The hash of a row's `columns`; None if it holds values that the server never writes."""
    try:
        return merkle.leaf_hash(leaves.encode(log, _values(selected)))
    except (TypeError, ValueError):
        return None


def columns(log: str) -> str:
    """What to select from `log`, which the query calls `r`."""
    formatted = _for_sqlite if connection.vendor == "sqlite" else _for_postgresql
    return ", ".join(formatted(field, f"r.{field}") for field in leaves.FIELDS[log])


def joined(log: str, row_id: str) -> str:
    """Joins `log`, as `r`, by looking up each `row_id`. No statistics can turn it into a scan of the log."""
    if connection.vendor == "sqlite":
        return f"CROSS JOIN {log} r ON r.id = {row_id}"
    return f"CROSS JOIN LATERAL (SELECT * FROM {log} WHERE id = {row_id} LIMIT 1) r"  # noqa: S608


def _values(selected: Sequence[Any]) -> list[Any]:
    *values, metadata = selected
    values.append(orjson.loads(metadata))
    return values


def _for_postgresql(field: str, column: str) -> str:
    if field in _TIMES:
        return f"""rtrim(to_char({column} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"AD'), 'AD')"""
    return f"{column}::text" if field in _IDS or field == "metadata" else column


def _for_sqlite(field: str, column: str) -> str:
    if field in _IDS:
        tails = ", ".join(f"substr({column}, {start})" for start in (9, 13, 17, 21))
        text = f"printf('%%.8s-%%.4s-%%.4s-%%.4s-%%s', {column}, {tails})"
    elif field in _TIMES:
        text = f"replace({column}, ' ', 'T') || CASE length({column}) WHEN 19 THEN '.000000Z' ELSE 'Z' END"
    else:
        return column
    # A blob would be formatted as the same text, and yet escape every filter.
    return f"CASE typeof({column}) WHEN 'text' THEN {text} ELSE {column} END"
