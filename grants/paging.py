"""One page of a scope's sealed items. `grants.reading` has decided that the agent may have it."""

import threading
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self
from uuid import UUID

import orjson
from cachetools import TTLCache

from core import envelope, sql
from grants.coverage import Where
from hashee_sdk import limits
from hashee_sdk.times import to_ms
from vault.selectors import how_many_fit

KEPT_BYTES = 32 * limits.MIB
KEPT_S = 60
_SMALL_ITEM = 16 * limits.KIB
_FEW = 500

_LAST_CHANGE = sql.Prepared(
    "SELECT change FROM vault_item WHERE owner_id = %s AND collection = %s ORDER BY change DESC LIMIT 1"
)
# The limit is spelt out, so that one plan serves every call.
_PAGE = """
    SELECT i.id, i.size, i.position, i.header, CASE WHEN i.size <= %s THEN i.body END, i.signature, w.wrap_envelope,
        ({last_change})
    FROM message_grants w JOIN vault_item i ON i.id = w.item_id AND i.change = w.change
    WHERE {start} {filters}
    ORDER BY w.scope_id, w.item_id LIMIT {limit:d}
"""
# A range, which only the primary key has in order. With `=`, PostgreSQL may walk everyone's wraps by item instead.
_FROM_CURSOR = "w.scope_id <= %s AND (w.scope_id, w.item_id) > (%s, %s)"
_AMONG = "w.scope_id = %s AND w.item_id IN ({ids})"
_TAGGED = """
    SELECT item_id FROM vault_itemtag WHERE tag <= %s AND (tag, item_id) > (%s, %s) ORDER BY tag, item_id LIMIT %s
"""
_TIMED = (
    "SELECT id FROM vault_item WHERE owner_id = %s AND collection = %s {period} ORDER BY time_ms LIMIT %s"
)


class Filters(NamedTuple):
    tags: tuple[bytes, ...]
    since_ms: int | None
    until_ms: int | None

    @classmethod
    def of(cls, tags: Sequence[bytes], since: datetime | None, until: datetime | None) -> Self:
        return cls(tuple(tags), to_ms(since) if since else None, to_ms(until) if until else None)

    def period(self, column: str) -> Where:
        where = Where()
        if self.since_ms is not None:
            where.add(f"{column} >= %s", self.since_ms)
        if self.until_ms is not None:
            where.add(f"{column} < %s", self.until_ms)
        return where

    def where(self) -> Where:
        where = self.period(Where.TIME)
        for tag in self.tags:
            where.has_tag(tag)
        return where


class Wanted(NamedTuple):
    """All that a page depends on. Equal values mean equal pages, on any node."""

    owner_id: UUID
    collection: str
    scope_id: int
    key_box: bytes
    """Unlike the id, it can never come to mean another scope."""
    wrapped_through: int
    owner_change: int
    """Every write and every deletion of the owner's advances it."""
    after: int
    limit: int
    filters: Filters


class Page(NamedTuple):
    items: orjson.Fragment
    item_count: int
    size: int
    position: int | None
    """What the next page starts after, if there is one."""
    last_change: int
    """In the scope's collection, no earlier than the page was read."""


# Ciphertext only, and of no use without the scope's key. Agents with no memory read the same pages again and again.
_kept: TTLCache[Wanted, Page, float] = TTLCache(
    KEPT_BYTES, KEPT_S, getsizeof=lambda page: page.size + limits.KIB
)
_lock = threading.Lock()


def page(wanted: Wanted) -> Page:
    with _lock:
        found = _kept.get(wanted)
    if not found:
        found = _fetch(wanted)
        if found.size < KEPT_BYTES // 8:
            with _lock:
                _kept[wanted] = found
    return found


def forget_old_pages() -> None:
    """So that what was deleted or revoked leaves an idle process's memory too."""
    with _lock:
        _kept.expire()


def _fetch(wanted: Wanted) -> Page:
    where = wanted.filters.where()
    start, bounds = _FROM_CURSOR, [wanted.scope_id, wanted.scope_id, wanted.after]
    if (few := _few_candidates(wanted)) is not None:
        ids = [item_id for item_id in few if item_id > wanted.after] or [0]
        start, bounds = _AMONG.format(ids=sql.numbers(ids)), [wanted.scope_id]

    def select(largest: int, count: int) -> tuple[list[tuple[Any, ...]], bool]:
        text = _PAGE.format(last_change=_LAST_CHANGE, start=start, filters=where.text, limit=count + 1)
        statement = text if where.text else sql.Prepared(text)  # Filters have too many shapes to prepare.
        rows = sql.rows_by_index(
            statement, largest, wanted.owner_id, wanted.collection, *bounds, *where.params
        )
        return rows[:count], len(rows) > count

    # Large bodies stay in the database until their sizes have shown how many make a page.
    rows, more = select(_SMALL_ITEM, wanted.limit)
    if None in [row[4] for row in rows]:
        rows, more = select(3 * limits.ITEM_BYTES, how_many_fit(row[1] for row in rows))
    items = envelope.encode(
        [
            {
                "message_id": position,
                "header": header,
                "body": body,
                "signature": signature,
                "wrap_envelope": wrap,
            }
            for _, _, position, header, body, signature, wrap, _ in rows
        ]
    )
    latest = rows or sql.rows_by_index(_LAST_CHANGE, wanted.owner_id, wanted.collection)
    position, last_change = rows[-1][0] if more else None, latest[0][-1] if latest else 0
    return Page(orjson.Fragment(items), len(rows), len(items), position, last_change)


def _few_candidates(wanted: Wanted) -> list[int] | None:
    """The items of a filter that few match. Walking the scope in order would pass all the rest to find them."""
    probes: list[sql.Statement] = [(_TAGGED, tag, tag, wanted.after) for tag in wanted.filters.tags]
    if (period := wanted.filters.period("time_ms")).text:
        probes.append((_TIMED.format(period=period.text), wanted.owner_id, wanted.collection, *period.params))
    for probe in probes:
        if len(found := sql.rows_by_index(*probe, _FEW)) < _FEW:
            return [item_id for (item_id,) in found]
    return None
