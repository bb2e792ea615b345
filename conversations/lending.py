"""The one place where the server opens a session. It has no key: the owner lends one for a request."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from conversations import rounds, selectors
from conversations.models import Session
from core.actors import Actor
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Header, item_key, open_body, slot_key
from hashee_sdk.formats.keys import SESSION_KEY_PREFIX, parse_key
from hashee_sdk.masking import mask
from hashee_sdk.messages import disclose
from hashee_sdk.times import rfc3339

HEADER = "Hashee-Session-Key"
HEADER_HELP = {HEADER: "The session's key, lent for this request. `hashee key ID` prints it."}


@dataclass(frozen=True, slots=True)
class Title:
    """Masked, and so fit to disclose."""

    text: str
    source_name: str
    """What an imported session says that it was held with, such as "Claude Code"; else empty."""

    def agent_name(self, live_agent: str | None) -> str | None:
        return mask(live_agent) if live_agent else self.source_name or None


@dataclass(frozen=True, slots=True)
class Opened:
    """Never store or log one: it must not outlive its request."""

    session: Session
    title: Title = field(repr=False)
    content_key: bytes = field(repr=False)

    def slot_key(self, item_id: object) -> bytes:
        return slot_key(self.content_key, str(item_id))


def open_session(*, actor: Actor, session_id: UUID, lent_key: str | None) -> Opened:
    """Someone else's session is refused before any word about the key."""
    session = selectors.own_session(actor, session_id)
    if not lent_key:
        raise HasheeError(
            "SESSION_KEY_REQUIRED", f"Send the session's key as {HEADER}; `hashee key ID` prints it."
        )
    sealed = selectors.titles([session_id]).get(session_id)
    if not sealed:
        raise HasheeError("NOT_FOUND", "There is no such session.")
    try:
        content_key = parse_key(lent_key, SESSION_KEY_PREFIX, "session key")
        title = open_title(slot_key(content_key, str(session_id)), sealed["header"], sealed["body"])
    except HasheeError:
        raise HasheeError("SESSION_KEY_INVALID", f"{HEADER} is not this session's key.") from None
    return Opened(session, title, content_key)


def open_title(slot: bytes, header: bytes, body: bytes) -> Title:
    plain = open_body(item_key(slot, header), body)
    return Title(mask(str(plain.get("title", ""))), mask(str(plain.get("agentName", ""))))


def open_message(slot: bytes, message: rounds.Message) -> dict[str, Any]:
    """A message as a share or an export may show it."""
    try:
        plain = open_body(item_key(slot, message.header), message.body)
    except HasheeError:
        plain = {}  # One message that an agent sealed wrongly must not close the rest.
    return {"id": message.id, "role": message.role, "createdAt": rfc3339(message.time_ms), **disclose(plain)}


def walk(opened: Opened, after_id: int = 0) -> Iterator[dict[str, Any]]:
    """Every message that may be disclosed, oldest first. Those not asked for are never fetched or opened."""
    for batch in rounds.batches(opened.session.id, after_id):
        for message in batch:
            yield open_message(opened.slot_key(Header.decode(message.header).item_id), message)
