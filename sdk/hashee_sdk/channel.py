"""Writing into a session, for a person and for an agent alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

import orjson

from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Header, Json, Parts, seal_item
from hashee_sdk.formats.keys import Identity, PublicKeys
from hashee_sdk.formats.primitives import derive, now_ms
from hashee_sdk.scopes import CONVERSATIONS
from hashee_sdk.times import rfc3339
from hashee_sdk.transport import Api, batches

if TYPE_CHECKING:
    from hashee_sdk.messages import Splitter


@dataclass
class Channel:
    """A session whose content key a client holds."""

    session_id: str
    owner_id: str
    owner_keys: PublicKeys
    agent_id: str
    writer_id: str
    writer: Identity
    content_key: bytes = field(repr=False)
    from_start: bool = False
    """Whether this client sees every message that is written, as when it made the session."""

    @cached_property
    def splitter(self) -> "Splitter":
        from hashee_sdk.messages import Splitter  # Slow to load, and most commands write no message.

        # What a person tells an agent reaches it as typed. Links and exports mask it on their way out.
        return Splitter(
            mask_secrets=not (self.agent_id and self.writer_id == self.owner_id), from_start=self.from_start
        )

    def seal(self, item_id: str, parts: Parts) -> Json:
        time_ms = now_ms() if parts.time_ms is None else parts.time_ms
        header = Header(
            self.owner_id,
            CONVERSATIONS,
            item_id,
            self.writer_id,
            time_ms,
            self.session_id,
            self.agent_id,
            parts.role,
        )
        sealed = seal_item(
            header,
            parts.shared,
            parts.private,
            container=self.content_key,
            writer=self.writer,
            owner=self.owner_keys,
        )
        return sealed.to_wire()

    def append(self, api: Api, messages: Iterable[Mapping[str, Any]]) -> list[int]:
        """Every message is checked before any is sent."""
        sealed = []
        for index, message in enumerate(messages):
            parts = self.splitter.split(message, where=f"messages.{index}")
            sealed.append(self.seal(self._item_id(message.get("id"), parts), parts))
        path = f"/v1/sessions/{self.session_id}/messages"
        return [
            each for batch in batches(sealed) for each in api.call("POST", path, {"messages": batch})["ids"]
        ]

    def _item_id(self, given: object, parts: Parts) -> str:
        """The same id with the same content is a retry. With other content it is another message, and is kept."""
        if given is None:
            return str(uuid4())
        content = orjson.dumps(tuple(parts), option=orjson.OPT_SORT_KEYS)
        raw = derive(self.content_key, "message-id", self.writer_id, str(given), content)
        return str(UUID(bytes=raw[:16], version=4))


def unreadable(header: Header, error: HasheeError) -> Json:
    """Stands in for a message that an agent sealed wrongly, so that it cannot close all the others."""
    if header.writer_id == header.owner_id:
        raise error
    return {"unreadable": True}


def message_dict(message_id: int, header: Header, content: Json) -> Json:
    return {
        "content": "",
        **content,
        "id": message_id,
        "role": header.role,
        "createdAt": rfc3339(header.time_ms),
    }


def record_dict(header: Header, content: Json) -> Json:
    return {**content, "id": header.item_id, "updated_at": rfc3339(header.time_ms)}
