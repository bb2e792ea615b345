"""What agents hold of a person's data, and how they have used it, as pages show it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Self
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from audit.selectors import last_reads, reads_by_day
from core.actors import Actor
from grants import selectors, wording
from grants.models import GrantScope, ScopeStatus
from hashee_sdk.formats.keys import TAG_BYTES
from hashee_sdk.scopes import SCOPES
from hashee_sdk.times import from_ms

RECENT_DAYS = 7
CHART_DAYS = 30


@dataclass(slots=True)
class Holding:
    """One scope of one grant."""

    grant_id: UUID
    agent_id: UUID
    scope: str
    prompt: wording.Prompt
    sensitive: bool
    status: str
    unfinished: bool
    one_time: bool
    since: datetime | None
    tag_count: int
    granted_at: datetime
    time_left: str
    ended_at: datetime | None
    ended_by: str
    recent_reads: int = 0
    last_read_at: datetime | None = None

    @classmethod
    def of(cls, scope: GrantScope, now: datetime) -> Self:
        return cls(
            grant_id=scope.grant_id,
            agent_id=scope.grant.agent_id,
            scope=scope.scope,
            prompt=wording.prompt(scope.scope),
            sensitive=SCOPES[scope.scope].sensitivity == "high",
            status=scope.status_at(now),
            unfinished=not scope.grant.activated_at,
            one_time=scope.one_time,
            since=from_ms(scope.since_ms) if scope.since_ms else None,
            tag_count=len(scope.tags) // TAG_BYTES,
            granted_at=scope.grant.created_at,
            time_left=wording.time_left((scope.ends_at - now).total_seconds()) if scope.ends_at else "",
            ended_at=scope.ended_at or scope.ends_at,
            ended_by=scope.ended_by,
        )

    @property
    def name(self) -> str:
        """How the browser remembers a closed scope."""
        return f"{self.grant_id}/{self.scope}"

    @property
    def is_closed(self) -> bool:
        """Whether it may get no more keys. A one-time scope has all of its own once it is active."""
        return self.status == ScopeStatus.REVOKED or (self.one_time and not self.unfinished)


def live(actor: Actor, now: datetime, agent_id: UUID | None = None) -> list[Holding]:
    scopes = selectors.live_scopes(now).filter(grant__user_id=actor.id).order_by("-grant__created_at", "id")
    return with_use(
        (scopes.filter(grant__agent_id=agent_id) if agent_id else scopes).select_related("grant"), now
    )


def ended(actor: Actor, now: datetime, agent_id: UUID) -> QuerySet[GrantScope]:
    over = ~Q(status=ScopeStatus.ACTIVE) | Q(ends_at__lte=now)
    scopes = GrantScope.objects.filter(over, grant__user_id=actor.id, grant__agent_id=agent_id)
    return scopes.select_related("grant").order_by(Coalesce("ended_at", "ends_at").desc(), "id")


def with_use(scopes: Iterable[GrantScope], now: datetime) -> list[Holding]:
    holdings = {(scope.grant_id, scope.scope): Holding.of(scope, now) for scope in scopes}
    grant_ids = {grant_id for grant_id, _ in holdings}
    latest = last_reads(grant_ids)
    recent = Counter[tuple[UUID, str]]()
    for (grant_id, scope_id, _), count in reads_by_day(grant_ids, since=_first_day(now, RECENT_DAYS)).items():
        recent[grant_id, scope_id] += count
    for key, holding in holdings.items():
        holding.recent_reads, holding.last_read_at = recent[key], latest.get(key)
    return list(holdings.values())


def chart(actor: Actor, now: datetime, agent_id: UUID) -> dict[str, Any]:
    """Reads on each UTC day, as bars 10 units apart and up to 100 high."""
    first = _first_day(now, CHART_DAYS)
    grant_ids = selectors.grants_of(actor).filter(agent_id=agent_id).values_list("id", flat=True)
    totals = Counter[date]()
    for (_, _, day), count in reads_by_day(list(grant_ids), since=first).items():
        totals[day] += count
    peak = max(totals.values(), default=0)
    bars = []
    for index in range(CHART_DAYS):
        day = first + timedelta(days=index)
        height = max(round(100 * totals[day] / peak), 5) if totals[day] else 2
        bars.append(
            {"day": day, "count": totals[day], "x": 10 * index + 1, "y": 100 - height, "height": height}
        )
    return {"bars": bars, "first": first, "total": totals.total(), "peak": peak, "width": 10 * CHART_DAYS}


def _first_day(now: datetime, days: int) -> date:
    return now.date() - timedelta(days=days - 1)
