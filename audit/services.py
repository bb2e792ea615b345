"""Writes the logs. Each row joins the caller's transaction, so a change and its row commit together.

Metadata holds ids, counts, names of things and times. Never content, a token or a key: rows are for ever.
"""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.utils import timezone

from audit.ids import new_id
from core import envelope, sql
from core.actors import Actor

_RECORD = sql.Prepared("""
    INSERT INTO audit_log
        (id, occurred_at, actor_kind, actor_id, user_id, action, object_type, object_id, metadata)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
""")
_LOG_ACCESS = sql.Prepared("""
    INSERT INTO grant_access_log
        (id, grant_id, number, agent_id, user_id,
         scope, action, revoked_by, item_count, accessed_at, metadata)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
""")


Action = Literal["CREATE", "READ", "UPDATE", "DELETE"]


def record(
    actor: Actor,
    action: Action,
    object_type: str,
    object_id: object,
    *,
    user_id: UUID | None = None,
    **metadata: object,
) -> None:
    """Add a row to `audit_log`. `user_id` is the person whose data or account it concerns."""
    sql.together(recording(actor, action, object_type, object_id, user_id, metadata))


def recording(
    actor: Actor, action: Action, object_type: str, object_id: object, user_id: UUID | None, metadata: object
) -> sql.Statement:
    """What `record` runs, for a caller that sends it together with statements of its own."""
    now = timezone.now()
    what = (action, object_type, str(object_id), envelope.encode(metadata).decode())
    return (_RECORD, new_id(now), now, actor.kind, actor.id, user_id, *what)


def access_row(
    *,
    grant_id: UUID,
    number: int,
    agent_id: UUID,
    user_id: UUID,
    scope: str,
    action: str,
    at: datetime,
    revoked_by: str | None = None,
    item_count: int | None = None,
    **metadata: object,
) -> sql.Statement:
    """Adds a row to `grant_access_log`. The caller holds the grant's lock, and counts `number` from 1."""
    what = (scope, action, revoked_by, item_count, at, envelope.encode(metadata).decode())
    return (_LOG_ACCESS, new_id(at), grant_id, number, agent_id, user_id, *what)
