"""Writing and erasing sealed items."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from accounts.locks import Change, changing
from core import sql
from core.actors import Actor
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import UUID_PATTERN, Header, SealedItem
from hashee_sdk.formats.keys import PublicKeys
from hashee_sdk.formats.primitives import digest
from vault.models import Item, ItemTag

_ADVANCE = """
    INSERT INTO vault_changecounter (owner_id, last_change) VALUES (%s, %s)
    ON CONFLICT (owner_id) DO UPDATE SET last_change = vault_changecounter.last_change + excluded.last_change
    RETURNING last_change
"""
_IDENTITY = ("owner_id", "uid", "collection", "session_id", "agent_id", "position", "role")
_REVISION = ("change", "time_ms", "size", "header", "signature", "body", "private")
_INSERT = f"INSERT INTO vault_item ({', '.join(_IDENTITY + _REVISION)}, source, source_digest)"
_OR_REVISE = f"""
    ON CONFLICT (owner_id, uid) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _REVISION)},
        source = COALESCE(excluded.source, vault_item.source),
        source_digest = COALESCE(excluded.source_digest, vault_item.source_digest)
    WHERE vault_item.collection = excluded.collection
        AND COALESCE(vault_item.session_id, vault_item.uid) = COALESCE(excluded.session_id, excluded.uid)
    RETURNING change, id
"""


class Upload(NamedTuple):
    """A sealed item as a client sends it."""

    sealed: SealedItem
    header: Header
    replaces: int | None = None
    """The revision that the writer saw, so that one of two edits is refused rather than lost."""
    source: UUID | None = None
    source_digest: UUID | None = None

    @property
    def uid(self) -> UUID:
        return UUID(self.header.item_id)


def check(upload: Upload, *, writer: PublicKeys, **facts: object) -> None:
    """Refuse an item whose header differs from `facts`, or that its readers would not accept."""
    header, sealed = upload.header, upload.sealed
    for name, value in facts.items():
        if getattr(header, name) != str(value or ""):
            raise HasheeError("INVALID_REQUEST", f"header: Its {name} does not fit this request.")
    if not UUID_PATTERN.fullmatch(header.item_id):
        raise HasheeError("INVALID_REQUEST", "header: Its item_id must be a UUID in lower case.")
    if len(header.tags) > limits.TAGS:
        raise HasheeError("INVALID_REQUEST", f"header: An item may have {limits.TAGS} tags at most.")
    if header.private_digest != (digest(sealed.private) if sealed.private else b""):
        raise HasheeError("INVALID_REQUEST", "private: It is not the private part that the header names.")
    sealed.verify(writer)


def store(change: Change, uploads: Sequence[Upload], positions: Sequence[int] | None = None) -> list[int]:
    """Write checked items, new or revised, and give back their revisions."""
    if not uploads:
        return []
    if len({upload.header.item_id for upload in uploads}) < len(uploads):
        raise HasheeError("INVALID_REQUEST", "items: Two of them have the same id.")
    [(last,)] = sql.rows(_ADVANCE, change.owner.id, len(uploads))
    revisions = list(range(last - len(uploads) + 1, last + 1))
    rows = [
        _row(change.owner.id, upload, positions[index] if positions else None, revisions[index])
        for index, upload in enumerate(uploads)
    ]
    ids = dict(sql.insert_many(_INSERT, rows, _OR_REVISE))
    if len(ids) < len(uploads):
        raise HasheeError("CONFLICT", "An item's id is in use in another collection or session.")
    if not positions:
        ItemTag.objects.filter(item_id__in=ids.values()).delete()
        tags = [
            (tag, ids[n])
            for n, upload in zip(revisions, uploads, strict=True)
            for tag in set(upload.header.tags)
        ]
        for at in range(0, len(tags), limits.WRAP_BATCH):
            sql.insert_many("INSERT INTO vault_itemtag (tag, item_id)", tags[at : at + limits.WRAP_BATCH])
    return revisions


def erase(change: Change, items: QuerySet[Item]) -> int:
    """Delete the ciphertext, with its tags and wraps."""
    sql.run(_ADVANCE, change.owner.id, 1)  # No page that holds one of them is served again.
    return items.only("id").delete()[1].get("vault.Item", 0)


def erase_most(owner_id: UUID, items: QuerySet[Item]) -> None:
    """All but one batch, each in a transaction of its own: on SQLite, every read waits for the one in progress.

    The caller erases the rest together with whatever must happen at once.
    """
    while len(ids := list(items.values_list("id", flat=True)[: limits.BATCH_ITEMS + 1])) > limits.BATCH_ITEMS:
        with changing(owner_id) as change:
            erase(change, Item.objects.filter(id__in=ids[1:]))


def put_records(*, actor: Actor, collection: str, uploads: Sequence[Upload]) -> list[int]:
    with changing(actor.id) as change:
        facts = {"owner_id": actor.id, "writer_id": actor.id, "session_id": "", "agent_id": "", "role": ""}
        for upload in uploads:
            check(upload, writer=change.owner_keys, collection=collection, **facts)
        if seen := {upload.uid: upload.replaces for upload in uploads if upload.replaces is not None}:
            live = dict(Item.objects.filter(owner=change.owner, uid__in=seen).values_list("uid", "change"))
            if any(live.get(uid, 0) != revision for uid, revision in seen.items()):
                raise HasheeError("CONFLICT", "This was changed or deleted elsewhere since you opened it.")
        return store(change, uploads)


def delete_records(*, actor: Actor, collection: str, ids: Sequence[UUID]) -> int:
    with changing(actor.id) as change:
        items = Item.objects.filter(owner_id=actor.id, collection=collection, uid__in=ids)
        if not actor.full_access and items.filter(source=None).exists():  # It may prune what it imported.
            actor.require_full_access("delete what was not imported")
        return erase(change, items)


def _row(owner_id: UUID, upload: Upload, position: int | None, revision: int) -> tuple[object, ...]:
    header, sealed = upload.header, upload.sealed
    session_id = UUID(header.session_id) if header.session_id else None
    agent_id = UUID(header.agent_id) if header.agent_id else None
    size = len(sealed.body) + len(sealed.private or b"")
    return (
        *(owner_id, upload.uid, header.collection, session_id, agent_id, position, header.role),
        *(revision, header.time_ms, size, sealed.header, sealed.signature, sealed.body, sealed.private),
        *(upload.source, upload.source_digest),
    )
