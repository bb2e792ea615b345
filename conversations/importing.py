"""The server's side of an import: say what is already here, and take many sessions at once.

Clients name imported things with keyed hashes shaped as version 8 UUIDs. What a person or an agent wrote
has a version 4 id, and no import ever removes that.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from accounts.locks import Change, changing
from audit import services as audit
from conversations import selectors
from conversations.models import Retraction, Session
from core import sql
from core.actors import Actor
from events import outbox
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import MESSAGE_ROLES, TITLE_ROLE
from hashee_sdk.scopes import CONVERSATIONS
from hashee_sdk.times import from_ms
from vault import services as vault
from vault.models import Item
from vault.services import Upload

IMPORTED = 8


class Step(NamedTuple):
    """What one request does to one session. A long session takes several."""

    id: UUID
    messages: Sequence[Upload] = ()
    title: Upload | None = None
    archived: bool = False
    """Counts only for a new session: after that it is the owner's choice."""
    remove: Sequence[int] = ()
    """The first and last message id of an abandoned branch. Ids are never reused, so a retry is safe."""
    digest: UUID | None = None
    """Given with the last step, so that an import that was interrupted is not taken for a finished one."""


def digests(*, actor: Actor, collection: str, ids: Sequence[UUID], source: UUID | None) -> dict[str, str]:
    """For each id that is in use, the digest of what was imported; empty if nothing was, or not all of it.

    The records that are found belong to `source` from now on.
    """
    if not ids:
        return {}
    if collection == CONVERSATIONS:
        query = "SELECT id, source_digest, NULL FROM conversations_session WHERE owner_id = %s AND id"
    else:
        query = "SELECT uid, source_digest, source FROM vault_item WHERE owner_id = %s AND uid"
    rows = sql.rows(f"{query} IN ({sql.marks(ids)})", actor.id, *ids)
    if source and (moved := [uid for uid, digest, was in rows if digest and _hex(was) != source.hex]):
        with changing(actor.id):
            Item.objects.filter(owner_id=actor.id, uid__in=moved).update(source=source)
    return {_hex(uid): _hex(digest) for uid, digest, _ in rows}


def records_from(*, actor: Actor, sources: Sequence[UUID]) -> list[UUID]:
    items = Item.objects.filter(owner_id=actor.id, collection="knowledge", source__in=sources)
    return list(items.values_list("uid", flat=True))


def outlines(*, actor: Actor, ids: Sequence[UUID]) -> dict[str, dict[str, Any]]:
    """What a client needs to tell a grown transcript from a rewound one: ids and times, and no content."""
    own = list(Session.objects.filter(owner_id=actor.id, id__in=ids).values_list("id", flat=True))
    found: dict[UUID | None, dict[str, Any]] = {
        session_id: {"title": None, "messages": [], "retracted": []} for session_id in own
    }
    items = Item.objects.filter(session_id__in=own).order_by("session_id", "position")
    for session_id, position, uid, time_ms, digest in items.values_list(
        "session_id", "position", "uid", "time_ms", "source_digest"
    ):
        if not position:
            found[session_id]["title"] = digest
        elif uid.version == IMPORTED:
            found[session_id]["messages"].append((position, uid, time_ms))
    for session_id, uid in Retraction.objects.filter(session_id__in=own).values_list("session_id", "uid"):
        found[session_id]["retracted"].append(uid)
    return {str(session_id): outline for session_id, outline in found.items()}


