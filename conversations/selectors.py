from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from accounts.selectors import require_connected
from conversations.models import Session
from core import sql
from core.actors import Actor
from events.selectors import waiting
from hashee_sdk.errors import HasheeError
from vault.models import Item


def own_session(actor: Actor, session_id: UUID) -> Session:
    session = _find(session_id)
    if session.owner_id != actor.id:
        raise HasheeError("FORBIDDEN", "This session is someone else's.")
    return session


def session_for(actor: Actor, session_id: UUID) -> Session:
    """A session that the actor may write in: a person's own, or a connected agent's."""
    if actor.kind != "agent":
        return own_session(actor, session_id)
    session = _find(session_id)
    if session.agent_id != actor.id:
        raise HasheeError("FORBIDDEN", "This agent has no part in that session.")
    require_connected(session.owner_id, actor.id)
    return session


def sessions_of(actor: Actor, *, before: tuple[datetime, UUID] | None = None) -> QuerySet[Session]:
    """A person's sessions, the latest in use first."""
    sessions = (
        Session.objects.filter(owner_id=actor.id).select_related("agent").order_by("-updated_at", "-id")
    )
    if before:
        moment, session_id = before
        sessions = sessions.filter(Q(updated_at__lt=moment) | Q(id__lt=session_id), updated_at__lte=moment)
    return sessions


def latest_session_id(user_id: UUID, agent_id: UUID) -> UUID | None:
    sessions = Session.objects.filter(owner_id=user_id, agent_id=agent_id, parent=None)
    return sessions.order_by("-updated_at").values_list("id", flat=True).first()


def with_side_tasks(session: Session) -> list[UUID]:
    """The ids of the session and of all that descend from it."""
    ids, generation = [session.id], [session.id]
    while generation := list(Session.objects.filter(parent_id__in=generation).values_list("id", flat=True)):
        ids += generation
    return ids


def titles(session_ids: Sequence[UUID]) -> dict[UUID, dict[str, Any]]:
    query = f"""
        SELECT session_id, header, body, signature, private FROM vault_item
        WHERE session_id IN ({sql.marks(session_ids)}) AND position = 0
    """  # noqa: S608
    found = sql.rows(query, *session_ids) if session_ids else []
    return {
        sql.as_uuid(session_id): {"header": header, "body": body, "signature": signature, "private": private}
        for session_id, header, body, signature, private in found
    }


def messages_of(session_id: UUID) -> QuerySet[Item]:
    """For a session that the caller has already been allowed."""
    return Item.objects.filter(session_id=session_id, position__gt=0)


def watermark(session_id: UUID) -> int:
    """The id of the last live message, or 0. It falls when the last ones are deleted."""
    return messages_of(session_id).aggregate(last=Max("position"))["last"] or 0


def is_unchanged(session_id: UUID, *, through: int, since_change: int, count: int) -> bool:
    """Whether its title and its `count` messages up to `through` are all still there, unedited."""
    items = Item.objects.filter(session_id=session_id, position__lte=through)
    return items.filter(change__lte=since_change).count() == items.count() == count + 1


def own_message(actor: Actor, session_id: UUID, message_id: int) -> Item:
    actor.require_full_access("read the vault")
    return message_in(own_session(actor, session_id), message_id)


def message_in(session: Session, message_id: int) -> Item:
    if 0 < message_id <= session.last_position and (
        item := messages_of(session.id).filter(position=message_id).first()
    ):
        return item
    raise HasheeError("NOT_FOUND", "There is no such message.")


def announced_message(actor: Actor, event_number: int) -> tuple[Session, Item]:
    """The message that a waiting event announces. Talking is not reading: an agent has no other way to one."""
    event = waiting(actor.id).filter(number=event_number, type="message.new").first()
    if not event:
        raise HasheeError("NOT_FOUND", "No such message event is waiting.")
    session = session_for(actor, UUID(event.payload["conversation_id"]))
    item = message_in(session, event.payload["message_id"])
    if item.change != event.payload["revision"]:
        raise HasheeError("NOT_FOUND", "That message has been edited since; another event announces it.")
    return session, item


def _find(session_id: UUID) -> Session:
    if session := Session.objects.select_related("agent", "owner").filter(id=session_id).first():
        return session
    raise HasheeError("NOT_FOUND", "There is no such session.")
