"""Counts of log rows: the sealer's tallies plus the rows still queued, so they are exact at once."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date, datetime
from typing import Any
from uuid import UUID

from audit.models import Tally
from audit.tallies import counted
from core import sql

_GRANTS_AT_ONCE = 900  # Some builds of SQLite take only 999 parameters.


def reads_by_day(grant_ids: Collection[UUID], *, since: date) -> dict[tuple[UUID, str, date], int]:
    """The number of reads for each grant, scope and UTC day that has any, from `since` on."""
    found = _of_grants(grant_ids, "day, SUM(total)", "subject_id, scope, day", since)
    return {(sql.as_uuid(grant), scope, _as_day(day)): int(total) for grant, scope, day, total in found}


def last_reads(grant_ids: Collection[UUID]) -> dict[tuple[UUID, str], datetime]:
    """The time of the latest read for each grant and scope that has one."""
    found = _of_grants(grant_ids, "MAX(last_at)", "subject_id, scope", date.min)
    return {(sql.as_uuid(grant), scope): at for grant, scope, last in found if (at := sql.as_time(last))}


def totals(kind: Tally.Kind, *, since: date) -> Counter[UUID]:
    """The number of rows of one kind for each of its subjects, from the UTC day `since` on."""
    query = f"SELECT subject_id, SUM(total) FROM ({counted(kind)}) t WHERE day >= %s GROUP BY 1"  # noqa: S608
    return Counter({sql.as_uuid(subject): int(total) for subject, total in sql.rows(query, str(since))})


def _of_grants(grant_ids: Collection[UUID], what: str, by: str, since: date) -> Iterator[tuple[Any, ...]]:
    ids = list(set(grant_ids))
    for start in range(0, len(ids), _GRANTS_AT_ONCE):
        some = ids[start : start + _GRANTS_AT_ONCE]
        query = f"""
            SELECT subject_id, scope, {what} FROM ({counted(Tally.Kind.GRANT_READS)}) t
            WHERE subject_id IN ({sql.marks(some)}) AND day >= %s GROUP BY {by}
        """  # noqa: S608
        yield from sql.rows(query, *some, str(since))


def _as_day(value: date | str) -> date:
    return date.fromisoformat(value) if isinstance(value, str) else value
