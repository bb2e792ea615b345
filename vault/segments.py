"""A collection cut into runs of revisions, so that a client with a copy fetches only those that have changed."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

from core import sql
from core.actors import Actor
from hashee_sdk import limits
from vault.models import Item

_FEWEST = 128
_SCATTER = 0x9E3779B1
_REVISIONS = "SELECT change FROM vault_item WHERE owner_id = %s AND collection = %s ORDER BY change"


def segments(*, actor: Actor, collection: str) -> list[dict[str, Any]]:
    """The newest first. A segment's version changes with any write or deletion in it."""
    actor.require_full_access("read the vault")
    runs = list(_cut([revision for (revision,) in sql.rows(_REVISIONS, actor.id, collection)]))
    # A restored database gives out revisions a second time, but never with the same signature.
    ends = Item.objects.filter(owner_id=actor.id, collection=collection, change__in=[run[-1] for run in runs])
    signatures = dict(ends.values_list("change", "signature"))
    return [
        {
            "first": run[0],
            "last": run[-1],
            "count": len(run),
            "version": blake2b(
                str(run).encode(), key=signatures.get(run[-1], b""), digest_size=16
            ).hexdigest(),
        }
        for run in reversed(runs)
    ]


def _cut(revisions: list[int]) -> Iterator[list[int]]:
    """About 1 revision in 128 can end a run. Its own number decides, so a deletion moves few other cuts."""
    start = 0
    while start < len(revisions):
        most = min(start + limits.PAGE_ITEMS, len(revisions))
        ends = (at + 1 for at in range(start + _FEWEST, most) if revisions[at] * _SCATTER % 2**32 < 2**25)
        end = next(ends, most)
        yield revisions[start:end]
        start = end
