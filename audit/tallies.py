"""Daily counts, which the sealer keeps so that no summary has to scan a log."""

# ruff: noqa: S608 (only constants and whole numbers are written into these statements)

from typing import Any

from django.db import connection

from audit import rows
from audit.models import Tally
from core import sql
from hashee_sdk.transparency.leaves import ACCESS_LOG, AUDIT_LOG

_TIME = {ACCESS_LOG: "r.accessed_at", AUDIT_LOG: "r.occurred_at"}
_TOLD_APART_BY = {ACCESS_LOG: "grant_id, agent_id, scope, action", AUDIT_LOG: "actor_id, actor_kind, action"}
# For each kind: its log, the subject, the scope, and which rows count.
_SOURCES = {
    Tally.Kind.GRANT_READS: (ACCESS_LOG, "r.grant_id", "r.scope", "r.action = 'read'"),
    Tally.Kind.AGENT_READS: (ACCESS_LOG, "r.agent_id", "''", "r.action = 'read'"),
    Tally.Kind.AGENT_DENIALS: (ACCESS_LOG, "r.agent_id", "''", "r.action = 'denied'"),
    Tally.Kind.ANONYMOUS_VIEWS: (
        AUDIT_LOG,
        "r.actor_id",
        "''",
        "r.actor_kind = 'anonymous' AND r.action = 'READ'",
    ),
}


def counted(kind: Tally.Kind) -> str:
    """A query for the tallies of one kind, with each row that is still queued as a tally of one.

    One statement sees one moment, so a row that is being sealed is counted exactly once.
    """
    return f"""
        SELECT subject_id, scope, day, total, last_at FROM audit_tally WHERE kind = '{kind}'
        UNION ALL {_queued(kind)}
    """


def add(log: str, tickets: str) -> None:
    """Count the rows of `log` whose ids in the queue are `tickets`."""
    later = "MAX" if connection.vendor == "sqlite" else "GREATEST"
    counts = " UNION ALL ".join(
        f"""
        SELECT '{kind}', subject_id, scope, day, COUNT(*), MAX(last_at)
        FROM ({_queued(kind)} AND q.id IN ({tickets})) queued GROUP BY subject_id, scope, day
        """
        for kind, source in _SOURCES.items()
        if source[0] == log
    )
    sql.run(f"""
        INSERT INTO audit_tally (kind, subject_id, scope, day, total, last_at) {counts}
        ON CONFLICT (kind, subject_id, scope, day) DO UPDATE
        SET total = audit_tally.total + excluded.total,
            last_at = {later}(audit_tally.last_at, excluded.last_at)
    """)


def first_miscount(log: str) -> tuple[Any, ...] | None:
    """The kind, subject and day of the first tally that `log` itself does not bear out."""
    sides = " UNION ALL ".join(
        f"""
        SELECT '{kind}' AS kind, subject_id, scope, day, total FROM ({counted(kind)}) kept
        UNION ALL SELECT '{kind}', {subject}, {scope}, day, -total FROM found r WHERE {test}
        """
        for kind, (its_log, subject, scope, test) in _SOURCES.items()
        if its_log == log
    )
    # One pass for all kinds. The day comes first so that the log is read in its stored order.
    return sql.row(f"""
        WITH found AS MATERIALIZED (
            SELECT {_day(log)} AS day, {_TOLD_APART_BY[log]}, COUNT(*) AS total
            FROM {log} r GROUP BY 1, {_TOLD_APART_BY[log]}
        )
        SELECT kind, subject_id, day FROM ({sides}) sides
        GROUP BY day, kind, subject_id, scope HAVING SUM(total) <> 0 ORDER BY day LIMIT 1
    """)


def _queued(kind: Tally.Kind) -> str:
    log, subject, scope, test = _SOURCES[kind]
    return f"""
        SELECT {subject} AS subject_id, {scope} AS scope, {_day(log)} AS day,
            1 AS total, {_TIME[log]} AS last_at
        FROM audit_queue q {rows.joined(log, "q.row_id")} WHERE {test}
    """


def _day(log: str) -> str:
    time = _TIME[log]
    return f"substr({time}, 1, 10)" if connection.vendor == "sqlite" else f"({time} AT TIME ZONE 'UTC')::date"
