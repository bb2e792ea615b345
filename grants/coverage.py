"""Which items the server takes a scope to cover.

This only decides what clients are asked to wrap. They check each header against the signed
consent for themselves (`Consent.covers`), and a test holds the two in agreement.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from core import sql
from grants.models import GrantScope
from hashee_sdk.formats.items import DISCLOSED_ROLES, split_tags
from hashee_sdk.scopes import CONVERSATIONS, SCOPES
from hashee_sdk.times import to_ms


class Where:
    """Conditions on `vault_item i`, with their parameters."""

    TIME = "i.time_ms + 0"
    """Keeps SQLite off the index by time: it cannot tell that a range of changes, or of ids, is shorter."""

    def __init__(self) -> None:
        self.text = ""
        self.params: list[object] = []

    def add(self, condition: str, *params: object) -> Self:
        self.text += f" AND {condition}"
        self.params += params
        return self

    def any_tag(self, tags: Sequence[bytes]) -> Self:
        """For going through all that match: the database may start from the tags."""
        tagged = f"SELECT item_id FROM vault_itemtag WHERE tag IN ({sql.marks(tags)})"  # noqa: S608
        return self.add(f"i.id IN ({tagged})", *tags)

    def has_tag(self, tag: bytes) -> Self:
        """For going through a few items: each is looked up by itself, however many have the tag."""
        return self.add("(SELECT 1 FROM vault_itemtag WHERE item_id = i.id AND tag = %s) = 1", tag)


@dataclass(frozen=True, slots=True)
class Reach:
    owner_id: UUID
    agent_id: UUID
    scope_id: str
    since_ms: int = 0
    tags: bytes = b""
    existed_at: tuple[int, int] | None = None
    """For a one-time scope: the change number and the time of its approval."""

    @classmethod
    def of(cls, scope: GrantScope) -> Self:
        grant = scope.grant
        existed_at = (grant.approved_change, to_ms(grant.created_at)) if scope.one_time else None
        return cls(grant.user_id, grant.agent_id, scope.scope, scope.since_ms, bytes(scope.tags), existed_at)

    def count(self, after_change: int = 0, also: Where | None = None) -> int:
        source, params = self._changed_after(after_change, also)
        return int(sql.rows(f"SELECT COUNT(*) {source}", *params)[0][0])

    def next_items(self, after_change: int, limit: int, columns: str) -> list[tuple[Any, ...]]:
        source, params = self._changed_after(after_change)
        return sql.rows(f"SELECT {columns} {source} ORDER BY i.change LIMIT %s", *params, limit)

    def _changed_after(self, change: int, also: Where | None = None) -> tuple[str, list[object]]:
        scope, where = SCOPES[self.scope_id], Where()
        where.add("i.collection = %s AND i.change > %s", scope.collection, change)
        if scope.collection == CONVERSATIONS:
            where.add(
                f"{Where.TIME} >= %s AND i.role IN ({sql.marks(DISCLOSED_ROLES)})",
                self.since_ms,
                *DISCLOSED_ROLES,
            )
        if scope.own_sessions_only:
            where.add("i.agent_id = %s", self.agent_id)
        if self.tags:
            where.any_tag(split_tags(self.tags))
        if self.existed_at:
            where.add(f"i.change <= %s AND {Where.TIME} <= %s", *self.existed_at)
        also = also or Where()
        return f"FROM vault_item i WHERE i.owner_id = %s{where.text}{also.text}", [
            self.owner_id,
            *where.params,
            *also.params,
        ]
