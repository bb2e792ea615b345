"""Ids of log rows: version 7 UUIDs (RFC 9562), which sort by the row's own time."""

import itertools
import secrets
from datetime import UTC, datetime, timedelta
from uuid import UUID

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_RANDOM_BITS = 40
_COUNTER_LIMIT = 1 << (62 - _RANDOM_BITS)
_counter = itertools.count()


def new_id(at: datetime) -> UUID:
    # One operation gives all its rows one time; the counter keeps those in order.
    order = next(_counter) % _COUNTER_LIMIT
    return UUID(int=_time_bits(at) | order << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS))


def first_id(at: datetime) -> UUID:
    """Above the id of every earlier row, and above no other."""
    return UUID(int=_time_bits(max(at, _EPOCH)))


def _time_bits(at: datetime) -> int:
    milliseconds, microseconds = divmod((at - _EPOCH) // _MICROSECOND, 1000)
    return milliseconds << 80 | 7 << 76 | (microseconds * 4096 // 1000) << 64 | 0b10 << 62


def time_of(row_id: UUID) -> datetime:
    """To the millisecond."""
    return _EPOCH + timedelta(milliseconds=row_id.int >> 80)
