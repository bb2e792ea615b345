"""An agent's side of a live session."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from hashee_sdk.agent.base import Base
from hashee_sdk.channel import Channel, message_dict
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Header, Json, SealedItem, open_body, revision_key
from hashee_sdk.formats.primitives import forged, unb64
from hashee_sdk.formats.relation import open_content_key
from hashee_sdk.results import Event
from hashee_sdk.transport import checked_id

logger = logging.getLogger("hashee_sdk")

_OPEN_CHANNELS = 1_000


class TalkingApi(Base):
    def send(self, /, conversation_id: str, content: str, **fields: Any) -> int:
        """Answer as ASSISTANT, and give back the message's id. `fields` are its others, such as `toolCalls`."""
        return self.append_messages(conversation_id, [{"role": "ASSISTANT", "content": content, **fields}])[0]

    def append_messages(self, conversation_id: str, messages: Iterable[Mapping[str, Any]]) -> list[int]:
        """Write in any role but USER. Thinking and file bodies are sealed to the person alone."""
        conversation_id = checked_id(conversation_id, "conversation_id")
        channel = self._channels.get(conversation_id)
        if not channel:
            channel = self._enter(self.api.call("GET", f"/v1/sessions/{conversation_id}"))
        if channel.session_id != conversation_id:
            raise forged("session")
        return channel.append(self.api, messages)

    def conversation_with(self, user_id: str) -> str:
        """The id of the latest conversation with a connected person."""
        path = f"/v1/agents/{self.id}/users/{checked_id(user_id, 'user_id')}/session"
        channel = self._enter(self.api.call("GET", path))
        if channel.owner_id != checked_id(user_id, "user_id"):
            raise forged("session")
        return channel.session_id

    @cached_property
    def _channels(self) -> dict[str, Channel]:
        return {}

    def _enter(self, doorway: Json) -> Channel:
        session_id, user_id = doorway["id"], doorway["userId"]
        owner = self._pinned(user_id, doorway["userKeys"])
        if (known := self._channels.get(session_id)) and known.owner_id == user_id:
            return known
        self._pin_conversation(session_id, user_id)
        content_key = open_content_key(self._pair_key(owner), session_id, unb64(doorway["keyBox"]))
        if len(self._channels) >= _OPEN_CHANNELS:
            self._channels.clear()
        channel = self._channels[session_id] = Channel(
            session_id, user_id, owner, self.id, self.id, self._key, content_key
        )
        return channel

    def _expand(self, event: Event) -> Iterator[Event]:
        """Fetch and open what `message.new` announces. One bad message must not block those behind it."""
        if event.type == "relation.established":
            with suppress(HasheeError):  # First contact. Changed keys are refused where they would be used.
                self._pinned(event.sender_id, event.payload["user_keys"])
        if event.type != "message.new":
            yield self._vouched(event)
            return
        opened = self._open_announced(event)
        if opened and opened.type == "message.refused":
            logger.warning("A message from %s was refused: %s", event.sender_id, opened.payload["reason"])
            yield self._vouched(opened)
            opened = self._open_announced(event)  # The handler may have called `trust`.
        if opened and opened.type == "message.new":
            yield opened

    def _vouched(self, event: Event) -> Event:
        """An event that ties its sender to someone else's conversation gives the handler nowhere to reply."""
        try:
            if conversation_id := event.payload.get("conversation_id"):
                self._pin_conversation(conversation_id, event.sender_id)
        except HasheeError:
            logger.warning("Event %d names a conversation that is not its sender's.", event.id)
            return replace(event, payload=event.payload | {"conversation_id": None})
        return event

    def _open_announced(self, event: Event) -> Event | None:
        try:
            data = self.api.call("GET", f"/v1/events/{int(event.id)}/message")
            channel, sealed = self._enter(data["session"]), SealedItem.from_wire(data["message"])
            sealed.verify(channel.owner_keys)
            header = Header.decode(sealed.header)
            is_senders = channel.owner_id == header.owner_id == header.writer_id == event.sender_id
            if not (is_senders and (header.role, header.session_id) == ("USER", channel.session_id)):
                raise forged("message")
            content = open_body(revision_key(channel.content_key, header.item_id, sealed.header), sealed.body)
        except HasheeError as error:
            if error.code in ("NOT_FOUND", "FORBIDDEN"):
                return None  # Retracted or edited since, or the relation has ended.
            if error.code not in ("PEER_KEY_CHANGED", "VERIFICATION_FAILED"):
                raise
            return replace(
                event,
                type="message.refused",
                payload=event.payload | {"code": error.code, "reason": error.message},
            )
        message = message_dict(event.payload["message_id"], header, content)
        return replace(event, payload=event.payload | message | {"conversation_id": channel.session_id})
