"""Reading through a grant."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from hashee_sdk import limits
from hashee_sdk.agent.base import Base
from hashee_sdk.channel import message_dict, record_dict, unreadable
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.consent import ScopeKeys, unwrap
from hashee_sdk.formats.items import Header, Json, SealedItem, open_body
from hashee_sdk.formats.keys import TAG_BYTES, PublicKeys
from hashee_sdk.formats.primitives import b64, forged, unb64
from hashee_sdk.parallel import open_each
from hashee_sdk.results import Grant, Page
from hashee_sdk.scopes import CONVERSATIONS, SCOPES
from hashee_sdk.transport import checked_id

Filters = Mapping[str, Any]


class AllPages:
    """Every item of a scope, fetched a logged page at a time."""

    def __init__(self, read: Callable[[str | None], Page]) -> None:
        self._read = read
        self.pending = 0
        """Covered items that were not wrapped in time for this pass. Look at it afterwards."""

    def __iter__(self) -> Iterator[Json]:
        return (item for page in self.pages() for item in page)

    def pages(self) -> Iterator[Page]:
        cursor = None
        while True:
            page = self._read(cursor)
            self.pending = max(self.pending, page.pending)
            yield page
            if not (cursor := page.next_cursor):
                return


class ReadingApi(Base):
    def grants(self, *, user_id: str | None = None, ended: bool = False) -> list[Grant]:
        """What the agent holds now, the newest first; with `ended`, what it once held too."""
        held = map(
            Grant.parse, self.api.call("GET", f"/v1/agents/{self.id}/grants", query={"user_id": user_id})
        )
        return [grant for grant in held if ended or grant.status == "active"]

    def grant(self, grant_id: str) -> Grant:
        return Grant.parse(self.api.call("GET", self._grant_path(grant_id)))

    def release(self, grant_id: str, *, scope: str | None = None) -> None:
        """Give back one scope, or the whole grant. The person is told."""
        self.api.call("DELETE", self._grant_path(grant_id), query={"scope": scope})

    def read_user_data(
        self,
        *,
        user_id: str,
        grant_id: str,
        scope: str,
        filters: Filters | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page:
        """One logged read, verified and decrypted.

        `filters` may have `tags` (an item must have them all), `since` and `until`.
        """
        user_id, grant_id = checked_id(user_id, "user_id"), checked_id(grant_id, "grant_id")
        query = {"user_id": user_id, "scope": scope, "limit": limit, "cursor": cursor}
        query |= self._filter_query(user_id, grant_id, scope, filters or {})
        # Not repeated unasked: a one-time scope would go on after the page that was lost.
        data = self.api.call("GET", f"{self._grant_path(grant_id)}/data", query=query, repeatable=False)
        owner = self._pinned(user_id, data["user_keys"])
        page = Page()
        page.next_cursor, page.pending = data["next_cursor"], data["pending"]
        if SCOPES[scope].collection:
            keys = ScopeKeys.unbox(self._pair_key(owner), grant_id, scope, unb64(data["key_box"]))
            writers = {user_id: owner, self.id: self._key.public}
            page += open_each(
                lambda wire: _open(wire, user_id, scope, keys.scope_key, writers), data["items"]
            )
        else:
            page += data["items"]
        return page

    def iter_user_data(
        self,
        *,
        user_id: str,
        grant_id: str,
        scope: str,
        filters: Filters | None = None,
        limit: int = limits.PAGE_ITEMS,
    ) -> AllPages:
        """Iterate over all pages. Each is one logged read."""
        return AllPages(
            lambda cursor: self.read_user_data(
                user_id=user_id, grant_id=grant_id, scope=scope, filters=filters, limit=limit, cursor=cursor
            )
        )

    def _filter_query(self, user_id: str, grant_id: str, scope: str, filters: Filters) -> Json:
        if unknown := filters.keys() - {"tags", "since", "until"}:
            raise HasheeError(
                "INVALID_REQUEST", f"filters: {min(unknown)} is not known. Use tags, since or until."
            )
        query = {name: _time(name, filters.get(name)) for name in ("since", "until")}
        tags = filters.get("tags") or []
        if not (isinstance(tags, list | tuple | set) and all(isinstance(tag, str) for tag in tags)):
            raise HasheeError("INVALID_REQUEST", "filters: tags must be a list of text.")
        if not tags:
            return query
        grant = self.api.call("GET", self._grant_path(grant_id))
        box = next((each["key_box"] for each in grant["scopes"] if each["id"] == scope), None)
        if not box or grant["user_id"] != user_id:
            return query | {"tag": b64(bytes(TAG_BYTES))}  # The read will be refused, and the refusal logged.
        keys = ScopeKeys.unbox(
            self._pair_key(self._pinned(user_id, grant["user_keys"])), grant_id, scope, unb64(box)
        )
        return query | {"tag": [b64(keys.blind(tag)) for tag in tags]}

    def _grant_path(self, grant_id: str) -> str:
        return f"/v1/agents/{self.id}/grants/{checked_id(grant_id, 'grant_id')}"


def _open(wire: Json, user_id: str, scope: str, scope_key: bytes, writers: dict[str, PublicKeys]) -> Json:
    sealed = SealedItem.from_wire(wire)
    header = Header.decode(sealed.header)
    if (header.owner_id, header.collection) != (user_id, SCOPES[scope].collection) or not header.may_speak:
        raise forged("item")
    # Another agent's reply cannot be checked: this one has never pinned its key.
    if writer := writers.get(header.writer_id):
        sealed.verify(writer)
    key = unwrap(scope_key, unb64(wire["wrap_envelope"]))
    try:
        content = open_body(key, sealed.body)
    except HasheeError as error:
        content = unreadable(header, error)
    if header.collection != CONVERSATIONS:
        return record_dict(header, content)
    return message_dict(wire["message_id"], header, content) | {"conversation_id": header.session_id}


def _time(name: str, value: object) -> Any:
    if isinstance(value, datetime) and not value.tzinfo:
        raise HasheeError("INVALID_REQUEST", f"filters: {name} needs a time zone.")
    return value.isoformat() if isinstance(value, datetime) else value
