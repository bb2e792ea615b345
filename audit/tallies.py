"""What the daily tallies count."""

from django.db import connection

from audit.models import Tally

_ACCESS = ("grant_access_log", "accessed_at")
# For each kind: its log and that log's time, the subject, the scope, and which rows count.
_SOURCES = {
    Tally.Kind.GRANT_READS: (*_ACCESS, "r.grant_id", "r.scope", "r.action = 'read'"),
    Tally.Kind.AGENT_READS: (*_ACCESS, "r.agent_id", "''", "r.action = 'read'"),
    Tally.Kind.AGENT_DENIALS: (*_ACCESS, "r.agent_id", "''", "r.action = 'denied'"),
    Tally.Kind.ANONYMOUS_VIEWS: (
        *("audit_log", "occurred_at", "r.actor_id", "''"),
        "r.actor_kind = 'anonymous' AND r.action = 'READ'",
    ),
}


def of_queue(kind: Tally.Kind) -> str:
    """A query for the queued rows of one kind, each in the shape of a tally."""
    log, time, subject, scope, test = _SOURCES[kind]
    if connection.vendor == "sqlite":
        day, joined = f"substr(r.{time}, 1, 10)", f"{log} r"
    else:
        day = f"(r.{time} AT TIME ZONE 'UTC')::date"
        # However long its statistics say the queue is, look each row up rather than scan the log.
        joined = f"LATERAL (SELECT * FROM {log} WHERE id = q.row_id LIMIT 1) r"  # noqa: S608
    return f"""
        SELECT {subject} AS subject_id, {scope} AS scope, {day} AS day, 1 AS total, r.{time} AS last_at
        FROM audit_queue q CROSS JOIN {joined} WHERE r.id = q.row_id AND {test}
    """  # noqa: S608
