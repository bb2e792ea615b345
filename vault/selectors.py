from collections.abc import Iterable
from typing import Any
from uuid import UUID

from core.actors import Actor
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from vault.models import ChangeCounter, Item


def last_change(owner_id: UUID) -> int:
    return ChangeCounter.objects.filter(owner_id=owner_id).values_list("last_change", flat=True).first() or 0


def how_many_fit(sizes: Iterable[int]) -> int:
    """How many of these items make one page. The first always does."""
    count = total = 0
    for size in sizes:
        total += size
        if count and total > limits.BATCH_BYTES:
            break
        count += 1
    return count


def records(
    *, actor: Actor, collection: str, limit: int, cursor: int | None, newest_first: bool
) -> tuple[list[tuple[Any, ...]], int | None]:
    """One page of a collection in the order of writing, as rows for `wire`, and the cursor of the next."""
    actor.require_full_access("read the vault")
    items = Item.objects.filter(owner_id=actor.id, collection=collection).order_by(
        "-change" if newest_first else "change"
    )
    if cursor is not None:
        items = items.filter(change__lt=cursor) if newest_first else items.filter(change__gt=cursor)
    outline = list(items.values_list("change", "size")[: limit + 1])
    count = how_many_fit(size for _, size in outline[:limit])
    if not count:
        return [], None
    first, last = outline[0][0], outline[count - 1][0]
    page = items.filter(change__range=sorted((first, last))).values_list(*_WIRE)
    return list(page), last if count < len(outline) else None


def record(*, actor: Actor, collection: str, item_id: UUID) -> dict[str, Any]:
    actor.require_full_access("read the vault")
    if (
        row := Item.objects.filter(owner_id=actor.id, collection=collection, uid=item_id)
        .values_list(*_WIRE)
        .first()
    ):
        return wire(row)
    raise HasheeError("NOT_FOUND", "There is no such item.")


_WIRE = ("change", "header", "body", "signature", "private")


def wire(row: tuple[Any, ...]) -> dict[str, Any]:
    return dict(zip(("revision", *_WIRE[1:]), row, strict=True))
