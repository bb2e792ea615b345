"""What the approval card shows."""

from datetime import datetime
from typing import Any

from grants import selectors, wording
from grants.coverage import Reach
from grants.holdings import Holding
from grants.models import GrantRequest, RequestStatus
from hashee_sdk.scopes import DEFAULT_DAYS, ONE_TIME, PERMANENT, SCOPES

_USUAL_DAYS = {1, 7, 30, 90, 365}


def card(request: GrantRequest, now: datetime) -> dict[str, Any]:
    status = request.status_at(now)
    facts: dict[str, Any] = {"asked": request, "status": status}
    if status == RequestStatus.PENDING:
        facts["labels"] = [label for label in (request.approve_label, request.reject_label) if label]
        return facts | {"offers": [_offer(request, asked, now) for asked in request.scopes]}
    if status in (RequestStatus.REJECTED, RequestStatus.LAPSED):
        return facts | {"prompts": [wording.prompt(asked["id"]) for asked in request.scopes]}
    scopes = list(request.grant.scopes.all())
    if status == RequestStatus.WRAPPING:
        facts["to_wrap"] = sum(
            Reach.of(scope).count(scope.wrapped_through) for scope in scopes if scope.key_box
        )
    holdings = [Holding.of(scope, now) for scope in scopes]
    return facts | {"holdings": holdings, "standings": {held.status for held in holdings}}


def _offer(request: GrantRequest, asked: dict[str, Any], now: datetime) -> dict[str, Any]:
    scope_id, lookback = asked["id"], asked["lookback_days"]
    wants_permanent = asked["duration_days"] == PERMANENT
    days = DEFAULT_DAYS if wants_permanent else asked["duration_days"]
    return {
        "scope": SCOPES[scope_id],
        "prompt": wording.prompt(scope_id),
        "wants_permanent": wants_permanent,
        "one_time": days == ONE_TIME,
        "durations": _options([*sorted(_USUAL_DAYS | {ONE_TIME, days}), PERMANENT], days),
        "lookbacks": lookback and _options(sorted(_USUAL_DAYS | {lookback}), lookback),
        "count": selectors.covered_today(request, scope_id, lookback or 0, b"", now),
    }


def _options(days: list[int], chosen: int) -> list[tuple[str, str, bool]]:
    return [(str(each), wording.duration(each), each == chosen) for each in days]
