"""Sessions and their messages."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any
from uuid import uuid4

from hashee_sdk import limits
from hashee_sdk.channel import Channel, message_dict, unreadable
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import (
    TITLE_ROLE,
    Header,
    Json,
    SealedItem,
    container_key,
    open_body,
    open_private,
    revision_key,
)
from hashee_sdk.formats.keys import PublicKeys
from hashee_sdk.formats.primitives import forged
from hashee_sdk.parallel import open_each
from hashee_sdk.results import Session
from hashee_sdk.transport import checked_id
from hashee_sdk.user.agents import AgentsApi, seal_title


class SessionsApi(AgentsApi):
    def create_session(
        self, title: str, *, agent_id: str | None = None, parent_id: str | None = None
    ) -> Session:
        """With `agent_id` the session is live; with `parent_id` it is a side task."""
        channel = self.channel(str(uuid4()), checked_id(agent_id, "agent_id") if agent_id else "")
        body: Json = {
            "id": channel.session_id,
            "title": seal_title(channel, _title(title)),
            "parentId": parent_id,
        }
        if agent_id:
            body |= {"agentId": agent_id, "keyBox": self._box_for(self._relation(channel.agent_id), channel)}
        session = self._open_session(self.api.call("POST", "/v1/sessions", body))
        self._channels[session.id] = channel
        return session

    def sessions(
        self, *, agent_id: str | None = None, parent_id: str | None = None, last: int | None = None
    ) -> list[Session]:
        """Archived ones and side tasks too, the latest in use first; with `last`, only so many."""
        if last is not None and (type(last) is not int or last < 1):
            raise HasheeError("INVALID_REQUEST", "last: It must be a whole number, 1 or more.")
        _ = self.vault  # Unlocked here, and not by several threads at once.
        limit = min(last or limits.PAGE_ITEMS, limits.PAGE_ITEMS)
        sealed = self.sealed_sessions(agentId=agent_id, parentId=parent_id, limit=limit)
        return open_each(self._open_session, list(islice(sealed, last)))

    def sealed_sessions(self, **query: object) -> Iterator[Json]:
        """As `GET /v1/sessions` lists them, with their titles unopened."""
        while True:
            page = self.api.call("GET", "/v1/sessions", query=query)
            yield from page["sessions"]
            if not page["nextCursor"]:
                return
            query["cursor"] = page["nextCursor"]

    def session(self, session_id: str) -> Session:
        return self._open_session(self._fetch_session(session_id))

    def rename_session(self, session_id: str, title: str) -> None:
        header, old = self._open_title(self._fetch_session(session_id))
        sealed = seal_title(
            self.channel(header.session_id, header.agent_id), old | _title(title), header.time_ms
        )
        self.api.call("PATCH", session_path(session_id), {"title": sealed})

    def archive_session(self, session_id: str, archived: bool = True) -> None:
        self.api.call("PATCH", session_path(session_id), {"archived": archived})

    def delete_session(self, session_id: str) -> None:
        """Erase it with its side tasks, and end their links."""
        self.api.call("DELETE", session_path(session_id))

    def append_messages(self, session_id: str, messages: Iterable[Mapping[str, Any]]) -> list[int]:
        """Give back the messages' ids. A message with an `id` of your own is stored once, however often it is sent."""
        ids = self._channel_of(session_id).append(self.api, messages)
        self.catch_up()
        return ids

    def send(self, session_id: str, content: str) -> int:
        return self.append_messages(session_id, [{"role": "USER", "content": content}])[0]

    def messages(self, session_id: str | Session) -> list[Json]:
        """Every live message, with its private part, oldest first. Passing a `Session` saves a request."""
        if isinstance(session_id, Session):
            channel = self.channel(session_id.id, session_id.agent_id or "")
        else:
            channel = self._channel_of(session_id)
        pages = []
        writers = self._writers(channel)
        query = {"roundLimit": limits.PAGE_ROUNDS}
        while True:
            page = self.api.call("GET", f"{session_path(channel.session_id)}/messages", query=query)
            pages.append(
                open_each(
                    lambda wire: message_dict(wire["id"], *self._open(channel, writers, wire)),
                    page["messages"],
                )
            )
            if not page["hasMore"]:
                return [message for earlier in reversed(pages) for message in earlier]
            query["beforeMessageId"] = page["nextBeforeMessageId"]

    def edit_message(self, session_id: str, message_id: int, content: str) -> None:
        """Edit and resend the last USER message. Those after it are deleted."""
        channel, path = self._channel_of(session_id), _message_path(session_id, message_id)
        header, old = self._open(channel, self._writers(channel), self.api.call("GET", path))
        parts = channel.splitter.split({"role": "USER", "content": content, "images": old.get("images", [])})
        self.api.call(
            "PUT", path, {"message": channel.seal(header.item_id, parts._replace(time_ms=header.time_ms))}
        )
        self.catch_up()

    def delete_message(self, session_id: str, message_id: int) -> None:
        self.api.call("DELETE", _message_path(session_id, message_id))

    @cached_property
    def _channels(self) -> dict[str, Channel]:
        return {}

    def _channel_of(self, session_id: str) -> Channel:
        """The session's agent decides its key, so that is taken from the signed title, and not from the server."""
        if session_id not in self._channels:
            header, _ = self._open_title(self._fetch_session(session_id))
            self._channels[session_id] = self.channel(header.session_id, header.agent_id, from_start=False)
        return self._channels[session_id]

    def _fetch_session(self, session_id: str) -> Json:
        data: Json = self.api.call("GET", session_path(session_id))
        if data["id"] != checked_id(session_id, "session_id"):
            raise forged("session")
        return data

    def _open_title(self, session: Json) -> tuple[Header, Json]:
        sealed = SealedItem.from_wire(session["title"])
        sealed.verify(self.vault.public)
        header = Header.decode(sealed.header)
        if (header.role, header.session_id) != (TITLE_ROLE, session["id"]):
            raise forged("title")
        key = revision_key(container_key(self.vault, header), header.item_id, sealed.header)
        return header, open_body(key, sealed.body)

    def _open_session(self, data: Json) -> Session:
        header, body = self._open_title(data)
        agent_name = data["agentName"] or body.get("agentName")
        return Session.parse(
            data, title=body["title"], agent_id=header.agent_id or None, agent_name=agent_name
        )

    def _writers(self, channel: Channel) -> dict[str, PublicKeys]:
        agent = {channel.agent_id: self._relation(channel.agent_id).agent_keys} if channel.agent_id else {}
        return agent | {self.id: self.vault.public}

    def _open(self, channel: Channel, writers: dict[str, PublicKeys], wire: Json) -> tuple[Header, Json]:
        sealed = SealedItem.from_wire(wire)
        header = Header.decode(sealed.header)
        if header.session_id != channel.session_id or header.writer_id not in writers or not header.may_speak:
            raise forged("message")
        sealed.verify(writers[header.writer_id])
        key = revision_key(channel.content_key, header.item_id, sealed.header)
        try:
            return header, open_body(key, sealed.body) | open_private(self.vault, header, sealed.private)
        except HasheeError as error:
            return header, unreadable(header, error)


def session_path(session_id: str) -> str:
    return f"/v1/sessions/{checked_id(session_id, 'session_id')}"


def _message_path(session_id: str, message_id: int) -> str:
    if not str(message_id).isdecimal():
        raise HasheeError("INVALID_REQUEST", f"message_id: {message_id!r} is no message's id.")
    return f"{session_path(session_id)}/messages/{message_id}"


def _title(title: str) -> Json:
    if not isinstance(title, str):
        raise HasheeError("INVALID_REQUEST", "title: It must be text.")
    return {"title": title}
