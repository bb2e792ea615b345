"""What the clients give back."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cache
from typing import Any, Self

from hashee_sdk.formats.items import Json


@dataclass(frozen=True, kw_only=True)
class _Result:
    @classmethod
    def parse(cls, data: Json, **known: Any) -> Self:
        """Fill each field from the answer's of the same name, in either spelling. Times become datetimes."""
        for name, camel_name, is_time in cls._spellings():
            if name not in known:
                value: Any = data[name] if name in data else data.get(camel_name)
                known[name] = datetime.fromisoformat(value) if is_time and value else value
        return cls(**known)

    @classmethod
    @cache
    def _spellings(cls) -> list[tuple[str, str, bool]]:
        names = [each.name for each in fields(cls)]
        return [
            (name, name[0] + name.title().replace("_", "")[1:], name.endswith("_at") or name == "since")
            for name in names
        ]


@dataclass(frozen=True, kw_only=True)
class NewAgent(_Result):
    id: str
    name: str
    token: str = field(repr=False)
    key: str = field(repr=False)
    connect_url: str


@dataclass(frozen=True, kw_only=True)
class Agent(_Result):
    id: str
    name: str
    description: str
    mine: bool
    active: bool
    connected: bool


@dataclass(frozen=True, kw_only=True)
class Connection(_Result):
    agent_id: str
    agent_name: str
    conversation_id: str


@dataclass(frozen=True, kw_only=True)
class Session(_Result):
    id: str
    title: str
    agent_id: str | None
    agent_name: str | None
    parent_id: str | None
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Request(_Result):
    id: str
    url: str
    """Where the person answers it."""
    status: str
    """pending, approved, rejected or lapsed; its person also sees wrapping, if an approval was interrupted."""
    artifact_id: str
    user_id: str
    agent_id: str
    agent_name: str
    conversation_id: str | None
    reason: str
    scopes: list[Json]
    expires_at: datetime
    grant_id: str | None
    reject_reason: str


@dataclass(frozen=True, kw_only=True)
class GrantedScope(_Result):
    id: str
    status: str
    """active, revoked or expired."""
    expires_at: datetime | None
    one_time: bool
    since: datetime | None
    narrowed_to_tags: bool
    revoked_by: str | None


@dataclass(frozen=True, kw_only=True)
class Grant(_Result):
    id: str
    status: str
    """active while any scope is."""
    user_id: str
    agent_id: str
    agent_name: str
    created_at: datetime
    scopes: list[GrantedScope]

    @classmethod
    def parse(cls, data: Json, **known: Any) -> Self:
        return super().parse(data, scopes=[GrantedScope.parse(scope) for scope in data["scopes"]], **known)


@dataclass(frozen=True, kw_only=True)
class LogRow(_Result):
    id: str
    grant_id: str
    number: int
    agent_id: str
    scope: str
    action: str
    item_count: int | None
    revoked_by: str | None
    accessed_at: datetime
    metadata: Json | None


@dataclass(frozen=True, kw_only=True)
class Share(_Result):
    token: str = field(repr=False)
    url: str = field(repr=False)
    message_watermark: int
    view_count: int
    masked_secrets: int
    last_viewed_at: datetime | None
    created_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Event(_Result):
    id: int
    type: str
    sender_id: str
    payload: Json
    created_at: datetime


class Page(list[Json]):
    """Decrypted items from one logged read."""

    next_cursor: str | None = None
    """Pass it as `cursor` for the next page. None on the last."""
    pending: int = 0
    """Covered items that the person's client has yet to wrap, and that no page holds so far."""
