"""Notes, bookmarks, contacts and the profile."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any
from uuid import uuid4

from hashee_sdk import limits
from hashee_sdk.channel import record_dict
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import (
    Header,
    Json,
    SealedItem,
    open_body,
    revision_key,
    seal_item,
)
from hashee_sdk.formats.keys import VaultKey, blind_tag
from hashee_sdk.formats.primitives import forged, now_ms
from hashee_sdk.parallel import open_each
from hashee_sdk.records import clean_bookmark, clean_contact, clean_note, clean_profile
from hashee_sdk.transport import batches, checked_id
from hashee_sdk.user.base import Base

Records = Iterable[Mapping[str, Any]]
Cleaner = Callable[[Mapping[str, Any]], Json]


class RecordsApi(Base):
    def add_notes(self, notes: Records) -> list[str]:
        """Seal and store `{title, body, tags}` dicts, and give back their ids."""
        return self._add("knowledge", clean_note, notes)

    def add_bookmarks(self, bookmarks: Records) -> list[str]:
        return self._add("knowledge", clean_bookmark, bookmarks)

    def add_contacts(self, contacts: Records) -> list[str]:
        return self._add("contacts", clean_contact, contacts)

    def notes(self) -> list[Json]:
        return self.records("knowledge", kind="note")

    def bookmarks(self) -> list[Json]:
        return self.records("knowledge", kind="bookmark")

    def contacts(self) -> list[Json]:
        return self.records("contacts")

    def update_note(self, note_id: str, **changes: Any) -> None:
        """Change the named fields, and keep the others."""
        self._update("knowledge", clean_note, note_id, changes)

    def update_bookmark(self, bookmark_id: str, **changes: Any) -> None:
        self._update("knowledge", clean_bookmark, bookmark_id, changes)

    def update_contact(self, contact_id: str, **changes: Any) -> None:
        self._update("contacts", clean_contact, contact_id, changes)

    def delete_notes(self, ids: Iterable[str]) -> None:
        self.delete_records("knowledge", ids)

    delete_bookmarks = delete_notes

    def delete_contacts(self, ids: Iterable[str]) -> None:
        self.delete_records("contacts", ids)

    def profile(self) -> Json:
        """The full profile, which is sealed; empty until it is set."""
        return next(iter(self.records("profile")), {})

    def set_profile(self, profile: Mapping[str, Any]) -> None:
        # There is one profile, so it has the owner's id.
        self._write("profile", [self.seal_record("profile", self.id, clean_profile(profile))])

    def set_public_profile(self, display_name: str, bio: str = "") -> None:
        """The server can read this one, and shows the name on share pages."""
        self.api.call("PUT", "/v1/me", {"display_name": display_name, "bio": bio})

    def records(self, collection: str, *, kind: str | None = None) -> list[Json]:
        """A whole collection, decrypted, in the order of writing."""
        # One that is edited while the pages are fetched comes twice; the later wins.
        open_one = partial(_open_record, self.vault, collection, kind=kind)
        opened = (record for page in self._sealed_pages(collection) for record in open_each(open_one, page))
        return list({record["id"]: record for record in opened if record}.values())

    def seal_record(self, collection: str, item_id: str, body: Json, time_ms: int | None = None) -> Json:
        """A cleaned record in the form that `POST /v1/items/{collection}` takes."""
        vault, tag_key = self.vault, self.vault.tag_key(collection)
        tags = tuple(sorted({blind_tag(tag_key, tag) for tag in body.get("tags", ())}))
        header = Header(
            self.id, collection, item_id, self.id, now_ms() if time_ms is None else time_ms, tags=tags
        )
        container = vault.collection_key(collection)
        return seal_item(header, body, None, container=container, writer=vault, owner=vault.public).to_wire()

    def delete_records(self, collection: str, ids: Iterable[str]) -> None:
        checked = [checked_id(each, "ids") for each in ids]
        for at in range(0, len(checked), limits.BATCH_ITEMS):
            self.api.call(
                "POST", f"/v1/items/{collection}/delete", {"ids": checked[at : at + limits.BATCH_ITEMS]}
            )

    def _add(self, collection: str, clean: Cleaner, records: Records) -> list[str]:
        if isinstance(records, Mapping):
            raise HasheeError("INVALID_REQUEST", "Pass a list of dicts, even for one.")
        sealed = {}
        for record in records:
            item_id = str(uuid4())
            sealed[item_id] = self.seal_record(collection, item_id, clean(record))
        self._write(collection, sealed.values())
        return list(sealed)

    def _update(self, collection: str, clean: Cleaner, item_id: str, changes: Json) -> None:
        item_id = checked_id(item_id, "id")
        wire = self.api.call("GET", f"/v1/items/{collection}/{item_id}")
        old = _open_record(self.vault, collection, wire)
        if old["id"] != item_id:
            raise forged("item")
        new = clean(old | changes)
        if new["kind"] != old["kind"]:
            raise HasheeError("INVALID_REQUEST", f"id: That is a {old['kind']}, not a {new['kind']}.")
        self._write(collection, [self.seal_record(collection, item_id, new) | {"replaces": wire["revision"]}])

    def _write(self, collection: str, sealed: Iterable[Json]) -> None:
        for batch in batches(sealed):
            self.api.call("POST", f"/v1/items/{collection}", {"items": batch})
        self.catch_up()

    def _sealed_pages(self, collection: str) -> Iterator[list[Json]]:
        cursor = None
        while True:
            page = self.api.call("GET", f"/v1/items/{collection}", query={"cursor": cursor})
            yield page["items"]
            if not (cursor := page["next_cursor"]):
                return


def _open_record(vault: VaultKey, collection: str, wire: Json, kind: str | None = None) -> Json:
    """Empty if it is of another `kind`. Most of the cost is the signature, which only what is used needs."""
    sealed = SealedItem.from_wire(wire)
    header = Header.decode(sealed.header)
    key = revision_key(vault.collection_key(collection), header.item_id, sealed.header)
    content = open_body(key, sealed.body)
    if kind and content.get("kind") != kind:
        return {}
    sealed.verify(vault.public)
    return record_dict(header, content)
