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
from grants import ending
from grants.coverage import Reach, Where
from grants.ledger import Ledger
from grants.models import GrantScope, ScopeStatus, scope_status
from grants.selectors import grant_not_found
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.scopes import SCOPES
from hashee_sdk.times import to_ms
from vault.selectors import how_many_fit

ONE_PASS_LASTS = timedelta(minutes=10)
_SERVER_KNOWS = {"profile:read": public_profile, "notification:read": notification_summary}
_SMALL_ITEM = 16 * limits.KIB

# A statement of its own, after the lock: one that had waited for the lock would see the scope as it was before.
_STATE = sql.Prepared("""
    SELECT s.id, s.status, s.ends_at, s.one_time, s.since_ms, s.tags, s.key_box, s.wrapped_through, s.served_through,
        u.is_active, u.box_key, u.sign_key
    FROM grants_grantscope s, accounts_user u
    WHERE s.grant_id = %s AND s.scope = %s AND u.id = %s
""")
# The limit is spelt out, so that one plan serves every call.
_PAGE = """
    SELECT i.id, i.size, i.position, i.header, CASE WHEN i.size <= %s THEN i.body END, i.signature, w.wrap_envelope,
        (SELECT MAX(change) FROM vault_item WHERE owner_id = %s AND collection = %s)
    FROM message_grants w JOIN vault_item i ON i.id = w.item_id AND i.change = w.change
    WHERE w.scope_id = %s AND w.item_id > %s {filters}
    ORDER BY w.item_id LIMIT {limit:d}
"""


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


class _Page(NamedTuple):
    items: list[dict[str, Any]]
    position: int | None
    """What the next page starts after, if there is one."""
    last_change: int | None
    """In the scope's collection, as the same statement saw it; None if the page is empty."""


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
    pending, position = 0, None
    if known := _SERVER_KNOWS.get(query.scope):
        items = [known(ledger.user_id)]
    else:
        filters = _filters(query)
        items, position, last_change = _page(ledger, state, query, filters)
        # Counted after the page, so that an item edited meanwhile is in one or the other.
        if state.one_time:
            pending = _edited_since_approval(ledger, state, query, filters)
        elif last_change is None or last_change > state.wrapped_through:
            reach = Reach(ledger.user_id, ledger.agent_id, query.scope, state.since_ms, state.tags)
            pending = reach.count(state.wrapped_through, filters)
    ledger.log(query.scope, "read", item_count=len(items))
    if state.one_time:
        _advance_pass(ledger, state, query.scope, position)
    return {
        "items": items,
        "next_cursor": position and str(position),
        "pending": pending,
        "key_box": state.key_box,
        "user_keys": {"box": state.user_box_key, "sign": state.user_sign_key},
    }


def _filters(query: Query) -> Where:
    where = Where()
    for tag in query.tags:
        where.any_tag([tag])
    if query.since:
        where.add("i.time_ms >= %s", to_ms(query.since))
    if query.until:
        where.add("i.time_ms < %s", to_ms(query.until))
    return where


def _page(ledger: Ledger, state: _State, query: Query, filters: Where) -> _Page:
    after = state.served_through if state.one_time else query.cursor

    def fetch(largest: int, count: int) -> tuple[list[tuple[Any, ...]], bool]:
        text = _PAGE.format(filters=filters.text, limit=count + 1)
        # With a filter, the best plan depends on how many items match it.
        statement = text if filters.text else sql.Prepared(text)
        rows = sql.rows(
            statement,
            largest,
            ledger.user_id,
            SCOPES[query.scope].collection,
            state.id,
            after,
            *filters.params,
        )
        return rows[:count], len(rows) > count

    # Large bodies stay in the database until their sizes have shown how many make a page.
    rows, more = fetch(_SMALL_ITEM, query.limit)
    if None in [row[4] for row in rows]:
        rows, more = fetch(3 * limits.ITEM_BYTES, how_many_fit(row[1] for row in rows))
    items = [
        {
            "message_id": position,
            "header": header,
            "body": body,
            "signature": signature,
            "wrap_envelope": wrap,
        }
        for _, _, position, header, body, signature, wrap, _ in rows
    ]
    return _Page(items, rows[-1][0] if more else None, rows[0][-1] if rows else None)


def _edited_since_approval(ledger: Ledger, state: _State, query: Query, filters: Where) -> int:
    """A single pass never gets these. It is told of them, so that it does not take part for the whole."""
    filters.add("i.change > (SELECT approved_change FROM grants_grant WHERE id = %s)", ledger.grant_id)
    wrapped = "SELECT 1 FROM message_grants w WHERE w.scope_id = %s AND w.item_id = i.id"
    filters.add(f"i.id > %s AND EXISTS ({wrapped})", state.served_through, state.id)
    return Reach(ledger.user_id, ledger.agent_id, query.scope).count(also=filters)


def _advance_pass(ledger: Ledger, state: _State, scope_id: str, position: int | None) -> None:
    if not position:
        ending.expire(ledger, scope_id)
        return
    scope = GrantScope.objects.filter(id=state.id)
    scope.update(served_through=position)
    scope.filter(ends_at__gt=ledger.now + ONE_PASS_LASTS).update(ends_at=ledger.now + ONE_PASS_LASTS)