def write_sessions(*, actor: Actor, steps: Sequence[Step]) -> None:
    """Repeating a request changes nothing more."""
    ids = [step.id for step in steps]
    if len(set(ids)) < len(ids) or any(session_id.version != IMPORTED for session_id in ids):
        raise HasheeError("INVALID_REQUEST", "sessions: Each needs a version 8 id of its own.")
    if sum(len(step.messages) + bool(step.title) for step in steps) > limits.BATCH_ITEMS:
        raise HasheeError("INVALID_REQUEST", f"sessions: They may hold {limits.BATCH_ITEMS} items in all.")
    with changing(actor.id) as change:
        for step in steps:
            _check(change, step)
        old = Session.objects.in_bulk(ids)
        if any(session.owner_id != actor.id or session.agent_id for session in old.values()):
            raise HasheeError("CONFLICT", "Another session has this id.")
        new = {step.id: _new_session(change, step) for step in steps if step.id not in old}
        for step in steps:
            if step.remove and step.id in old:
                _remove(change, step)
        present = _present(actor, [step for step in steps if step.id in old])

        uploads: list[Upload] = []
        positions: list[int] = []
        for step in steps:
            session = old.get(step.id) or new[step.id]
            fresh = [upload for upload in step.messages if upload.uid not in present]
            if step.title:
                uploads.append(step.title)
                positions.append(0)
            if fresh:
                uploads += fresh
                positions += range(session.last_position + 1, session.last_position + len(fresh) + 1)
                session.last_position += len(fresh)
                newest = from_ms(max(upload.header.time_ms for upload in fresh))
                session.updated_at = max(session.updated_at, min(newest, change.now))
            session.source_digest = step.digest
            if step.id in old:
                session.save(update_fields=["last_position", "updated_at", "source_digest"])
                if step.digest:
                    outbox.emit(actor.id, "session.updated", actor.id, conversation_id=step.id)
        Session.objects.bulk_create(new.values())
        vault.store(change, uploads, positions)


def link_side_tasks(*, actor: Actor, parents: dict[UUID, UUID]) -> None:
    """Side tasks may be imported before their parent, or without it; they join it once both are here."""
    with changing(actor.id):
        own = Session.objects.filter(owner_id=actor.id)
        here = set(own.filter(id__in=parents.values()).values_list("id", flat=True))
        for session in own.filter(id__in=parents, parent=None, agent=None):
            parent_id = parents[session.id]
            if parent_id in here and parent_id not in selectors.with_side_tasks(session):
                own.filter(id=session.id).update(parent_id=parent_id)


def begin_takeout(*, actor: Actor) -> None:
    actor.require_full_access("take out the vault")
    audit.record(actor, "READ", "takeout", actor.id, user_id=actor.id)


def _check(change: Change, step: Step) -> None:
    owner_id, session_id = str(change.owner.id), str(step.id)
    facts = {"owner_id": owner_id, "writer_id": owner_id, "session_id": session_id, "agent_id": ""}
    facts["collection"] = CONVERSATIONS
    if step.title:
        vault.check(step.title, writer=change.owner_keys, item_id=session_id, role=TITLE_ROLE, **facts)
    for upload in step.messages:
        vault.check(upload, writer=change.owner_keys, **facts)
        if upload.header.role not in MESSAGE_ROLES or upload.header.item_id == session_id:
            raise HasheeError("INVALID_REQUEST", "header: It is not a message's.")


def _new_session(change: Change, step: Step) -> Session:
    if not step.title:
        raise HasheeError("CONFLICT", "A session was deleted while it was being imported. Import it again.")
    began = min(from_ms(step.title.header.time_ms), change.now)
    archived_at = change.now if step.archived else None
    return Session(
        id=step.id, owner=change.owner, created_at=began, updated_at=began, archived_at=archived_at
    )


def _remove(change: Change, step: Step) -> None:
    branch = selectors.messages_of(step.id).filter(position__range=step.remove)
    imported = [pk for pk, uid in branch.values_list("id", "uid") if uid.version == IMPORTED]
    for at in range(0, len(imported), limits.BATCH_ITEMS):
        vault.erase(change, Item.objects.filter(id__in=imported[at : at + limits.BATCH_ITEMS]))


def _present(actor: Actor, steps: Sequence[Step]) -> set[UUID]:
    """The messages that must not be stored: they are here already, or their owner took them back."""
    uids = [upload.uid for step in steps for upload in step.messages]
    stored = Item.objects.filter(owner_id=actor.id, uid__in=uids)
    retracted = Retraction.objects.filter(session_id__in=[step.id for step in steps], uid__in=uids)
    return {*stored.values_list("uid", flat=True), *retracted.values_list("uid", flat=True)}


def _hex(value: UUID | str | None) -> str:
    """SQLite gives a UUID back as its digits."""
    return value.hex if isinstance(value, UUID) else value or ""
