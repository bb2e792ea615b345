from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from core.actors import Actor
from grants.coverage import Reach
from grants.models import Grant, GrantRequest, GrantScope, RequestStatus, ScopeStatus, scope_status
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.consent import DAY_MS
from hashee_sdk.scopes import SCOPES
from hashee_sdk.times import from_ms, to_ms


def grant_not_found() -> HasheeError:
    """The same for a grant that is someone else's as for one that does not exist."""
    return HasheeError("GRANT_NOT_FOUND", "There is no such grant.")


def requests_of(actor: Actor) -> QuerySet[GrantRequest]:
    """What a person was asked, or what an agent has asked; the newest first."""
    mine = Q(agent_id=actor.id) if actor.kind == "agent" else Q(user_id=actor.id)
    return GrantRequest.objects.filter(mine).select_related("agent", "grant").order_by("-created_at")


def open_requests(actor: Actor, now: datetime) -> QuerySet[GrantRequest]:
    """Those that wait for an answer, or whose approval was interrupted."""
    waiting = Q(status=RequestStatus.PENDING, expires_at__gt=now)
    return requests_of(actor).filter(waiting | Q(status=RequestStatus.WRAPPING))


def request_for(actor: Actor, request_id: UUID) -> GrantRequest:
    if request := requests_of(actor).filter(id=request_id).first():
        return request
    raise HasheeError("NOT_FOUND", "There is no such request.")


def grants_of(actor: Actor) -> QuerySet[Grant]:
    """What a person has given, or what an agent has been told of; the newest first."""
    mine = Q(agent_id=actor.id, activated_at__isnull=False) if actor.kind == "agent" else Q(user_id=actor.id)
    return Grant.objects.filter(mine).order_by("-created_at")


def grant_for(actor: Actor, grant_id: UUID) -> Grant:
    if grant := grants_of(actor).filter(id=grant_id).first():
        return grant
    raise grant_not_found()


def live_scopes(now: datetime) -> QuerySet[GrantScope]:
    return GrantScope.objects.filter(Q(ends_at=None) | Q(ends_at__gt=now), status=ScopeStatus.ACTIVE)


def covered_today(
    request: GrantRequest, scope_id: str, lookback_days: int, tags: bytes, now: datetime
) -> int | None:
    """How many sealed items a scope would cover if approved now. None if it serves no sealed items."""
    if not SCOPES[scope_id].collection:
        return None
    since_ms = to_ms(now) - lookback_days * DAY_MS
    return Reach(request.user_id, request.agent_id, scope_id, since_ms, tags).count()


def scope_summary(scope: Any, now: datetime) -> dict[str, Any]:
    """`scope` is a `GrantScope`, or a row with its fields."""
    return {
        "id": scope.scope,
        "status": scope_status(scope.status, scope.ends_at, now),
        "expires_at": scope.ends_at,
        "one_time": scope.one_time,
        "since": from_ms(scope.since_ms) if scope.since_ms else None,
        "narrowed_to_tags": bool(scope.tags),
        "ended_at": scope.ended_at,
        "revoked_by": scope.ended_by or None,
    }
