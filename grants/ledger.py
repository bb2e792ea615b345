"""A locked grant, and the gapless run of log rows written under that lock."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.utils import timezone

from audit.services import access_row
from core import sql
from grants.models import Grant

_NEXT_NUMBER = "UPDATE grants_grant SET log_count = log_count + 1 WHERE id = %s"
_LOCK_TO_READ = sql.Prepared(
    f"{_NEXT_NUMBER} AND agent_id = %s AND activated_at IS NOT NULL RETURNING user_id, log_count"
)


@dataclass(slots=True)
class Ledger:
    grant_id: UUID
    user_id: UUID
    agent_id: UUID
    now: datetime
    """Read after the lock was taken, so that times rise with numbers."""
    reserved: int | None = None

    @classmethod
    def lock(cls, grant_id: UUID) -> Self | None:
        grants = Grant.objects.select_for_update(no_key=True).filter(id=grant_id)
        parties = grants.values_list("user_id", "agent_id").first()
        return cls(grant_id, *parties, timezone.now()) if parties else None

    @classmethod
    def lock_to_read(
        cls, grant_id: UUID, agent_id: UUID, then: sql.Statement
    ) -> tuple[Self | None, list[Any]]:
        """Lock and take a number, `then` select. The caller must write a row, as every read does."""
        locked, selected = sql.together((_LOCK_TO_READ, grant_id, agent_id), then)
        if not locked:
            return None, []
        [(user_id, number)] = locked
        return cls(grant_id, sql.as_uuid(user_id), agent_id, timezone.now(), number), selected

    def log(self, scope: str, action: str, *, commit: bool = False, **details: Any) -> None:
        """With `commit`, this must be the transaction's last act."""
        number = self.reserved or sql.rows(f"{_NEXT_NUMBER} RETURNING log_count", self.grant_id)[0][0]
        self.reserved = None
        parties: dict[str, Any] = {
            "grant_id": self.grant_id,
            "agent_id": self.agent_id,
            "user_id": self.user_id,
        }
        row = access_row(**parties, number=number, scope=scope, action=action, at=self.now, **details)
        sql.together(row, commit=commit)
