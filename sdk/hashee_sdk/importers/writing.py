"""Converts and seals one thing that has turned out to be new or changed."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from hashee_sdk import checks, records
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Json, Parts
from hashee_sdk.formats.primitives import derive, now_ms
from hashee_sdk.importers import branches
from hashee_sdk.importers.loose import milliseconds
from hashee_sdk.importers.model import Found, Skip, UnreadableError
from hashee_sdk.scopes import CONVERSATIONS
from hashee_sdk.user.agents import seal_title

if TYPE_CHECKING:
    from hashee_sdk.user.client import UserClient

COLLECTION_OF = {
    "session": CONVERSATIONS,
    "note": "knowledge",
    "bookmark": "knowledge",
    "contact": "contacts",
    "profile": "profile",
}
_CLEANERS: dict[str, Callable[[Json], Json]] = {
    "note": records.clean_note,
    "bookmark": records.clean_bookmark,
    "contact": records.clean_contact,
    "profile": records.clean_profile,
}
_NOTHING_STORED: Json = {"title": None, "messages": [], "retracted": []}


class SessionChange(NamedTuple):
    first: Json
    messages: list[Json]
    skips: list[Skip]

    @property
    def is_empty(self) -> bool:
        return not self.messages and self.first.keys() == {"id"}


def seal_record(client: "UserClient", found: Found, item_id: str) -> Json:
    record = found.load()
    time_ms = milliseconds(record.get("updated_at")) or None
    return client.seal_record(COLLECTION_OF[found.kind], item_id, _CLEANERS[found.kind](record), time_ms)


def seal_session(client: "UserClient", found: Found, session_id: str, outline: Json | None) -> SessionChange:
    session, channel = found.load(), client.channel(session_id)
    change = SessionChange({"id": session_id}, [], [])

    def skip(error: HasheeError, number: int) -> None:
        place = ", ".join(filter(None, (found.place, f"message {number}")))
        change.skips.append(Skip(found.path, place, error.message))

    messages: list[Parts] = []
    for number, message in enumerate(session["messages"], 1):
        try:
            messages.append(channel.splitter.split(message))
        except HasheeError as error:
            skip(error, number)
    if change.skips and not messages:
        raise UnreadableError(change.skips[0].reason)

    outline = outline or _NOTHING_STORED
    ids = branches.message_ids(derive(channel.content_key, "imported-message-ids"), messages)
    remove, append = branches.plan(ids, outline)
    times = [message.time_ms for message in messages if message.time_ms is not None]
    if remove:
        newest_stored = max(time_ms for _, _, time_ms in outline["messages"])
        if found.revised_ms and times and max(found.revised_ms, *times) < newest_stored:
            raise UnreadableError("a later version of this conversation has been imported already")
        change.first["remove"] = remove

    title = {name: checks.text(session[name], name) for name in ("title", "agentName") if session.get(name)}
    title_digest = client.vault.blind_id("title", session_id, *title.values())
    # Compared with what was imported, not with what is there, so that the owner's own name for it stays.
    if title_digest != outline["title"]:
        began = session.get("began_ms") or min(times, default=now_ms())
        sealed = seal_title(channel, {"title": ""} | title, began) | {"source_digest": title_digest}
        change.first.update(title=sealed, archived=bool(session.get("archived")))

    last_ms = times[0] if times else None
    for index in append:
        message = messages[index]
        last_ms = last_ms if message.time_ms is None else message.time_ms
        try:
            change.messages.append(channel.seal(ids[index], message._replace(time_ms=last_ms)))
        except HasheeError as error:
            skip(error, index + 1)
    return change
