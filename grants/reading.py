"""The logged read: the only way in which an agent gets at a person's data."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from accounts.selectors import public_profile
from core import sql
from core.actors import Actor
from events import outbox
from events.selectors import notification_summary
from grants import ending, paging
from grants.coverage import Reach
from grants.ledger import Ledger
from grants.models import GrantScope, ScopeStatus, scope_status
from grants.selectors import grant_not_found
from hashee_sdk.errors import HasheeError
from hashee_sdk.scopes import SCOPES

ONE_PASS_LASTS = timedelta(minutes=10)
_SERVER_KNOWS = {"profile:read": public_profile, "notification:read": notification_summary}

# A statement of its own, after the lock: one that had waited for the lock would see the scope as it was before.
_STATE = sql.Prepared("""
    SELECT s.id, s.status, s.ends_at, s.one_time, s.since_ms, s.tags, s.key_box, s.wrapped_through, s.served_through,
        u.is_active, u.box_key, u.sign_key, (SELECT last_change FROM vault_changecounter WHERE owner_id = u.id)
    FROM grants_grantscope s, accounts_user u
    WHERE s.grant_id = %s AND s.scope = %s AND u.id = %s
""")


@dataclass(frozen=True, slots=True)
class Query:
    user_id: UUID
    scope: str
    limit: int
    cursor: int
    tags: Sequence[bytes]
    since: datetime | None
    until: datetime | None


class _State(NamedTuple):
    id: int
    status: str
    ends_at: Any
    one_time: bool
    since_ms: int
    tags: bytes
    key_box: bytes | None
    wrapped_through: int
    served_through: int
    user_is_active: bool
    user_box_key: bytes
    user_sign_key: bytes
    owner_change: int


def read(*, actor: Actor, grant_id: UUID, query: Query) -> dict[str, Any]:
    """The log row has committed by the time that this returns or refuses."""
    with outbox.atomic():
        ledger, states = Ledger.lock_to_read(
            grant_id, actor.id, (_STATE, grant_id, query.scope, query.user_id)
        )
        if not ledger:
            raise grant_not_found()
        outcome = _admit(ledger, states, query)
        if isinstance(outcome, _State):
            return _serve(ledger, outcome, query)
        ledger.log(query.scope, "denied", code=outcome.code)
    raise outcome


def _admit(ledger: Ledger, states: list[Any], query: Query) -> _State | HasheeError:
    if query.user_id != ledger.user_id:
        return grant_not_found()
    if not states:
        return HasheeError("SCOPE_NOT_GRANTED", f"This grant does not cover {query.scope}.")
    state = _State._make(states[0])
    match scope_status(state.status, sql.as_time(state.ends_at), ledger.now):
        case ScopeStatus.REVOKED:
            return HasheeError("GRANT_REVOKED", f"{query.scope} was revoked.")
        case ScopeStatus.EXPIRED:
            ending.expire(ledger, query.scope)
            return HasheeError("GRANT_EXPIRED", f"{query.scope} has expired. Ask again if you need it.")
    return state if state.user_is_active else HasheeError("FORBIDDEN", "This person's account is disabled.")


def _serve(ledger: Ledger, state: _State, query: Query) -> dict[str, Any]:
    items: object
    if known := _SERVER_KNOWS.get(query.scope):
        items, count, position, pending = [known(ledger.user_id)], 1, None, 0
    else:
        filters = paging.Filters.of(query.tags, query.since, query.until)
        items, count, _, position, last_change = paging.page(
            paging.Wanted(
                ledger.user_id,
                SCOPES[query.scope].collection or "",
                state.id,
                state.key_box or b"",
                state.wrapped_through,
                state.owner_change,
                state.served_through if state.one_time else query.cursor,
                query.limit,
                filters,
            )
        )
        # Counted after the page, so that an item edited meanwhile is in one or the other.
        pending = _pending(ledger, state, query.scope, filters, last_change)
    ledger.log(query.scope, "read", item_count=count, commit=not state.one_time)
    if state.one_time:
        _advance_pass(ledger, state, query.scope, position)
    return {
        "items": items,
        "next_cursor": position and str(position),
        "pending": pending,
        "key_box": state.key_box,
        "user_keys": {"box": state.user_box_key, "sign": state.user_sign_key},
    }


def _pending(ledger: Ledger, state: _State, scope: str, filters: paging.Filters, last_change: int) -> int:
    """Covered items that no page holds. The agent is told of them, so that it does not take part for the whole."""
    if state.one_time:  # A single pass never gets what was edited since its approval.
        edited = filters.where()
        edited.add("i.change > (SELECT approved_change FROM grants_grant WHERE id = %s)", ledger.grant_id)
        wrapped = "SELECT 1 FROM message_grants w WHERE w.scope_id = %s AND w.item_id = i.id"
        edited.add(f"i.id > %s AND EXISTS ({wrapped})", state.served_through, state.id)
        return Reach(ledger.user_id, ledger.agent_id, scope).count(also=edited)
    if last_change <= state.wrapped_through:
        return 0
    reach = Reach(ledger.user_id, ledger.agent_id, scope, state.since_ms, state.tags)
    return reach.count(state.wrapped_through, filters.where())


def _advance_pass(ledger: Ledger, state: _State, scope_id: str, position: int | None) -> None:
    if not position:
        ending.expire(ledger, scope_id)
        return
    scope = GrantScope.objects.filter(id=state.id)
    scope.update(served_through=position)
    scope.filter(ends_at__gt=ledger.now + ONE_PASS_LASTS).update(ends_at=ledger.now + ONE_PASS_LASTS)
