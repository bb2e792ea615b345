"""Changes to sessions and messages."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet

from accounts.locks import Change, changing
from accounts.selectors import is_connected, require_connected
from conversations import selectors
from conversations.models import Retraction, Session
from core.actors import Actor
from events import outbox
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import MESSAGE_ROLES, TITLE_ROLE, Header
from hashee_sdk.scopes import CONVERSATIONS
from hashee_sdk.times import from_ms
from vault import services as vault
from vault.models import Item
from vault.services import Upload


def create_session(
    *,
    actor: Actor,
    session_id: UUID,
    title: Upload,
    agent_id: UUID | None = None,
    key_box: bytes | None = None,
    parent_id: UUID | None = None,
) -> Session:
    """Repeating it gives back the same session."""
    with changing(actor.id) as change:
        if (agent_id is None) != (key_box is None):
            raise HasheeError(
                "INVALID_REQUEST", "keyBox: A session has one if, and only if, it has an agent."
            )
        if agent_id:
            require_connected(actor.id, agent_id)
        if parent_id:
            selectors.own_session(actor, parent_id)
        began = min(from_ms(title.header.time_ms), change.now)
        facts = {"owner_id": actor.id, "agent_id": agent_id, "parent_id": parent_id}
        session, created = Session.objects.get_or_create(
            id=session_id, defaults=facts | {"key_box": key_box, "created_at": began, "updated_at": began}
        )
        if created:
            _store_title(change, session, title)
        elif any(getattr(session, name) != value for name, value in facts.items()):
            raise HasheeError("CONFLICT", "Another session has this id.")
        return session


def update_session(
    *, actor: Actor, session_id: UUID, title: Upload | None = None, archived: bool | None = None
) -> None:
    with changing(actor.id) as change:
        session = selectors.own_session(actor, session_id)
        if title:
            _store_title(change, session, title)
        if archived is not None:
            session.archived_at = (session.archived_at or change.now) if archived else None
            session.save(update_fields=["archived_at"])


def erase_sessions(change: Change, session_ids: Sequence[UUID]) -> None:
    """Only `portal.workflows` calls this: it ends their links first."""
    for session_id in session_ids:
        vault.erase(change, Item.objects.filter(session_id=session_id))
    Session.objects.filter(owner=change.owner, id__in=session_ids).delete()


def append_messages(*, actor: Actor, session_id: UUID, uploads: Sequence[Upload]) -> list[int]:
    """Give back the messages' ids. One that was sent before keeps its id, and is not stored again."""
    with changing(_owner_id(actor, session_id)) as change:
        # Loaded under the lock, so that no message commits late below a link's watermark.
        session = selectors.session_for(actor, session_id)
        if session.agent_id:
            require_connected(session.owner_id, session.agent_id)
        for upload in uploads:
            _check_message(change, actor, session, upload)
        uids = [upload.uid for upload in uploads]
        ids = dict(Retraction.objects.filter(session=session, uid__in=uids).values_list("uid", "position"))
        sent = Item.objects.filter(owner=change.owner, uid__in=uids).values_list(
            "uid", "session_id", "position"
        )
        ids |= {uid: position for uid, in_session, position in sent if in_session == session_id and position}
        if fresh := [upload for upload, uid in zip(uploads, uids, strict=True) if uid not in ids]:
            positions = range(session.last_position + 1, session.last_position + len(fresh) + 1)
            revisions = vault.store(change, fresh, positions)
            ids |= {upload.uid: position for upload, position in zip(fresh, positions, strict=True)}
            session.last_position = positions[-1]
            _announce(change, actor, session, list(zip(fresh, positions, revisions, strict=True)))
        return [ids[uid] for uid in uids]


def edit_message(*, actor: Actor, session_id: UUID, message_id: int, upload: Upload) -> None:
    """Edit and resend: the last USER message changes in place, and those after it are deleted."""
    actor.require_full_access("edit a message")
    with changing(actor.id) as change:
        session = selectors.own_session(actor, session_id)
        old = selectors.message_in(session, message_id)
        later = selectors.messages_of(session_id).filter(position__gt=message_id)
        if old.role != "USER" or later.filter(role="USER").exists():
            raise HasheeError("INVALID_REQUEST", "message_id: Only the last USER message can be edited.")
        _check_message(change, actor, session, upload, item_id=old.uid, role="USER")
        _retract(change, actor, session, later)
        [revision] = vault.store(change, [upload], [message_id])
        _announce(change, actor, session, [(upload, message_id, revision)], edited=True)


def delete_message(*, actor: Actor, session_id: UUID, message_id: int) -> None:
    if actor.kind == "user":
        actor.require_full_access("delete a message")
    with changing(_owner_id(actor, session_id)) as change:
        session = selectors.session_for(actor, session_id)
        item = selectors.message_in(session, message_id)
        if actor.kind == "agent" and Header.decode(bytes(item.header)).writer_id != str(actor.id):
            raise HasheeError("FORBIDDEN", "An agent can retract only its own messages.")
        _retract(change, actor, session, Item.objects.filter(id=item.id))


def _owner_id(actor: Actor, session_id: UUID) -> UUID:
    return selectors.session_for(actor, session_id).owner_id if actor.kind == "agent" else actor.id


def _check(change: Change, actor_id: UUID, session: Session, upload: Upload, **facts: object) -> None:
    agent_keys = session.agent.keys if session.agent and actor_id == session.agent_id else None
    place = {"collection": CONVERSATIONS, "session_id": session.id, "agent_id": session.agent_id}
    writer = agent_keys or change.owner_keys
    vault.check(upload, writer=writer, owner_id=session.owner_id, writer_id=actor_id, **place, **facts)


def _check_message(change: Change, actor: Actor, session: Session, upload: Upload, **facts: object) -> None:
    header = upload.header
    if header.role not in MESSAGE_ROLES or header.item_id == header.session_id:
        raise HasheeError("INVALID_REQUEST", "header: It is not a message's.")
    _check(change, actor.id, session, upload, **facts)
    if not header.may_speak:
        raise HasheeError("FORBIDDEN", "An agent cannot write as USER.")


def _store_title(change: Change, session: Session, title: Upload) -> None:
    _check(change, session.owner_id, session, title, item_id=session.id, role=TITLE_ROLE)
    vault.store(change, [title], [0])


def _retract(change: Change, actor: Actor, session: Session, items: QuerySet[Item]) -> None:
    gone = [
        Retraction(session=session, uid=uid, position=at or 0)
        for uid, at in items.values_list("uid", "position")
    ]
    if gone:
        Retraction.objects.bulk_create(gone)
        vault.erase(change, items)
        outbox.emit(session.owner_id, "session.updated", actor.id, conversation_id=session.id)


def _announce(
    change: Change,
    actor: Actor,
    session: Session,
    written: list[tuple[Upload, int, int]],
    *,
    edited: bool = False,
) -> None:
    """Events carry ids only, so that deleting a message leaves no copy of it."""
    newest = from_ms(max(upload.header.time_ms for upload, _, _ in written))
    session.updated_at = change.now if edited else max(session.updated_at, min(newest, change.now))
    session.save(update_fields=["last_position", "updated_at"])
    where = {"conversation_id": session.id, "edited": edited}
    outbox.emit(session.owner_id, "message.new", actor.id, message_id=written[-1][1], **where)
    if session.agent_id and actor.kind == "user" and is_connected(actor.id, session.agent_id):
        for upload, position, revision in written:
            if upload.header.role == "USER":
                outbox.emit(
                    session.agent_id, "message.new", actor.id, message_id=position, revision=revision, **where
                )
